#include "replay/query/diff.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/names.h"
#include "replay/query/describe.h"
#include "replay/query/statements.h"
#include "replay/target/diff.h"

typedef struct {
    DiffReport *report;
    RowFormat format;
    Sink *sink;
    Statements *statements;
    TablePair tables;
    RowTest tests[2];
} Differ;

static RecordKind kind_of(RowChange change)
{
    return !change.before ? RECORD_INSERT : change.after ? RECORD_UPDATE : RECORD_DELETE;
}

void diff_count(Tallies *tallies, const Table *table, RowChange change)
{
    tallies_find(tallies, table->schema, table->name)->by_kind[kind_of(change)]++;
}

void diff_write_json(TablePair tables, RowChange change, Buffer *out)
{
    const Table *table = table_pair_either(tables);

    buffer_putc(out, '{');
    format_json_subject(kind_of(change), table->schema, table->name, out);
    buffer_puts(out, ",\"before\":");
    format_json_row(tables.sides[SIDE_OLD], change.before, out);
    buffer_puts(out, ",\"after\":");
    format_json_row(tables.sides[SIDE_NEW], change.after, out);
    buffer_puts(out, "}\n");
}

static bool take_change(void *context, RowChange change, Error *err)
{
    Differ *d = context;

    if (!row_test_passes(&d->tests[SIDE_OLD], change.before) &&
        !row_test_passes(&d->tests[SIDE_NEW], change.after))
        return true;
    diff_count(&d->report->tallies, table_pair_either(d->tables), change);
    if (d->format == FORMAT_SQL)
        return statements_add(d->statements, d->tables.sides[SIDE_OLD], change, err);
    if (d->format == FORMAT_JSONL)
        diff_write_json(d->tables, change, &d->sink->text);
    return sink_flush_if_full(d->sink, err);
}

static bool takes_same_rows(const Table *a, const Table *b)
{
    if (!a || !b || a->column_count != b->column_count)
        return false;
    for (size_t i = 0; i < a->column_count; i++)
        if (!text_equal(a->columns[i].name, b->columns[i].name) ||
            !text_equal(a->columns[i].generated, b->columns[i].generated) ||
            !diff_same_type(&a->columns[i].type, &b->columns[i].type))
            return false;
    return true;
}

static bool note_schema_change(Differ *d, TablePair tables, Arena *arena, Error *err)
{
    const Table *old = tables.sides[SIDE_OLD], *new = tables.sides[SIDE_NEW];
    const Table *table = table_pair_either(tables);
    Delta delta = {.kind = !old  ? DELTA_ADD_TABLE
                           : new ? DELTA_ALTER_TABLE
                                 : DELTA_DROP_TABLE,
                   .schema = table->schema,
                   .table = table->name,
                   .before = old,
                   .after = new};
    Buffer text = {0};

    if (takes_same_rows(old, new) && diff_same_table(old, new))
        return true;
    describe_delta(table->dialect, &delta, &text);
    const char *change = arena_take(arena, &text);
    d->report->schema_changes = names_with(d->report->schema_changes, change, arena);
    if (d->format == FORMAT_SQL && !takes_same_rows(old, new)) {
        error_set(err, ERROR_REFUSED, NULL,
                  "the schema differs between the two points, and the SQL holds only rows: %s",
                  change);
        describe_table_glob(table, &text);
        error_hint(err, "add --exclude-table '%s', and get that table with tailrace export",
                   text.data);
        buffer_free(&text);
        return false;
    }
    if (d->format != FORMAT_SUMMARY)
        log_warn("%s; only rows are shown", change);
    return true;
}

static bool is_taken(const Search *search, TablePair tables)
{
    return (tables.sides[SIDE_OLD] && search_takes_table(search, tables.sides[SIDE_OLD])) ||
           (tables.sides[SIDE_NEW] && search_takes_table(search, tables.sides[SIDE_NEW]));
}

static bool write_sql(Differ *d, Query *query, Error *err)
{
    const ChainPoint *points = d->report->points;
    Buffer *text = &d->sink->text;

    script_comment(arena_printf(&query->arena, "Takes the rows from %s to %s.",
                                point_describe(query, &points[SIDE_OLD]),
                                point_describe(query, &points[SIDE_NEW])),
                   text);
    script_begin(d->report->dialect, text);
    if (!statements_write(d->statements, d->sink, err))
        return false;
    script_commit(text);
    return true;
}

bool diff_points(Query *query, Search *search, RowFormat format, Sink *sink, DiffReport *report,
                 Error *err)
{
    Differ d = {.report = report, .format = format, .sink = sink};
    size_t count;

    if (!points_locate(query, report->points, ARRAY_LEN(report->points), err))
        return false;
    search->chain = query->chain;
    if (!search_check_names(search, err))
        return false;
    TableFilter filter = search_filter(search, &query->arena);
    StatePair *pair = state_pair_open(query, report->points, &filter, NULL, err);
    if (!pair)
        return false;

    const Schema *schema = state_pair_schema(pair, SIDE_OLD);
    const TablePair *tables = state_pair_tables(pair, &count);
    bool ok = true;
    report->dialect = schema->dialect;
    for (size_t i = 0; ok && i < count; i++)
        ok = !is_taken(search, tables[i]) || note_schema_change(&d, tables[i], &query->arena, err);
    if (format == FORMAT_SQL)
        d.statements =
            statements_new(schema, SCRIPT_PLAIN, budget_total_bytes(query->memory_bytes) / 3);
    for (size_t i = 0; ok && i < count; i++) {
        d.tables = tables[i];
        for (Side side = SIDE_OLD; side <= SIDE_NEW; side++)
            d.tests[side] = search_row_test(search, d.tables.sides[side], &query->arena);
        ok = !is_taken(search, d.tables) || state_pair_visit(pair, d.tables, take_change, &d, err);
    }
    ok = ok && (format != FORMAT_SQL || write_sql(&d, query, err)) && sink_flush(sink, err);
    statements_free(d.statements);
    state_pair_free(pair);
    return ok;
}
