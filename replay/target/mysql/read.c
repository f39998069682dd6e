/* Streaming rows out. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/values.h"
#include "replay/target/mysql/wire.h"

static bool visit_rows(Mydb *db, const Table *table, RowVisitor visit, void *context, Error *err)
{
    MYSQL_RES *result = mysql_use_result(db->handle);
    Cell *cells = mem_alloc(table->column_count + 1, sizeof *cells);
    Arena arena = {0};
    Error later;
    bool ok = true;

    for (MYSQL_ROW row; ok && (row = mydb_fetch(db, result));) {
        const unsigned long *sizes = mysql_fetch_lengths(result);

        for (size_t i = 0; i < table->column_count; i++)
            if (!*table->columns[i].generated)
                cells[i] = mydb_cell(table, &table->columns[i], (Slice){row[i], sizes[i]}, &arena);
        ok = stop_check(err) && visit(context, cells, err);
        arena_free(&arena);
    }
    free(cells);
    return mydb_end_rows(db, result, ok ? err : &later) && ok;
}

bool mydb_read_rows(Mydb *db, const Table *table, ColumnList match, const Cell *like,
                    Matching matching, size_t limit, RowVisitor visit, void *context, Error *err)
{
    Buffer sql = {0};

    buffer_puts(&sql, "SELECT ");
    for (size_t i = 0; i < table->column_count; i++) {
        mydb_selector(table, &table->columns[i], &sql);
        buffer_puts(&sql, ", ");
    }
    mydb_format(&sql, "NULL FROM %N WHERE ", table->name);
    bool ok = mydb_match(db, table, match, like, matching, &sql, err);
    if (limit)
        buffer_printf(&sql, " LIMIT %zu", limit);
    ok = ok && mydb_check_not_lost(db, err) && mydb_send(db, buffer_slice(&sql), err) &&
         visit_rows(db, table, visit, context, err);
    buffer_free(&sql);
    return ok;
}

bool mydb_read(Target *target, const Table *table, ColumnList match, const Cell *like, size_t limit,
               RowVisitor visit, void *context, Error *err)
{
    return mydb_read_rows(mydb_of(target), table, match, like, MATCH_EQUAL, limit, visit, context,
                          err);
}

bool mydb_has_rows(Target *target, const Table *table, bool *out, Error *err)
{
    Arena arena = {0};
    Names any;
    bool ok =
        mydb_query(mydb_of(target), &arena, &any, err, "SELECT 1 FROM %N LIMIT 1", table->name);

    *out = any.count > 0;
    arena_free(&arena);
    return ok;
}
