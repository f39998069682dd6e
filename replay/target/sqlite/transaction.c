#include "replay/target/sqlite/transaction.h"

#include "base/stop.h"
#include "replay/target/common/refusals.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"

static bool start(Sqlite *lite, TxMode mode, Error *err)
{
    if (mode == TX_WRITE)
        return sqlite_prepare_file(lite, err) && sqlite_run(lite, err, "BEGIN IMMEDIATE");
    /* A snapshot is taken by the first read, not by BEGIN. */
    return sqlite_run(lite, err, "BEGIN") &&
           sqlite_run(lite, err, "SELECT 1 FROM sqlite_master LIMIT 1");
}

bool sqlite_begin(Target *target, TxMode mode, Error *err)
{
    Sqlite *lite = sqlite_of(target);

    if (!stop_check(err) || !sqlite_refresh(lite, err))
        return false;
    lite->is_fresh = start(lite, mode, err);
    if (!lite->is_fresh) {
        sqlite_rollback(target);
        return false;
    }
    lite->transaction = mode == TX_WRITE ? WRITING : READING;
    return true;
}

void sqlite_rollback(Target *target)
{
    Sqlite *lite = sqlite_of(target);

    if (lite->db && !sqlite3_get_autocommit(lite->db))
        sqlite3_exec(lite->db, "ROLLBACK", NULL, NULL, NULL);
    sqlite_skip_checks(lite, false, &(Error){0});
    sqlite_use_large_cache(lite, false, &(Error){0});
    sqlite_sync_lazily(lite, false, &(Error){0});
    lite->transaction = OUTSIDE;
    lite->has_savepoint = false;
    lite->seed = NULL;
    map_free(&lite->lookups);
    sqlite_remove_if_unused(lite);
}

/* After a full disk or an interrupt, SQLite may have rolled back by itself. */
static bool check_open(Sqlite *lite, Error *err)
{
    return (lite->db && !sqlite3_get_autocommit(lite->db)) ||
           refuse_ended(&lite->target, "transaction", err);
}

bool sqlite_commit(Target *target, Error *err)
{
    bool ok = check_open(sqlite_of(target), err) && sqlite_run(sqlite_of(target), err, "COMMIT");

    sqlite_rollback(target);
    return ok;
}

bool sqlite_savepoint(Target *target, Error *err)
{
    Sqlite *lite = sqlite_of(target);

    if (!check_open(lite, err) || (lite->has_savepoint && !sqlite_run(lite, err, "RELEASE mark")))
        return false;
    lite->is_fresh = false;
    lite->has_savepoint = sqlite_run(lite, err, "SAVEPOINT mark");
    return lite->has_savepoint;
}

bool sqlite_rollback_to_savepoint(Target *target, Error *err)
{
    Sqlite *lite = sqlite_of(target);

    map_free(&lite->lookups);
    return check_open(lite, err) && sqlite_run(lite, err, "ROLLBACK TO mark");
}

/* A savepoint copies each page before it changes. The first work of a transaction does without one,
 * since starting over undoes it as well. */
bool sqlite_enter(Sqlite *lite, Undo *undo, Error *err)
{
    if (lite->transaction == OUTSIDE) {
        *undo = UNDO_OWN_TRANSACTION;
        return sqlite_begin(&lite->target, TX_WRITE, err);
    }
    if (lite->transaction == READING)
        return FAIL(err, ERROR_FAILED, NULL, "%s: a snapshot cannot be written to", lite->path);
    *undo = lite->is_fresh ? UNDO_BY_RESTART : UNDO_BY_SAVEPOINT;
    lite->is_fresh = false;
    return stop_check(err) && check_open(lite, err) &&
           (*undo == UNDO_BY_RESTART || sqlite_run(lite, err, "SAVEPOINT work"));
}

static bool keep_work(Sqlite *lite, Undo undo, Error *err)
{
    if (undo == UNDO_OWN_TRANSACTION)
        return sqlite_commit(&lite->target, err);
    return undo == UNDO_BY_RESTART || sqlite_run(lite, err, "RELEASE work");
}

static bool undo_work(Sqlite *lite, Undo undo, Error *err)
{
    if (undo == UNDO_OWN_TRANSACTION) {
        sqlite_rollback(&lite->target);
        return true;
    }
    map_free(&lite->lookups);
    if (undo == UNDO_BY_SAVEPOINT)
        return sqlite_run(lite, err, "ROLLBACK TO work") && sqlite_run(lite, err, "RELEASE work");
    lite->is_fresh = sqlite_run(lite, err, "ROLLBACK") && sqlite_run(lite, err, "BEGIN IMMEDIATE");
    return lite->is_fresh;
}

bool sqlite_leave(Sqlite *lite, Undo undo, bool ok, const Fault *fault, Error *err)
{
    if (!ok) {
        undo_work(lite, undo, &(Error){0});
        return false;
    }
    return fault->kind ? undo_work(lite, undo, err) : keep_work(lite, undo, err);
}
