#include "replay/target/common/refusals.h"
#include "replay/target/postgres/driver.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/rows/relation.h"

void pg_forget_transaction(Postgres *pg)
{
    pg_seed_free(pg);
    pg_relations_forget(pg);
    pg_muted_free(&pg->muted);
    pg->has_savepoint = pg->stops_readers = false;
}

bool pg_begin(Target *target, TxMode mode, Error *err)
{
    Postgres *pg = pg_enter(target);

    pg_forget_transaction(pg);
    /* A snapshot is taken by the first query, not by BEGIN. */
    return session_begin(&pg->session,
                         mode == TX_SNAPSHOT
                             ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT"
                             : "BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL DEFERRED",
                         err);
}

bool pg_commit(Target *target, Error *err)
{
    Postgres *pg = pg_enter(target);

    /* The server answers COMMIT in a failed transaction with a rollback, and calls it success. */
    bool ok = session_ready(&pg->session, err) &&
              (PQtransactionStatus(pg->session.conn) == PQTRANS_INTRANS ||
               refuse_ended(target, "transaction", err)) &&
              pg_unmute(pg, err) && session_script(&pg->session, "COMMIT", err);
    pg_rollback(target);
    return ok;
}

void pg_rollback(Target *target)
{
    Postgres *pg = pg_enter(target);
    Error ignored;

    pg_seed_abort(pg);
    if (session_in_transaction(&pg->session) && !session_script(&pg->session, "ROLLBACK", &ignored))
        session_close(&pg->session);
    pg_forget_transaction(pg);
}

bool pg_savepoint(Target *target, Error *err)
{
    Postgres *pg = pg_enter(target);
    const char *sql = pg->has_savepoint ? "RELEASE replay; SAVEPOINT replay" : "SAVEPOINT replay";

    pg->has_savepoint = true;
    pg_muted_save(&pg->muted);
    return session_script(&pg->session, sql, err);
}

bool pg_rollback_to_savepoint(Target *target, Error *err)
{
    Postgres *pg = pg_enter(target);

    pg_relations_forget(pg);
    pg_muted_rewind(&pg->muted);
    return session_script(&pg->session, "ROLLBACK TO replay", err);
}
