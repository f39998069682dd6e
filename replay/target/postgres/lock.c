/* Advisory locks, keyed by a purpose and by the schema that holds the cursor. */
#include <poll.h>

#include "base/digest.h"
#include "base/stop.h"
#include "replay/target/postgres/driver.h"

/* "tail" and "tain" as numbers. The second is keyed by the relation that a follower waits
 * for, and is there only to be seen in pg_locks. */
#define FOLLOWER_LOCK "1952541036"
#define WAITING_LOCK "1952541038"

/* The server takes a moment to end the session of a follower that was just killed. */
#define LOCK_ATTEMPTS 12
#define LOCK_PAUSE_MS 50

/* A hash that no version of tailrace may change, or two versions would both get the lock. */
static const char *home_key(Postgres *pg)
{
    Digest digest = digest_of(slice_of(pg->home));

    return pg_format(pg, "%d", digest.bytes[0] << 16 | digest.bytes[1] << 8 | digest.bytes[2]);
}

static bool held_by_another(Postgres *pg, const char *purpose, bool *out, Error *err)
{
    Answer answer;

    if (!session_query(&pg->session,
                       "SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted"
                       " AND classid = $1::oid AND objid = $2::oid AND objsubid = 2"
                       " AND pid <> pg_backend_pid() AND database ="
                       " (SELECT oid FROM pg_database WHERE datname = current_database())",
                       PG_ARGS(purpose, home_key(pg)), &answer, err))
        return false;
    *out = answer.count > 0;
    return true;
}

bool pg_lock(Target *target, Error *err)
{
    Postgres *pg = pg_enter(target);
    struct pollfd stop = {.fd = stop_fd(), .events = POLLIN};
    Answer answer;

    if (!session_ready(&pg->session, err) || !session_claim_server(&pg->session, err))
        return false;
    for (int attempt = 0; !pg->locked; attempt++) {
        if (attempt == LOCK_ATTEMPTS)
            return FAIL(err, ERROR_BUSY, "stop the other follower, or leave this one as its spare",
                        "another follower holds %s", target->name);
        if (attempt > 0 && poll(&stop, 1, LOCK_PAUSE_MS) != 0 && !stop_check(err))
            return false;
        if (!session_query(&pg->session, "SELECT pg_try_advisory_lock($1::int, $2::int)",
                           PG_ARGS(FOLLOWER_LOCK, home_key(pg)), &answer, err))
            return false;
        pg->locked = answer_is_true(&answer, 0, 0);
    }
    return true;
}

bool pg_is_locked(Target *target, bool *out, Error *err)
{
    return held_by_another(pg_enter(target), FOLLOWER_LOCK, out, err);
}

bool pg_announce_wait(Postgres *pg, const char *relation_oid, bool waiting, Error *err)
{
    const char *sql = waiting ? "SELECT pg_advisory_lock_shared($1::int, $2::oid::int)"
                              : "SELECT pg_advisory_unlock_shared($1::int, $2::oid::int)";

    return !pg->locked ||
           session_query(&pg->session, sql, PG_ARGS(WAITING_LOCK, relation_oid), NULL, err);
}

bool pg_find_wait(Postgres *pg, Answer *out, Error *err)
{
    return session_query(&pg->session,
                         "WITH held AS (SELECT * FROM pg_locks WHERE locktype = 'advisory'"
                         "  AND granted AND objsubid = 2 AND database ="
                         "  (SELECT oid FROM pg_database WHERE datname = current_database()))"
                         " SELECT w.objid, w.pid FROM held w JOIN held f USING (pid)"
                         " WHERE w.classid = $1::oid AND f.classid = $2::oid AND f.objid = $3::oid",
                         PG_ARGS(WAITING_LOCK, FOLLOWER_LOCK, home_key(pg)), out, err);
}
