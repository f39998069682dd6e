#include "tools/synth/model/observe.h"

#include <stdlib.h>

#include "base/text.h"
#include "replay/rows/identity.h"

typedef struct {
    Table table;
    SynthTable shape;
    const char **values;
    ObserveDetail detail;
    Fingerprint fingerprint;
    Dump dump;
} Reading;

static bool visit_row(void *context, const Cell *row, Error *err)
{
    Reading *reading = context;
    Arena arena = {0};
    Buffer hex = {0};

    (void)err;
    for (size_t i = 0; i < reading->table.column_count; i++) {
        reading->values[i] = row[i].state == CELL_SET ? row[i].data : NULL;
        if (reading->values[i] && cell_is_binary(&reading->table.columns[i].type)) {
            buffer_truncate(&hex, 0);
            buffer_puts(&hex, "\\x");
            text_hex_encode(cell_slice(row[i]), &hex);
            reading->values[i] = arena_strdup(&arena, hex.data);
        }
    }
    fingerprint_row(&reading->fingerprint, &reading->shape, reading->values, 1);
    if (reading->detail != OBSERVE_PRINTS)
        dump_add(&reading->dump, &reading->shape, reading->values);
    buffer_free(&hex);
    arena_free(&arena);
    return true;
}

static int compare_columns(const void *a, const void *b)
{
    return strcmp(((const Column *)a)->name, ((const Column *)b)->name);
}

/* known may be NULL: where DDL commits by itself, a table can be ahead of the cursor. */
static void plan_reading(const Table *actual, const Table *known, Arena *arena, Reading *out)
{
    size_t count = actual->column_count;
    Column *columns = arena_copy(arena, actual->columns, count, sizeof *columns);

    qsort(columns, count, sizeof *columns, compare_columns);
    out->table = (Table){.schema = actual->schema,
                         .name = actual->name,
                         .dialect = actual->dialect,
                         .columns = columns,
                         .column_count = count,
                         .comment = ""};
    out->shape = (SynthTable){.name = actual->name,
                              .columns = arena_alloc(arena, count, sizeof(SynthColumn)),
                              .column_count = count,
                              .by_name = arena_alloc(arena, count, sizeof(size_t))};
    out->values = arena_alloc(arena, count, sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        int place = known ? table_column(known, columns[i].name) : -1;
        if (place >= 0)
            columns[i].type = known->columns[place].type;
        columns[i].generated = "";
        out->shape.columns[i].name = columns[i].name;
        out->shape.by_name[i] = i;
    }
    out->fingerprint = fingerprint_empty(&out->shape);
    out->fingerprint.untyped = !known;
}

/* Accepts NULL. Deferrable indexes do not count, as only PostgreSQL can keep them. */
static size_t count_unique(const Table *table)
{
    size_t count = table && table->primary_key;

    for (size_t i = 0; table && i < table->index_count; i++)
        count += table->indexes[i].unique && !table->indexes[i].deferrable;
    return count;
}

static bool observe_table(Target *target, const Schema *schema, const char *qualified,
                          ObserveDetail detail, Observation *out, Error *err)
{
    const char *name = qualified + (text_starts_with(qualified, "public.") ? strlen("public.") : 0);
    const char *space = schema->table_count ? schema->tables[0].schema : "";
    const Table *actual = NULL;
    Reading reading = {.detail = detail};

    if (!target->ops->describe(target, space, name, schema->dialect, &out->arena, &actual, err))
        return false;
    if (!actual)
        return FAIL(err, ERROR_TRANSIENT, NULL, "table %s went while it was being read", name);
    const Table *known = schema_table(schema, space, name);
    out->missing_keys += count_unique(actual) < count_unique(known);
    plan_reading(actual, known, &out->arena, &reading);
    bool ok = target_read_all(target, &reading.table, visit_row, &reading, err);
    out->moment.tables[out->moment.count++] = reading.fingerprint;
    if (detail == OBSERVE_ROWS) {
        buffer_printf(&out->rows, "-- %s\n", name);
        dump_write(&reading.dump, &out->rows);
    }
    if (detail == OBSERVE_HASHES)
        expected_add(out->tables, space, name, &reading.dump);
    dump_free(&reading.dump);
    return ok;
}

/* MariaDB's catalog leaves out a table for the moment in which it is altered or renamed. A query
 * waits for that to end. */
static bool check_listing(Target *target, const Schema *schema, Names listed, Error *err)
{
    for (size_t i = 0; target->ddl_commits && i < schema->table_count; i++) {
        Table bare = {.schema = schema->tables[i].schema, .name = schema->tables[i].name};
        bool found;

        if (names_contain(listed, bare.name))
            continue;
        if (target->ops->read(target, &bare, (ColumnList){0}, NULL, 1, row_note_found, &found, err))
            return FAIL(err, ERROR_TRANSIENT, NULL, "table %s was being changed", bare.name);
        if (err->kind != ERROR_REFUSED)
            return false;
    }
    return true;
}

static bool observe_tables(Target *target, ObserveDetail detail, Observation *out, Error *err)
{
    const Schema *schema = cursor_schema(&out->cursor, &out->arena, err);
    Survey survey;

    if (!schema || !target->ops->survey(target, &out->arena, &survey, err) ||
        !check_listing(target, schema, survey.tables, err))
        return false;
    out->moment.tables = arena_alloc(&out->arena, survey.tables.count, sizeof(Fingerprint));
    for (size_t i = 0; i < survey.tables.count; i++)
        if (!observe_table(target, schema, survey.tables.items[i], detail, out, err))
            return false;
    /* MySQL's catalog can miss a table while it is being altered. */
    for (const Table *table = schema->tables; table < schema->tables + schema->table_count; table++)
        if (name_is_core(table->name) && !moment_find(out->moment, table->name))
            return FAIL(err, ERROR_TRANSIENT, NULL, "table %s is missing", table->name);
    return true;
}

bool observe(Target *target, ObserveDetail detail, Observation *out, Error *err)
{
    *out = (Observation){.tables = json_object()};
    bool ok = target->ops->begin(target, TX_SNAPSHOT, err) &&
              cursor_read(target, true, &out->arena, &out->cursor, err) &&
              (out->cursor.generation == 0 || observe_tables(target, detail, out, err));

    target->ops->rollback(target);
    return ok;
}

void observation_free(Observation *observation)
{
    arena_free(&observation->arena);
    json_decref(observation->tables);
    buffer_free(&observation->rows);
    *observation = (Observation){0};
}

Likeness observation_find(const Observation *observation, const Source *source, size_t first,
                          size_t last, size_t *moment)
{
    Likeness best = LIKE_NOT;

    for (size_t i = first; i <= last && best != LIKE_WHOLLY; i++) {
        Likeness likeness = moment_compare(source->history[i], observation->moment);
        if (likeness > best) {
            best = likeness;
            *moment = i;
        }
    }
    return best;
}
