#include "replay/rows/tables.h"

#include "base/text.h"
#include "replay/hints.h"
#include "replay/names.h"
#include "replay/schema/evolve.h"

Tables tables_of(const Schema *schema, Cursor *cursor, Inferences *inferences)
{
    return (Tables){.schema = schema, .cursor = cursor, .inferences = inferences};
}

void tables_free(Tables *tables)
{
    map_free(&tables->by_name);
    buffer_free(&tables->name);
    arena_free(&tables->arena);
}

static void map_columns(Mapped *mapped, Arena *arena)
{
    const Table *table = mapped->table;
    uint16_t *computed = arena_alloc(arena, table->column_count, sizeof *computed);

    mapped->identity = identity_of(table, arena);
    mapped->column_names = arena_alloc(arena, table->column_count, sizeof(Slice));
    mapped->before_places = arena_alloc(arena, table->column_count, sizeof(uint16_t));
    mapped->after_places = arena_alloc(arena, table->column_count, sizeof(uint16_t));
    mapped->computed.places = computed;
    for (size_t i = 0; i < table->column_count; i++) {
        mapped->column_names[i] = slice_of(table->columns[i].name);
        if (!mapped->hand_made && column_is_computed(&table->columns[i], table->dialect))
            computed[mapped->computed.count++] = (uint16_t)i;
    }
}

static void map_counters(Tables *tables, Mapped *mapped)
{
    const Table *table = mapped->table;
    SeenIds *ids = tables->cursor->schema.seen_ids;
    uint16_t *places = arena_alloc(&tables->arena, table->column_count, sizeof *places);

    mapped->counters.places = places;
    mapped->ranges =
        (IdRange **)arena_alloc(&tables->arena, table->column_count, sizeof(IdRange *));
    for (size_t i = 0; ids && i < table->column_count; i++) {
        const char *name = seen_ids_name(tables->schema, table, &table->columns[i], &tables->arena);

        if (!name)
            continue;
        mapped->ranges[mapped->counters.count] =
            seen_ids_range(ids, name, tables->inferences->arena);
        places[mapped->counters.count++] = (uint16_t)i;
    }
}

static bool find_hand_made(Tables *tables, const char *schema, const char *name, Mapped *mapped,
                           Error *err)
{
    Target *target = tables->hand_made_in;

    if (tables->writer && !task_wait(tables->writer, err))
        return false;
    if (!target->ops->describe(target, schema, name, tables->schema->dialect, &tables->arena,
                               &mapped->table, err))
        return false;
    /* The operator has accepted the loss of its rows. */
    if (!mapped->table && cursor_passes_over(tables->cursor, mapped->name))
        return true;
    if (!mapped->table) {
        tables->met_stranger = tables->unjudged;
        inferences_doubt(tables->inferences, mapped->name);
        return FAIL(err, ERROR_REFUSED, HINT_HEAL,
                    "the chain has rows for table %s, which its manifests do not describe",
                    mapped->name);
    }
    mapped->hand_made = true;
    tables->cursor->schema.hand_made =
        names_with(tables->cursor->schema.hand_made, mapped->name, tables->inferences->arena);
    return true;
}

static const Table *find_renamed(const Tables *tables, Renames old_names, const char *schema,
                                 const char *name)
{
    for (size_t i = 0; i < old_names.count; i++) {
        const Rename *old = &old_names.items[i];

        if (old->kind == RENAME_TABLE && text_equal(old->from, name) &&
            text_equal(old->schema, schema))
            return schema_table(tables->schema, schema, old->to);
    }
    return NULL;
}

static bool resolve(Tables *tables, const char *schema, const char *name, Mapped *mapped,
                    Error *err)
{
    /* Only PostgreSQL's tables have a namespace; other sources put the database's name there. */
    if (tables->schema->dialect != DIALECT_POSTGRES)
        schema = "";
    const Table *table = schema_table(tables->schema, schema, name);
    Renames old_names = cursor_old_names(tables->cursor, &tables->arena);
    if (!table) {
        table = find_renamed(tables, old_names, schema, name);
        name = table ? table->name : name;
    }
    if (table)
        schema = table->schema;
    mapped->name = names_qualify(schema, name, &tables->arena);
    if (!table && tables->unjudged && !schema_table(tables->unjudged, schema, name) &&
        (tables->has_answers || verdicts_suspect_table(tables->schema, name))) {
        tables->met_stranger = true;
        return FAIL(err, ERROR_REFUSED, NULL, "no manifest describes table %s", mapped->name);
    }
    if (!filter_takes(&tables->cursor->policy.filter, schema, name) ||
        (!table && !tables->hand_made_in))
        return true;
    mapped->table = table;
    if (!table && !find_hand_made(tables, schema, name, mapped, err))
        return false;
    if (!mapped->table)
        return true;
    for (size_t i = 0; i < old_names.count; i++)
        if (old_names.items[i].kind != RENAME_TABLE && text_equal(old_names.items[i].table, name) &&
            text_equal(old_names.items[i].schema, schema))
            mapped->old_names = renames_with(mapped->old_names, old_names.items[i], &tables->arena);
    map_columns(mapped, &tables->arena);
    map_counters(tables, mapped);
    return true;
}

bool tables_find(Tables *tables, const char *schema, const char *name, Mapped **out, Error *err)
{
    buffer_truncate(&tables->name, 0);
    if (tables->schema->dialect == DIALECT_POSTGRES)
        buffer_append(&tables->name, schema, strlen(schema) + 1);
    buffer_puts(&tables->name, name);
    *out = map_get(&tables->by_name, buffer_slice(&tables->name));
    if (*out)
        return true;
    *out = arena_alloc(&tables->arena, 1, sizeof **out);
    if (!resolve(tables, schema, name, *out, err))
        return false;
    if (tables->passed_over && !(*out)->table)
        *tables->passed_over = names_with(*tables->passed_over, name, tables->inferences->arena);
    map_put(&tables->by_name, buffer_slice(&tables->name), *out);
    return true;
}

bool tables_accept(Tables *tables, const char *table, Error *err, const char *hint, const char *fmt,
                   ...)
{
    Buffer reason = {0};
    va_list args;

    va_start(args, fmt);
    buffer_vprintf(&reason, fmt, args);
    va_end(args);
    bool accepted = inferences_accept(tables->inferences, table, err, hint, "%s", reason.data);
    if (accepted && !cursor_find_unproven(tables->cursor, table))
        cursor_mark_unproven(tables->cursor, table, tables->link_id ? tables->link_id : "",
                             reason.data, tables->inferences->arena);
    buffer_free(&reason);
    return accepted;
}
