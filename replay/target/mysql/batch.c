#include "replay/target/mysql/batch.h"

#include <mysqld_error.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

/* How many rows the statement whose answer is at hand found. */
static bool count_rows(Mydb *db, uint64_t *found, Error *err)
{
    if (mysql_field_count(db->handle) == 0) {
        *found = mysql_affected_rows(db->handle);
        return true;
    }
    MYSQL_RES *result = mysql_use_result(db->handle);
    for (*found = 0; mydb_fetch(db, result);)
        ++*found;
    return mydb_end_rows(db, result, err);
}

/* After a statement failed: true if that is, or follows from, a fault of the rows. */
static bool explain(MydbBatch *batch, const MydbExpectation *expected, Error *err)
{
    if (err->kind == ERROR_REFUSED && batch->fault->kind)
        return true;
    if (mydb_fault(batch->db, batch->fault)) {
        batch->fault->set = expected->set;
        return true;
    }
    if (batch->db->last_error == ER_DATA_TOO_LONG)
        error_hint(
            err,
            "MySQL limits the length of a key (see `tailrace check`): " HINT_EXCLUDE_OR_OTHER_KIND);
    return WRAP(err, "table %s", expected->table->name);
}

bool mydb_batch_flush(MydbBatch *batch, Error *err)
{
    size_t count = batch->count;
    Mydb *db = batch->db;
    Fault *fault = batch->fault;
    bool ok = true;

    if (count > 0 && !(stop_check(err) && mydb_allow_multi_statements(db, true, err)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const MydbExpectation *expected = &batch->expected[i];
        uint64_t found;

        if (!(i ? mydb_next_answer(db, err) : mydb_send(db, buffer_slice(&batch->sql), err)) ||
            !count_rows(db, &found, err)) {
            ok = explain(batch, expected, err);
            break;
        }
        if (expected->warnings && mysql_warning_count(db->handle) > expected->warnings && ok)
            ok = FAIL(err, ERROR_REFUSED, HINT_CHANGED_BY_HAND,
                      "table %s: the server would change a value of a row that has an empty ENUM",
                      expected->table->name);
        if (!fault->kind && (found < expected->least || found > expected->most))
            *fault = (Fault){.kind = found < expected->least ? FAULT_MISSING : FAULT_SURPLUS,
                             .set = expected->set};
    }
    mydb_batch_free(batch);
    return ok;
}

size_t mydb_batch_size(const Mydb *db)
{
    return MIN(db->packet_limit_bytes / 4, MIB);
}

bool mydb_batch_add(MydbBatch *batch, Buffer *sql, MydbExpectation expected, Error *err)
{
    if (batch->sql.size + sql->size > 2 * mydb_batch_size(batch->db) &&
        !mydb_batch_flush(batch, err))
        return false;
    if (batch->fault->kind)
        return true;
    /* A statement that is too large to share a batch always comes first, and so is never copied. */
    if (batch->count == 0) {
        batch->sql = *sql;
        *sql = (Buffer){0};
    } else {
        buffer_putc(&batch->sql, ';');
        buffer_append(&batch->sql, sql->data, sql->size);
    }
    ARRAY_PUSH(batch->expected, batch->count, expected);
    return true;
}

void mydb_batch_free(MydbBatch *batch)
{
    buffer_free(&batch->sql);
    free(batch->expected);
    batch->expected = NULL;
    batch->count = 0;
}
