/* Streaming rows out. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/common/sql.h"
#include "replay/target/sqlite/lookup.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/values.h"

static sqlite3_stmt *prepare(Sqlite *lite, const Table *table, ColumnList match, Error *err)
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

        buffer_printf(&sql, " %s %s IS ?", i ? "AND" : "WHERE",
                      sqlite_quoted_column(lite, column->name, &arena));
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
                row[i] = lite->format->decode(sqlite3_column_value(statement, (int)i),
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

    if (!sqlite_refresh(lite, err) || !sqlite_ensure_lookup(lite, table, match, err))
        return false;
    sqlite3_stmt *statement = prepare(lite, table, match, err);
    if (!statement)
        return WRAP(err, "table %s", table->name);
    for (size_t i = 0; i < match.count; i++)
        if (!sqlite_bind(lite, statement, (int)i + 1, &table->columns[match.places[i]].type,
                         like[match.places[i]], err))
            return false;
    return visit_rows(lite, statement, table, limit, visit, context, err);
}

bool sqlite_has_rows(Target *target, const Table *table, bool *out, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Arena arena = {0};
    Names any;
    bool ok = sqlite_query(lite, &arena, &any, err, "SELECT 1 FROM \"%w\" LIMIT 1",
                           sqlite_table_name(lite, table, &arena));

    *out = any.count > 0;
    arena_free(&arena);
    return ok;
}
