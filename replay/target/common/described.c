#include "replay/target/common/described.h"

#include <stdlib.h>

#include "base/text.h"
#include "replay/target/traits.h"

/* As PostgreSQL prints one, or as the others do. */
static bool is_true(const char *cell)
{
    return text_equal(cell, "t") || strtol(cell, NULL, 10) != 0;
}

CursorRow described_cursor(Names row)
{
    enum { VERSION, GENERATION, PROMOTED, LINK_ID, POSITION, STATE, SCHEMA, WIDTH };

    if (row.count < WIDTH)
        return (CursorRow){.link_id = "", .position = "", .state = "", .schema = ""};
    return (CursorRow){.format_version = (int)strtol(row.items[VERSION], NULL, 10),
                       .generation = strtoll(row.items[GENERATION], NULL, 10),
                       .promoted = is_true(row.items[PROMOTED]),
                       .link_id = row.items[LINK_ID],
                       .position = row.items[POSITION],
                       .state = row.items[STATE],
                       .schema = row.items[SCHEMA]};
}

bool described_is_bookkeeping(const char *table)
{
    return text_starts_with(table, "tailrace_") || text_starts_with(table, "sluice_");
}

void described_sluice_rows(Names cells, Arena *arena, Survey *out)
{
    enum { STREAM_ID, POSITION, WIDTH };
    SluiceRow *rows = arena_alloc(arena, cells.count / WIDTH, sizeof *rows);

    out->sluice_rows = rows;
    out->sluice_row_count = cells.count / WIDTH;
    for (size_t i = 0; i < out->sluice_row_count; i++)
        rows[i] = (SluiceRow){.stream_id = cells.items[i * WIDTH + STREAM_ID],
                              .source_position = cells.items[i * WIDTH + POSITION]};
}

Names described_data_tables(Names tables, Arena *arena)
{
    const char **data = arena_alloc(arena, tables.count, sizeof *data);
    size_t count = 0;

    for (size_t i = 0; i < tables.count; i++)
        if (!described_is_bookkeeping(tables.items[i]))
            data[count++] = tables.items[i];
    return (Names){data, count};
}

Table *described_table(const char *schema, const char *name, Dialect source, Arena *arena)
{
    Table *table = arena_alloc(arena, 1, sizeof *table);

    *table = (Table){.schema = arena_strdup(arena, source == DIALECT_POSTGRES ? schema : ""),
                     .name = arena_strdup(arena, name),
                     .dialect = source,
                     .comment = ""};
    return table;
}

Type described_type(TypeKind kind)
{
    bool has_digits = kind == TYPE_DECIMAL || kind == TYPE_TIME || kind == TYPE_DATETIME ||
                      kind == TYPE_TIMESTAMP;

    return (Type){.kind = kind,
                  .width = kind == TYPE_INTEGER || kind == TYPE_FLOAT ? 64 : 0,
                  .precision = has_digits ? -1 : 0,
                  .size_class = kind == TYPE_TEXT || kind == TYPE_BLOB ? 3 : 0,
                  .with_time_zone = kind == TYPE_TIMESTAMP,
                  .charset = "",
                  .collation = "",
                  .name = ""};
}

Column described_column(const char *name, Type type)
{
    return (Column){.name = name,
                    .type = type,
                    .default_text = "",
                    .default_dialect = "",
                    .generated = "",
                    .comment = ""};
}

void described_default(Column *column, const char *sql)
{
    column->default_kind = *sql ? DEFAULT_EXPRESSION : DEFAULT_NONE;
    column->default_text = sql;
}

void described_keys(Table *table, Names rows, Arena *arena)
{
    enum { KEY, COLUMN, IS_PRIMARY, IS_DEFERRABLE, WIDTH };
    size_t count = rows.count / WIDTH;
    IndexPart *parts = arena_alloc(arena, count, sizeof *parts);
    Index *indexes = arena_alloc(arena, count, sizeof *indexes);

    table->indexes = indexes;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *const *row = &rows.items[first * WIDTH];
        Index key = {.name = row[KEY],
                     .parts = &parts[first],
                     .method = "",
                     .predicate = "",
                     .unique = true,
                     .deferrable = is_true(row[IS_DEFERRABLE])};

        for (; end < count && text_equal(rows.items[end * WIDTH + KEY], key.name); end++)
            parts[end] = (IndexPart){
                .column = rows.items[end * WIDTH + COLUMN], .expr = "", .operator_class = ""};
        key.part_count = end - first;
        if (is_true(row[IS_PRIMARY]))
            table->primary_key = arena_copy(arena, &key, 1, sizeof key);
        else if (index_column_names(&key, arena).count > 0)
            indexes[table->index_count++] = key;
    }
}
