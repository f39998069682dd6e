#include "replay/query/undo.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/names.h"
#include "replay/query/describe.h"
#include "replay/query/footprint.h"
#include "replay/query/later.h"
#include "replay/query/statements.h"
#include "replay/rows/row.h"

/* An undo runs backward: its old side is the state after the transaction. */
typedef struct {
    Query *query;
    Search *search;
    RowFormat format;
    Sink *sink;
    DiffReport *report;
    Footprint footprint;
    Schema schema; /* the last link's, less the columns that the statements cannot name */
    Statements *statements;
    Later *later;

    /* Of the table being compared. */
    TableFootprint *touched;
    TablePair sides;
    const Table *table;   /* in schema */
    const int *places[2]; /* for each of its columns, that side's */
    ColumnList keys[2];
    RowTest tests[2];
    Cell *rows[2];
    Buffer key;
} Undo;

static bool has_stored_column(const Table *table, const char *name)
{
    int place = table_column(table, name);

    return place >= 0 && !*table->columns[place].generated;
}

/* Whether a value of the old type stands for the same in the new one, as after widening. */
static bool holds_same_values(const Type *old, const Type *new)
{
    TypeKind from = type_base(old)->kind, to = type_base(new)->kind;

    return from == to || (from == TYPE_VARCHAR && to == TYPE_TEXT) ||
           (from == TYPE_TEXT && to == TYPE_VARCHAR) ||
           (from == TYPE_INTEGER && to == TYPE_DECIMAL);
}

/* Narrows today's table to the columns that both states have values for. */
static bool fit_table(Undo *u, Table *table, Error *err)
{
    Arena *arena = &u->query->arena;
    Column *columns = arena_alloc(arena, table->column_count + 1, sizeof *columns);
    const Table *after = u->sides.sides[SIDE_OLD];
    Buffer left_out = {0};
    size_t count = 0;

    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        bool known = true;

        for (Side side = SIDE_OLD; !*column->generated && side <= SIDE_NEW; side++) {
            const Table *then = u->sides.sides[side];
            int place = then ? table_column(then, column->name) : -1;

            known &= !then || has_stored_column(then, column->name);
            if (place >= 0 && !holds_same_values(&then->columns[place].type, &column->type)) {
                buffer_free(&left_out);
                return FAIL(err, ERROR_REFUSED,
                            "leave it out with --exclude-table; tailrace export has its old rows",
                            "column %s of %s has had another type since, so its old values may not "
                            "mean the same",
                            column->name, table->name);
            }
        }
        if (known)
            columns[count++] = *column;
        else
            buffer_printf(&left_out, ", %s", column->name);
    }
    for (size_t i = 0; i < after->column_count; i++)
        if (!*after->columns[i].generated && !has_stored_column(table, after->columns[i].name))
            buffer_printf(&left_out, ", %s", after->columns[i].name);
    if (left_out.size)
        log_warn("%s has gained or lost columns, which the undo leaves out: %s", table->name,
                 left_out.data + strlen(", "));
    buffer_free(&left_out);
    table->columns = columns;
    table->column_count = count;
    return true;
}

/* row is that side's, or NULL. */
static const Cell *project(Undo *u, Side side, const Cell *row)
{
    for (size_t i = 0; row && i < u->table->column_count; i++)
        u->rows[side][i] = u->places[side][i] < 0 ? (Cell){0} : row[u->places[side][i]];
    return row ? u->rows[side] : NULL;
}

static bool add_change(Undo *u, RowChange change, Error *err)
{
    if (!row_test_passes(&u->tests[SIDE_OLD], change.before) &&
        !row_test_passes(&u->tests[SIDE_NEW], change.after))
        return true;

    RowChange fitted = {project(u, SIDE_OLD, change.before), project(u, SIDE_NEW, change.after)};
    diff_count(&u->report->tallies, u->table, fitted);
    later_watch(u->later, u->table, fitted);
    if (u->format == FORMAT_SQL)
        return statements_add(u->statements, u->table, fitted, err);
    diff_write_json((TablePair){{u->table, u->table}}, fitted, &u->sink->text);
    return sink_flush_if_full(u->sink, err);
}

/* A row whose key the transaction changed shows as one that goes and one that comes. They are held
 * back to become one update, which keeps the row's children and what has been done to it since. */
static bool take_change(void *context, RowChange change, Error *err)
{
    Undo *u = context;
    TableFootprint *touched = u->touched;
    Side side = change.before ? SIDE_OLD : SIDE_NEW;
    const Cell *row = change.before ? change.before : change.after;

    footprint_key(row, u->keys[side], &u->key);
    Slice key = buffer_slice(&u->key);
    /* A rotated full between the two states may show changes that no link records. */
    if (touched->names_all &&
        u->report->points[SIDE_OLD].full != u->report->points[SIDE_NEW].full &&
        !map_get(&touched->keys, key))
        return true;

    Map *moves = side == SIDE_OLD ? &touched->by_new_key : &touched->by_old_key;
    Move *move = change.before && change.after ? NULL : map_get(moves, key);
    if (!move)
        return add_change(u, change, err);
    map_put(moves, key, side == SIDE_OLD ? move->same_new : move->same_old);
    move->rows[side] = row_copy(u->sides.sides[side], row, &u->footprint.arena);
    return true;
}

static bool undo_table(Undo *u, StatePair *pair, Error *err)
{
    Arena *arena = &u->query->arena;

    for (Side side = SIDE_OLD; side <= SIDE_NEW; side++) {
        const Table *then = u->sides.sides[side];
        int *places = arena_alloc(arena, u->table->column_count + 1, sizeof *places);

        for (size_t i = 0; then && i < u->table->column_count; i++)
            places[i] = table_column(then, u->table->columns[i].name);
        u->places[side] = places;
        u->keys[side] = then ? footprint_key_columns(then, arena) : (ColumnList){0};
        u->tests[side] = search_row_test(u->search, then, arena);
        u->rows[side] = arena_alloc(arena, u->table->column_count + 1, sizeof(Cell));
    }
    bool ok = state_pair_visit(pair, u->sides, take_change, u, err);
    for (const Move *move = u->touched->last_move; ok && move; move = move->earlier)
        ok = add_change(u, (RowChange){move->rows[SIDE_OLD], move->rows[SIDE_NEW]}, err);
    return ok;
}

static bool fail_as_dropped(const Undo *u, const Table *table, Error *err)
{
    Buffer glob = {0};

    describe_table_glob(table, &glob);
    error_set(err, ERROR_REFUSED, NULL, "table %s has been dropped or renamed since", table->name);
    error_hint(err, "add --exclude-table '%s'; tailrace export gives its rows at %s", glob.data,
               u->footprint.after.until.text);
    buffer_free(&glob);
    return false;
}

static bool undo_tables(Undo *u, StatePair *pair, Error *err)
{
    Arena *arena = &u->query->arena;
    Table *tables = arena_copy(arena, u->schema.tables, u->schema.table_count, sizeof *tables);
    size_t count;
    const TablePair *pairs = state_pair_tables(pair, &count);

    u->schema.tables = tables;
    u->statements =
        statements_new(&u->schema, SCRIPT_GUARDED, budget_total_bytes(u->query->memory_bytes) / 4);
    /* A table's constraints look into other tables, so all are fitted before any is used. */
    for (int fitted = 0; fitted <= 1; fitted++) {
        for (size_t i = 0; i < count; i++) {
            const Table *then = table_pair_either(pairs[i]);

            u->sides = pairs[i];
            u->touched = map_get(&u->footprint.by_name, slice_of(names_of_table(then, arena)));
            u->table = schema_table(&u->schema, then->schema, then->name);
            if (!u->touched)
                continue;
            if (!u->table || !u->sides.sides[SIDE_OLD])
                return fail_as_dropped(u, then, err);
            if (!(fitted ? undo_table(u, pair, err)
                         : fit_table(u, &tables[u->table - tables], err)))
                return false;
        }
    }
    return true;
}

/* The filter and the `only` for the tables that the transaction changed and the search takes. */
static bool choose_tables(Undo *u, TableFilter *filter, Map *only, Error *err)
{
    const Footprint *footprint = &u->footprint;
    Arena *arena = &u->query->arena;
    Buffer others = {0};

    if (footprint->undescribed) {
        error_set(err, ERROR_REFUSED, NULL,
                  "the transaction changed table %s, which no manifest describes",
                  footprint->undescribed);
        error_hint(err, "add --exclude-table '%s'", footprint->undescribed);
        return false;
    }
    for (size_t i = 0; i < footprint->table_count; i++) {
        TableFootprint *touched = footprint->tables[i];

        if (!search_takes_table(u->search, touched->table)) {
            buffer_printf(&others, "%s%s", others.size ? ", " : "", touched->table->name);
            continue;
        }
        if (!schema_table(&u->schema, touched->table->schema, touched->table->name)) {
            buffer_free(&others);
            return fail_as_dropped(u, touched->table, err);
        }
        filter->include = state_names_with_table(filter->include, touched->table, arena);
        if (touched->names_all)
            map_put(only, slice_of(names_of_table(touched->table, arena)), &touched->keys);
    }
    bool ok = filter->include.count ||
              FAIL(err, ERROR_USAGE, "check --table and --where",
                   "the transaction changed no such table, but only %s", buffer_text(&others));
    if (ok && others.size)
        log_warn("not undone: what the transaction did to %s", others.data);
    if (ok && footprint->lost_moves)
        log_warn("some updates of keys are undone as a delete and an insert; more --memory "
                 "avoids that");
    buffer_free(&others);
    return ok;
}

static bool write_sql(Undo *u, Error *err)
{
    Buffer *text = &u->sink->text, line = {0};

    buffer_printf(&line, "Reverses the transaction at %s, in link %.8s.",
                  position_format(u->footprint.after.limit.position).text,
                  u->query->chain->links[u->footprint.link]->id);
    script_comment(line.data, text);
    buffer_truncate(&line, 0);
    buffer_puts(&line, "To be made in ");
    describe_tallies(u->schema.dialect, &u->report->tallies, &line);
    script_comment(u->report->tallies.count ? line.data : "It left those rows as they were.", text);
    script_comment("A value that has changed since is left alone.", text);
    buffer_free(&line);
    script_begin(u->schema.dialect, text);
    if (!statements_write(u->statements, u->sink, err))
        return false;
    script_commit(text);
    return true;
}

bool undo_transaction(Query *query, const char *position, Search *search, RowFormat format,
                      Sink *sink, DiffReport *report, Error *err)
{
    Undo u = {.query = query, .search = search, .format = format, .sink = sink, .report = report};
    StatePair *pair = NULL;
    TableFilter filter = {0};
    Map only = {0};
    bool ok = false;

    if (!footprint_find(query, position, search->filter, &u.footprint, err))
        goto done;
    report->points[SIDE_OLD] = u.footprint.after;
    report->points[SIDE_NEW] = u.footprint.before;
    if (!points_locate(query, report->points, ARRAY_LEN(report->points), err))
        goto done;
    search->chain = query->chain;
    u.schema = *query->chain->links[query->chain->link_count - 1]->schema;
    report->dialect = u.schema.dialect;
    if (!search_check_names(search, err) || !choose_tables(&u, &filter, &only, err))
        goto done;
    pair = state_pair_open(query, report->points, &filter, &only, err);
    u.later = later_new(query);
    ok = pair && undo_tables(&u, pair, err) &&
         later_warn(u.later, u.footprint.link, u.footprint.after.limit.position, err) &&
         (format != FORMAT_SQL || write_sql(&u, err)) && sink_flush(sink, err);
done:
    later_free(u.later);
    statements_free(u.statements);
    state_pair_free(pair);
    map_free(&only);
    footprint_free(&u.footprint);
    buffer_free(&u.key);
    return ok;
}
