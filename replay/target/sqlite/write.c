/* Applying sets of rows: one prepared statement for each shape.
 *
 * Every statement says OR FAIL. That overrides an ON CONFLICT clause in a table made by hand, and
 * spares a journal for each statement, since a fault undoes the whole call anyway. */
#include <strings.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sets.h"
#include "replay/target/common/sql.h"
#include "replay/target/sqlite/functions.h"
#include "replay/target/sqlite/layout.h"
#include "replay/target/sqlite/lookup.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"
#include "replay/target/sqlite/values.h"

enum { STATEMENT_LIMIT = 1024, VALUES_PER_INSERT = 256, BULK_INSERT_ROWS = 1024 };
/* Fewer rows than this touch no more pages than the small cache holds. */
enum { LARGE_CACHE_ROWS = 1000 };

/* A statement being written. Parameters are the set columns of each row, then the match columns. */
typedef struct {
    Sqlite *lite;
    const RowSet *set;
    size_t rows; /* more than one only in an insert */
    bool loose;  /* an absent cell, which is stored as 0, matches any value */
    Arena arena;
    Buffer sql;
} Draft;

static const char *column_sql(Draft *draft, size_t place)
{
    return sqlite_quoted_column(draft->lite, draft->set->table->columns[place].name, &draft->arena);
}

static void add_table(Draft *draft, const char *before)
{
    buffer_puts(&draft->sql, before);
    sql_name(sqlite_table_name(draft->lite, draft->set->table, &draft->arena), &draft->sql);
}

/* The SQL of each column's value once the change is made. */
static const char *const *new_values(Draft *draft, size_t first_number)
{
    const Table *table = draft->set->table;
    const char **values = arena_alloc(&draft->arena, table->column_count, sizeof *values);

    for (size_t i = 0; i < table->column_count; i++) {
        int at = column_list_find(draft->set->set, i);

        if (at >= 0)
            values[i] = arena_printf(&draft->arena, "?%zu", first_number + (size_t)at);
        else if (draft->set->op == ROWS_UPDATE)
            values[i] = column_sql(draft, i);
        else
            values[i] = sqlite_default(draft->lite, table, &table->columns[i], &draft->arena);
        if (!values[i])
            values[i] = "NULL";
    }
    return values;
}

/* The set columns, and those that tailrace computes. */
static ColumnList written_columns(Draft *draft)
{
    size_t total = draft->set->table->column_count, count = 0;
    uint16_t *places = arena_alloc(&draft->arena, total, sizeof *places);

    for (size_t i = 0; i < total; i++)
        if (draft->lite->formulas[i] || column_list_find(draft->set->set, i) >= 0)
            places[count++] = (uint16_t)i;
    return (ColumnList){places, count};
}

static void add_value(Draft *draft, size_t place, const char *const *values)
{
    if (draft->lite->formulas[place])
        sqlite_compute_call(draft->lite, place, values, &draft->sql);
    else
        buffer_puts(&draft->sql, values[place]);
}

static void draft_insert(Draft *draft)
{
    ColumnList written = written_columns(draft);

    add_table(draft, "INSERT OR FAIL INTO ");
    if (written.count == 0) {
        buffer_puts(&draft->sql, " DEFAULT VALUES");
        return;
    }
    for (size_t i = 0; i < written.count; i++)
        buffer_printf(&draft->sql, "%s%s", i ? ", " : " (", column_sql(draft, written.places[i]));
    for (size_t row = 0; row < draft->rows; row++) {
        const char *const *values = new_values(draft, 1 + row * draft->set->set.count);

        buffer_puts(&draft->sql, row ? "), (" : ") VALUES (");
        for (size_t i = 0; i < written.count; i++) {
            buffer_puts(&draft->sql, i ? ", " : "");
            add_value(draft, written.places[i], values);
        }
    }
    buffer_putc(&draft->sql, ')');
}

/* An update with nothing to set must still find its row, so it sets a column to itself. */
static void add_assignments(Draft *draft)
{
    ColumnList written = written_columns(draft), match = draft->set->match;
    const char *const *values = new_values(draft, 1);

    for (size_t i = 0; i < written.count; i++) {
        buffer_printf(&draft->sql, "%s%s = ", i ? ", " : " SET ",
                      column_sql(draft, written.places[i]));
        add_value(draft, written.places[i], values);
    }
    if (written.count == 0) {
        const char *name = column_sql(draft, match.count ? match.places[0] : 0);

        buffer_printf(&draft->sql, " SET %s = %s", name, name);
    }
}

static size_t first_match_number(const RowSet *set)
{
    return set->op == ROWS_UPDATE ? set->set.count + 1 : 1;
}

static void add_match(Draft *draft)
{
    const RowSet *set = draft->set;

    buffer_puts(&draft->sql, set->match.count ? " WHERE " : "");
    for (size_t i = 0; i < set->match.count; i++) {
        const Type *type = type_base(&set->table->columns[set->match.places[i]].type);
        const char *name = column_sql(draft, set->match.places[i]);
        size_t number = first_match_number(set) + i;

        buffer_puts(&draft->sql, i ? " AND " : "");
        if (draft->loose)
            buffer_printf(&draft->sql, "(%s IS ?%zu OR %s = 0)", name, number, name);
        else if (set->by_key)
            buffer_printf(&draft->sql, "%s = ?%zu", name, number);
        else
            buffer_printf(&draft->sql, "%s IS ?%zu COLLATE BINARY", name, number);
        if (!set->by_key && !draft->loose && type->kind == TYPE_FLOAT)
            buffer_printf(&draft->sql, " AND tailrace_sign(%s) = tailrace_sign(?%zu)", name,
                          number);
    }
}

/* The first of SQLite's names for a row's number that no column hides. */
static const char *rowid_name(Draft *draft)
{
    const Table *table = draft->set->table;
    static const char *const names[] = {"rowid", "_rowid_", "oid"};

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        bool hidden = false;

        for (size_t k = 0; k < table->column_count; k++)
            hidden |=
                strcasecmp(sqlite_column_name(draft->lite, table->columns[k].name, &draft->arena),
                           names[i]) == 0;
        if (!hidden)
            return names[i];
    }
    return NULL;
}

static bool matches_primary_key(const RowSet *set)
{
    const Index *key = set->table->primary_key;

    return key && !key->deferrable && column_list_covers(set->table, set->match, key);
}

static bool add_one_row(Draft *draft, Error *err)
{
    if (draft->set->by_key || (matches_primary_key(draft->set) && !draft->loose)) {
        add_match(draft);
        return true;
    }
    const char *rowid = rowid_name(draft);
    if (!rowid)
        return FAIL(err, ERROR_REFUSED, HINT_EXCLUDE,
                    "its columns rowid, _rowid_ and oid leave SQLite no name for one row");
    buffer_printf(&draft->sql, " WHERE %s = (SELECT %s", rowid, rowid);
    add_table(draft, " FROM ");
    add_match(draft);
    buffer_puts(&draft->sql, " LIMIT 1)");
    return true;
}

static bool draft_statement(Draft *draft, Error *err)
{
    const RowSet *set = draft->set;

    switch (set->op) {
    case ROWS_INSERT:
        draft_insert(draft);
        return true;
    case ROWS_UPDATE:
        add_table(draft, "UPDATE OR FAIL ");
        add_assignments(draft);
        return add_one_row(draft, err);
    case ROWS_ABSENT:
        add_table(draft, "SELECT 1 FROM ");
        add_match(draft);
        return true;
    default:
        add_table(draft, "DELETE FROM ");
        return set->op == ROWS_CLEAR || add_one_row(draft, err);
    }
}

static sqlite3_stmt *prepare(Draft draft, Error *err)
{
    sqlite3_stmt *statement = draft_statement(&draft, err)
                                  ? sqlite_statement(draft.lite, buffer_text(&draft.sql), err)
                                  : NULL;

    buffer_free(&draft.sql);
    arena_free(&draft.arena);
    return statement;
}

static bool bind_cells(Sqlite *lite, sqlite3_stmt *statement, const Table *table, ColumnList list,
                       const Cell *row, size_t first_number, Error *err)
{
    for (size_t i = 0; i < list.count; i++) {
        const Column *column = &table->columns[list.places[i]];

        if (!sqlite_bind(lite, statement, (int)(first_number + i), &column->type,
                         row[list.places[i]], err))
            return WRAP(err, "column %s", column->name);
    }
    return true;
}

/* Runs the statement for as many changes as it takes, and says how many rows it found. */
static bool run(Sqlite *lite, sqlite3_stmt *statement, const RowSet *set, const RowChange *changes,
                size_t rows, int *found, Fault *fault, Error *err)
{
    for (size_t i = 0; set_has_values(set) && i < rows; i++)
        if (!bind_cells(lite, statement, set->table, set->set, changes[i].after,
                        1 + i * set->set.count, err))
            return false;
    if (set_has_match(set) && !bind_cells(lite, statement, set->table, set->match, changes->before,
                                          first_match_number(set), err))
        return false;
    int code = sqlite3_step(statement);
    bool ok = code == SQLITE_DONE || code == SQLITE_ROW || sqlite_fault(lite, fault, err);
    *found = set->op == ROWS_ABSENT ? code == SQLITE_ROW : sqlite3_changes(lite->db);
    sqlite3_reset(statement);
    return ok;
}

static bool apply_change(Sqlite *lite, sqlite3_stmt *statement, const RowSet *set,
                         const RowChange *change, Fault *fault, Error *err)
{
    bool must_find = set_must_find(set);
    int found;

    if (!run(lite, statement, set, change, 1, &found, fault, err))
        return false;
    if (!fault->kind && found == 0 && must_find && lite->format->has_absent_cells && !set->by_key) {
        statement = prepare((Draft){.lite = lite, .set = set, .rows = 1, .loose = true}, err);
        if (!statement || !run(lite, statement, set, change, 1, &found, fault, err))
            return false;
    }
    if (!fault->kind && found == 0 && must_find)
        fault->kind = FAULT_MISSING;
    else if (!fault->kind && found > (set->op == ROWS_ABSENT ? 0 : 1))
        fault->kind = FAULT_SURPLUS;
    return true;
}

/* Inserts many rows to a statement while that many are left, and counts them in done. */
static bool insert_in_bulk(Sqlite *lite, const RowSet *set, size_t *done, Fault *fault, Error *err)
{
    size_t rows = set->set.count ? VALUES_PER_INSERT / set->set.count : 0;
    int found;

    if (set->op != ROWS_INSERT || set->count < BULK_INSERT_ROWS || rows < 2)
        return true;
    sqlite3_stmt *statement = prepare((Draft){.lite = lite, .set = set, .rows = rows}, err);
    for (; statement && !fault->kind && set->count - *done >= rows; *done += rows)
        if (!stop_check(err) ||
            !run(lite, statement, set, &set->changes[*done], rows, &found, fault, err))
            return false;
    return statement != NULL;
}

static bool apply_set(Sqlite *lite, sqlite3_stmt *statement, const RowSet *set, Fault *fault,
                      Error *err)
{
    size_t done = 0;
    int found;

    if (set->op == ROWS_CLEAR)
        return run(lite, statement, set, NULL, 0, &found, fault, err);
    if (!insert_in_bulk(lite, set, &done, fault, err))
        return false;
    for (; done < set->count && !fault->kind; done++)
        if (!stop_check(err) ||
            !apply_change(lite, statement, set, &set->changes[done], fault, err))
            return false;
    return true;
}

/* The statements of the last few shapes, since changes in source order take turns among them. */
typedef struct {
    struct {
        const RowSet *set;
        sqlite3_stmt *statement;
    } items[8];
    size_t count;
} Recent;

static sqlite3_stmt *statement_for(Sqlite *lite, Recent *recent, const RowSet *set, Error *err)
{
    if (lite->function_table != set->table)
        sqlite_prepare_functions(lite, set->table, NULL);
    if (lite->statements.count > STATEMENT_LIMIT) {
        sqlite_forget_statements(lite, STATEMENT_LIMIT);
        recent->count = 0;
    }
    for (size_t i = 0; i < recent->count && i < ARRAY_LEN(recent->items); i++)
        if (set_same_shape(recent->items[i].set, set))
            return recent->items[i].statement;
    if (set_has_match(set) && !sqlite_ensure_lookup(lite, set->table, set->match, err))
        return NULL;
    size_t slot = recent->count++ % ARRAY_LEN(recent->items);
    recent->items[slot].set = set;
    return recent->items[slot].statement =
               prepare((Draft){.lite = lite, .set = set, .rows = 1}, err);
}

bool sqlite_apply(Sqlite *lite, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    Recent recent = {0};

    *fault = (Fault){0};
    lite->function_table = NULL;
    for (size_t i = 0; i < count && !fault->kind; i++) {
        sqlite3_stmt *statement = statement_for(lite, &recent, &sets[i], err);

        if (!statement || !apply_set(lite, statement, &sets[i], fault, err))
            return WRAP(err, "table %s", sets[i].table->name);
        if (fault->kind)
            fault->set = i;
    }
    return true;
}

bool sqlite_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    size_t rows = 0;
    Undo undo;

    if (!sqlite_enter(lite, &undo, err))
        return false;
    for (size_t i = 0; i < count; i++)
        rows += sets[i].count;
    bool ok = (rows < LARGE_CACHE_ROWS || sqlite_use_large_cache(lite, true, err)) &&
              sqlite_apply(lite, sets, count, fault, err);
    return sqlite_leave(lite, undo, ok, fault, err);
}
