#include "replay/query/export.h"

#include <assert.h>
#include <stdlib.h>

#include "replay/budget.h"
#include "replay/query/constraints.h"
#include "replay/query/statements.h"
#include "replay/target/traits.h"

typedef struct {
    Export *export;
    ExportedTable *exported;
    RowTest test;
    ScriptTable script;
    Statements *ordered; /* if not NULL, the rows go there first */
    Sink *sink;
} Writer;

/* Whether table points at one of count tables. */
static bool has_parent_among(const Table *table, const ExportedTable *tables, size_t count,
                             const Schema *schema)
{
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const Table *parent = foreign_key_parent(schema, table, &table->foreign_keys[i]);

        for (size_t j = 0; j < count; j++)
            if (tables[j].table == parent)
                return true;
    }
    return false;
}

/* Tables that point at each other, or at themselves, come last. */
static void sort_parents_first(ExportedTable *tables, size_t count, const Schema *schema)
{
    for (size_t done = 0, i = 0; i < count; i++) {
        ExportedTable next = tables[i];

        if (has_parent_among(next.table, tables + done, count - done, schema))
            continue;
        memmove(tables + done + 1, tables + done, (i - done) * sizeof next);
        tables[done] = next;
        i = done++;
    }
}

static void choose_tables(Export *export, const Schema *schema)
{
    export->table_count = 0;
    for (const Table *table = schema->tables; table < schema->tables + schema->table_count; table++)
        if (search_takes_table(export->search, table))
            ARRAY_PUSH(export->tables, export->table_count, (ExportedTable){table});
}

static bool check_one(const Export *export, Error *err)
{
    return export->table_count <= 1 ||
           FAIL(err, ERROR_USAGE,
                "name one with --table, or write a file for each with --output DIR",
                "stdout takes one table in this format, and there are %zu, such as %s and %s",
                export->table_count, export->tables[0].table->name, export->tables[1].table->name);
}

bool export_open(Export *export, Query *query, const Until *until, Search *search, bool only_one,
                 Error *err)
{
    export->query = query;
    export->search = search;
    export->point.until = *until;
    if (!points_locate(query, &export->point, 1, err))
        return false;

    /* What is wrong with the flags should show before the long work, where the manifests tell. */
    const Link *const *links = query->chain->links;
    size_t end = export->point.limit.end;
    search->chain = query->chain;
    if (!search_check_names(search, err))
        return false;
    choose_tables(export, links[end - 1]->schema);
    if (only_one && position_is_empty(export->point.limit.position) && !check_one(export, err))
        return false;

    export->filter = search_filter(search, &query->arena);
    export->state = state_open(query, &export->point, &export->filter, err);
    if (!export->state)
        return false;
    const Schema *schema = state_schema(export->state);
    choose_tables(export, schema);
    sort_parents_first(export->tables, export->table_count, schema);
    if (export->table_count == 0)
        return FAIL(err, ERROR_USAGE,
                    "tailrace changes STORE --summary shows when tables come and go",
                    "no such table exists at %s", point_describe(query, &export->point));
    return !only_one || check_one(export, err);
}

static bool write_row(void *context, const Cell *row, Error *err)
{
    Writer *writer = context;
    Export *export = writer->export;
    const Table *table = writer->exported->table;
    Buffer *text = &writer->sink->text;

    if (!row_test_passes(&writer->test, row))
        return true;
    writer->exported->rows++;
    if (writer->ordered)
        return statements_add(writer->ordered, table, (RowChange){.after = row}, err);
    if (export->format == FORMAT_CSV) {
        format_csv_row(&export->csv, table, row, text);
    } else if (export->format == FORMAT_JSONL) {
        format_json_row(table, row, text);
        buffer_putc(text, '\n');
    } else {
        script_change(&writer->script, NULL, row, SCRIPT_PLAIN, text);
    }
    return sink_flush_if_full(writer->sink, err);
}

bool export_write(Export *export, size_t first, size_t count, Sink *sink, Error *err)
{
    const Schema *schema = state_schema(export->state);
    ExportedTable *end = export->tables + first + count;
    Writer writer = {.export = export, .exported = export->tables + first, .sink = sink};
    bool is_sql = export->format == FORMAT_SQL, ok = true;
    Arena arena = {0};

    assert(is_sql || count == 1);
    if (is_sql)
        script_begin(schema->dialect, &sink->text);
    for (; ok && writer.exported < end; writer.exported++) {
        const Table *table = writer.exported->table;

        writer.test = search_row_test(export->search, table, &arena);
        if (export->format == FORMAT_CSV)
            format_csv_header(&export->csv, table, &sink->text);
        if (is_sql)
            writer.script = constraints_of(schema, table, &arena).script;
        /* From here on the order of tables is not enough, and rows are put in order. */
        if (is_sql && !writer.ordered &&
            has_parent_among(table, writer.exported, (size_t)(end - writer.exported), schema))
            writer.ordered = statements_new(schema, SCRIPT_PLAIN,
                                            budget_total_bytes(export->query->memory_bytes) / 2);
        ok = state_scan(export->state, table, write_row, &writer, err);
    }
    ok = ok && (!writer.ordered || statements_write(writer.ordered, sink, err));
    if (ok && is_sql)
        script_commit(&sink->text);
    statements_free(writer.ordered);
    arena_free(&arena);
    return ok && sink_flush(sink, err);
}

void export_close(Export *export)
{
    state_free(export->state);
    free(export->tables);
}
