/* Streaming rows out. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/common/sql.h"
#include "replay/target/sqlite/lookup.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/values.h"

/* MySQL finds the rows that refer to a parent under the columns' collation. */
static bool finds_children_in_any_case(const Table *table, ColumnList match)
{
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        Names columns = table->foreign_keys[i].columns;
        bool same = columns.count == match.count, any_case = false;

        for (size_t k = 0; same && k < match.count; k++) {
            same = names_contain(columns, table->columns[match.places[k]].name);
            any_case |= sqlite_ignores_case(table, &table->columns[match.places[k]]);
        }
        if (same && any_case)
            return true;
    }
    return false;
}

static sqlite3_stmt *prepare(Sqlite *lite, const Table *table, ColumnList match, Lookup lookup,
                             Error *err)
{
    Arena arena = {0};
    Buffer sql = {0};

    buffer_puts(&sql, "SELECT ");
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&sql, "%s, ", sqlite_quoted_column(lite, table->columns[i].name, &arena));
    buffer_puts(&sql, "NULL FROM ");
    sql_name(sqlite_table_name(lite, table, &arena), &sql);
    for (size_t i = 0; i < match.count; i++) {
        const Column *column = &table->columns[match.places[i]];

        buffer_puts(&sql, i ? " AND " : " WHERE ");
        sqlite_lookup_term(lite, table, column, lookup, &sql);
        buffer_puts(&sql, lookup == LOOKUP_ANY_CASE && sqlite_ignores_case(table, column)
                              ? " IS rtrim(lower(CAST(? AS TEXT)))"
                              : " IS ?");
    }
    sqlite3_stmt *statement = sqlite_statement(lite, buffer_text(&sql), err);
    buffer_free(&sql);
    arena_free(&arena);
    return statement;
}

static bool visit_rows(Sqlite *lite, sqlite3_stmt *statement, const Table *table, size_t limit,
                       RowVisitor visit, void *context, Error *err)
{
    Cell *row = mem_alloc(table->column_count + 1, sizeof *row);
    Arena arena = {0};
    bool ok = true;

    for (size_t seen = 0; ok && (limit == 0 || seen < limit); seen++) {
        int code = sqlite3_step(statement);

        if (code != SQLITE_ROW) {
            ok = code == SQLITE_DONE || sqlite_fail(lite, err);
            break;
        }
        for (size_t i = 0; i < table->column_count; i++)
            if (!*table->columns[i].generated)
                row[i] = sqlite_cell(lite, sqlite3_column_value(statement, (int)i),
                                     &table->columns[i].type, table->dialect, &arena);
        ok = stop_check(err) && visit(context, row, err);
        arena_free(&arena);
    }
    sqlite3_reset(statement);
    free(row);
    return ok;
}

bool sqlite_read(Target *target, const Table *table, ColumnList match, const Cell *like,
                 size_t limit, RowVisitor visit, void *context, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Lookup lookup = finds_children_in_any_case(table, match) ? LOOKUP_ANY_CASE : LOOKUP_AS_STORED;

    if (!sqlite_refresh(lite, err) || !sqlite_ensure_lookup(lite, table, match, lookup, err))
        return false;
    sqlite3_stmt *statement = prepare(lite, table, match, lookup, err);
    if (!statement)
        return WRAP(err, "table %s", table->name);
    for (size_t i = 0; i < match.count; i++)
        if (!sqlite_bind(lite, statement, (int)i + 1, &table->columns[match.places[i]].type,
                         like[match.places[i]], err))
            return false;
    return visit_rows(lite, statement, table, limit, visit, context, err);
}
