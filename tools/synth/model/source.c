#include "tools/synth/model/source.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/engine.h"
#include "tools/synth/model/psql.h"

#define TOAST_BYTES 2000

/* One allocation holds the pointers and the text. */
static SynthValues pack_row(SynthValues values, size_t count)
{
    size_t size = count * sizeof(char *);

    for (size_t i = 0; i < count; i++)
        size += values[i] ? strlen(values[i]) + 1 : 0;
    const char **row = mem_alloc(1, size);
    char *text = (char *)(row + count);
    for (size_t i = 0; i < count; i++) {
        if (values[i]) {
            row[i] = text;
            text = stpcpy(text, values[i]) + 1;
        }
    }
    return row;
}

static void clear_rows(SourceTable *table)
{
    for (size_t i = 0; i < table->count; i++)
        free((void *)table->rows[i]);
    free((void *)table->rows);
    table->rows = NULL;
    table->count = 0;
    table->fingerprint = fingerprint_empty(table->def);
}

void source_free(Source *source)
{
    for (size_t i = 0; i < source->table_count; i++)
        clear_rows(source->tables[i]);
    free((void *)source->tables);
    free(source->history);
    arena_free(&source->arena);
    buffer_free(&source->sql);
}

void source_remember(Source *source)
{
    if (!source->keeps_history)
        return;
    Moment now = {arena_alloc(&source->arena, source->table_count, sizeof(Fingerprint)),
                  source->table_count};
    for (size_t i = 0; i < now.count; i++) {
        const SourceTable *table = source->tables[i];

        now.tables[i] = table->fingerprint;
        now.tables[i].id = table->id;
        now.tables[i].migrated_at = table->migrated_at;
        now.tables[i].unseen_at = table->unseen_at;
    }
    ARRAY_PUSH(source->history, source->history_count, now);
}

size_t source_last_commit(const Source *source, size_t moment)
{
    while (moment > 0 && !source->history[moment].position)
        moment--;
    return moment;
}

void source_stage(Source *source)
{
    for (size_t i = 0; i < source->table_count; i++)
        for (size_t k = 0; k < source->tables[i]->count; k++)
            synth_row_values(source->writer, source->tables[i]->def, source->tables[i]->rows[k]);
}

void source_script_tables(const Source *source, Buffer *out)
{
    for (size_t i = 0; i < source->table_count; i++) {
        const SourceTable *table = source->tables[i];
        psql_table(NULL, table->def, out);
        if (!synth_table_primary_key(table->def))
            psql_identity(table->def, out);
    }
}

void source_script_rows(const Source *source, Buffer *out)
{
    for (size_t i = 0; i < source->table_count; i++)
        psql_copy(source->tables[i]->def, source->tables[i]->rows, source->tables[i]->count, out);
}

void source_list(const SourceTable *table, Dump *out)
{
    for (size_t i = 0; i < table->count; i++)
        dump_add(out, table->def, table->rows[i]);
}

static bool is_scripted(const Source *source)
{
    return source->logging && source->script;
}

static void flush_script(Source *source)
{
    fputs(buffer_text(&source->sql), source->script);
    buffer_truncate(&source->sql, 0);
}

static void log_schema_change(Source *source, const SynthTable *before, const SynthTable *after)
{
    if (is_scripted(source)) {
        psql_table(before, after, &source->sql);
        flush_script(source);
    }
    if (source->logging)
        source_remember(source);
}

static void count_row(const Source *source, SourceTable *table, SynthValues row, int sign)
{
    if (source->keeps_history)
        fingerprint_row(&table->fingerprint, table->def, row, sign);
}

SourceTable *source_create(Source *source, const SynthTable *def)
{
    SourceTable *table = arena_alloc(&source->arena, 1, sizeof *table);

    *table = (SourceTable){.def = def,
                           .toast_bytes = TOAST_BYTES,
                           .fingerprint = fingerprint_empty(def),
                           .id = ++source->tables_made,
                           .migrated_at = source->history_count};
    ARRAY_PUSH(source->tables, source->table_count, table);
    log_schema_change(source, NULL, def);
    return table;
}

/* A numeric's text has as many fraction digits as its column's scale. */
static const char *rescale(const char *value, const SynthType *type, Arena *arena)
{
    const char *comma = strchr(type->sql, ','), *point = value ? strchr(value, '.') : NULL;

    if (type->form != FORM_DECIMAL || !comma || !point)
        return value;
    size_t size = (size_t)(point - value) + 1 + strtoul(comma + 1, NULL, 10);
    char *padded = arena_alloc(arena, size + 1, 1);
    memset(padded, '0', size);
    memcpy(padded, value, strnlen(value, size));
    return padded;
}

static const char *default_of(const SynthColumn *column)
{
    const char *literal = column->default_literal;

    if (literal && column->type.form == FORM_BOOLEAN)
        return *literal == 't' || *literal == '1' ? "t" : "f";
    return literal;
}

void source_alter(Source *source, SourceTable *table, const SynthTable *def)
{
    const SynthTable *old = table->def;
    const char *values[SOURCE_MAX_COLUMNS];
    Arena arena = {0};

    table->def = def;
    table->fingerprint = fingerprint_empty(def);
    for (size_t row = 0; row < table->count; row++) {
        SynthValues kept = table->rows[row];
        for (size_t i = 0; i < def->column_count; i++) {
            const SynthColumn *column = &def->columns[i];
            const SynthColumn *was = synth_table_column(old, column->name);
            values[i] =
                rescale(was ? kept[was - old->columns] : default_of(column), &column->type, &arena);
        }
        table->rows[row] = pack_row(values, def->column_count);
        count_row(source, table, table->rows[row], 1);
        free((void *)kept);
    }
    arena_free(&arena);
    log_schema_change(source, old, def);
}

void source_rename(Source *source, SourceTable *table, const SynthTable *def)
{
    table->def = def;
    table->fingerprint = fingerprint_empty(def);
    for (size_t row = 0; row < table->count; row++)
        count_row(source, table, table->rows[row], 1);
    source_remember(source);
}

void source_overwrite(SourceTable *table, size_t index, size_t column, const char *value)
{
    const char *values[SOURCE_MAX_COLUMNS];
    SynthValues old = table->rows[index];

    for (size_t i = 0; i < table->def->column_count; i++)
        values[i] = i == column ? value : old[i];
    table->rows[index] = pack_row(values, table->def->column_count);
    free((void *)old);
}

void source_drop(Source *source, SourceTable *table)
{
    size_t kept = 0;

    for (size_t i = 0; i < source->table_count; i++)
        if (source->tables[i] != table)
            source->tables[kept++] = source->tables[i];
    source->table_count = kept;
    clear_rows(table);
    log_schema_change(source, table->def, NULL);
}

void source_begin(Source *source)
{
    synth_begin(source->writer);
    if (is_scripted(source))
        fputs("BEGIN;\n", source->script);
}

void source_remember_commit(Source *source)
{
    source_remember(source);
    if (source->keeps_history)
        source->history[source->history_count - 1].position =
            arena_strdup(&source->arena, synth_position(source->writer));
}

void source_commit(Source *source)
{
    synth_commit(source->writer);
    if (is_scripted(source))
        fputs("COMMIT;\n", source->script);
    source_remember_commit(source);
}

static bool is_in_before_image(const Source *source, const SourceTable *table, size_t place)
{
    const SynthRule *key = synth_table_primary_key(table->def);
    const char *name = table->def->columns[place].name;

    if (!key || !engine_marks_transactions(source->engine))
        return true;
    if (table->identity)
        return text_equal(name, table->identity);
    for (size_t i = 0; i < key->columns.count; i++)
        if (text_equal(name, key->columns.items[i]))
            return true;
    return false;
}

/* old is the whole row, or NULL. set holds what the SQL statement assigns, and after what the log
 * records. */
static void log_change(Source *source, const SourceTable *table, SynthValues old, SynthValues set,
                       SynthValues after)
{
    const char *before[SOURCE_MAX_COLUMNS];

    if (!source->logging)
        return;
    source->changes++;
    for (size_t i = 0; old && i < table->def->column_count; i++)
        before[i] = is_in_before_image(source, table, i) ? old[i] : SYNTH_ABSENT;
    synth_change(source->writer, table->def, old ? before : NULL, after);
    if (is_scripted(source)) {
        psql_change(table->def, old ? before : NULL, set, &source->sql);
        flush_script(source);
    }
}

void source_insert(Source *source, SourceTable *table, SynthValues row)
{
    SynthValues packed = pack_row(row, table->def->column_count);

    ARRAY_PUSH(table->rows, table->count, packed);
    count_row(source, table, packed, 1);
    log_change(source, table, NULL, packed, packed);
}

void source_update(Source *source, SourceTable *table, size_t index, SynthValues values)
{
    const char *whole[SOURCE_MAX_COLUMNS], *after[SOURCE_MAX_COLUMNS];
    SynthValues old = table->rows[index];
    bool toasts = engine_reads_wal(source->engine);

    for (size_t i = 0; i < table->def->column_count; i++) {
        bool kept = values[i] == SYNTH_ABSENT;
        whole[i] = kept ? old[i] : values[i];
        bool left_out = toasts && kept && old[i] && strlen(old[i]) > table->toast_bytes;
        after[i] = left_out ? SYNTH_ABSENT : whole[i];
    }
    log_change(source, table, old, values, after);
    table->rows[index] = pack_row(whole, table->def->column_count);
    count_row(source, table, table->rows[index], 1);
    count_row(source, table, old, -1);
    free((void *)old);
}

void source_delete(Source *source, SourceTable *table, size_t index)
{
    SynthValues old = table->rows[index];

    log_change(source, table, old, NULL, NULL);
    count_row(source, table, old, -1);
    table->rows[index] = table->rows[--table->count];
    free((void *)old);
}

void source_truncate(Source *source, SourceTable *table)
{
    Buffer name = {0};

    clear_rows(table);
    if (!source->logging)
        return;
    text_quote(slice_of(table->def->name), '"', &name);
    synth_truncate(source->writer, name.data);
    buffer_free(&name);
    source->changes++;
    if (is_scripted(source)) {
        psql_truncate(table->def, &source->sql);
        flush_script(source);
    }
}
