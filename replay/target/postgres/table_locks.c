/* The table locks of a schema change. All are taken before anything is changed, in attempts so
 * short that a reader who arrives meanwhile is hardly held up. */
#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "replay/target/common/lock_wait.h"
#include "replay/target/common/refusals.h"
#include "replay/target/postgres/driver.h"
#include "replay/target/postgres/rows/values.h"

/* Waiting to keep writers out holds up no reader. Autovacuum gives way to a request only after
 * deadlock_timeout, which is a second by default. */
enum { WRITERS_ATTEMPT_MS = 1500 };

enum { AT_OID, AT_SQL, AT_STOPS_READERS };

/* First come the locks that let readers through. The rest come in the order in which a query takes
 * its own: a view before what it reads, a parent before its partitions. LOCK on a view would take
 * every table under it too, so a view is locked by giving it the owner that it has. */
static const char list_locks[] =
    "WITH RECURSIVE rebuilt (id) AS (SELECT to_regclass(name)::oid FROM unnest($3::text[]) name),"
    " altered (id) AS (SELECT to_regclass(name)::oid FROM unnest($2::text[]) name"
    "  UNION SELECT id FROM rebuilt"
    "  UNION SELECT inhrelid FROM altered JOIN pg_inherits ON inhparent = id),"
    " linked (id) AS (SELECT id FROM altered"
    "  UNION SELECT inhparent FROM rebuilt JOIN pg_inherits ON inhrelid = id"
    "  UNION SELECT unnest(ARRAY[conrelid, confrelid]) FROM rebuilt JOIN pg_constraint"
    "  ON contype = 'f' AND id IN (conrelid, confrelid)),"
    " views (id, depth) AS (SELECT id, 0 FROM rebuilt"
    "  UNION SELECT ev_class, depth + 1 FROM views JOIN pg_depend"
    "  ON refclassid = 'pg_class'::regclass AND refobjid = id AND classid = 'pg_rewrite'::regclass"
    "  JOIN pg_rewrite r ON r.oid = objid AND ev_type = '1' AND ev_class <> id WHERE depth < 50),"
    " wanted (id, stops, depth) AS ("
    "  SELECT to_regclass(name)::oid, false, 0 FROM unnest($1::text[]) name"
    "  UNION SELECT id, stops, 0 FROM linked, (VALUES (false), (true)) modes (stops)"
    "  UNION SELECT id, true, depth FROM views)"
    " SELECT c.oid, CASE WHEN relkind IN ('v', 'm')"
    "  THEN format('ALTER TABLE %s OWNER TO %s', c.oid::regclass, relowner::regrole)"
    "  ELSE format('LOCK ONLY %s IN %s EXCLUSIVE MODE', c.oid::regclass,"
    "  CASE WHEN stops THEN 'ACCESS' ELSE 'SHARE ROW' END) END, stops"
    " FROM wanted JOIN pg_class c ON c.oid = id WHERE pg_has_role(relowner, 'USAGE')"
    " AND (relkind IN ('r', 'p') OR stops AND relkind IN ('v', 'm'))"
    " GROUP BY c.oid, relkind, relowner, relhassubclass, stops"
    " ORDER BY stops, max(depth) DESC, relkind IN ('r', 'p'), NOT relhassubclass, c.oid";

/* Of those who hold a lock on relation $1, all but process $2: the one whose transaction is the
 * oldest. Another role's start time may be hidden, and then the lowest id will do. */
static const char find_holder[] =
    "SELECT format('%s %s is in use by %s', CASE WHEN relkind IN ('v', 'm') THEN 'view'"
    "  ELSE 'table' END, relname, CASE WHEN l.relation IS NULL THEN 'one short query after another'"
    "  WHEN l.pid IS NULL THEN 'a prepared transaction' ELSE format('process %s (%s)', l.pid,"
    "  concat_ws(', ', 'user ' || usename, nullif(application_name, ''), 'since '"
    "  || to_char(xact_start AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS \"UTC\"'))) END)"
    " FROM pg_class c LEFT JOIN pg_locks l ON locktype = 'relation' AND relation = c.oid"
    "  AND granted AND l.pid IS DISTINCT FROM $2::int"
    "  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " LEFT JOIN pg_stat_activity a ON a.pid = l.pid WHERE c.oid = $1::oid"
    " ORDER BY xact_start, l.pid LIMIT 1";

static bool name_holder(Postgres *pg, const char *relation_oid, const char *waiting_pid,
                        const char **out, Error *err)
{
    Answer holder;

    /* A transaction sees pg_stat_activity as it was when it first looked. */
    if (!session_script(&pg->session, "SELECT pg_stat_clear_snapshot()", err) ||
        !session_query(&pg->session, find_holder, PG_ARGS(relation_oid, waiting_pid), &holder, err))
        return false;
    *out = answer_at(&holder, 0, 0);
    return true;
}

bool pg_read_blocker(Target *target, Arena *arena, const char **out, Error *err)
{
    Postgres *pg = pg_enter(target);
    const char *holder = "";
    Answer wait;

    if (!pg_find_wait(pg, &wait, err) ||
        (wait.count > 0 &&
         !name_holder(pg, answer_at(&wait, 0, 0), answer_at(&wait, 0, 1), &holder, err)))
        return false;
    *out = arena_strdup(arena, holder);
    return true;
}

/* Asks for the locks in the given order of rows. Sets refused to the place in order of one that is
 * not to be had in time, and then holds none; else to their count. */
static bool attempt(Postgres *pg, const Answer *locks, const size_t *order, size_t *refused,
                    Error *err)
{
    Session *session = &pg->session;
    int64_t deadline_ms = 0;

    if (!session_script(session, "SAVEPOINT locks", err))
        return false;
    for (*refused = 0; *refused < locks->count; ++*refused) {
        size_t row = order[*refused];
        int64_t wait_ms = WRITERS_ATTEMPT_MS;

        if (answer_is_true(locks, row, AT_STOPS_READERS)) {
            deadline_ms = deadline_ms ? deadline_ms : clock_real_ms() + LOCK_ATTEMPT_MS;
            wait_ms = MAX(deadline_ms - clock_real_ms(), 1);
        }
        if (session_script(session,
                           pg_format(pg, "SET LOCAL lock_timeout = %" PRId64 "; %s", wait_ms,
                                     answer_at(locks, row, AT_SQL)),
                           err))
            continue;
        return (session_failed_with(session, SQLSTATE_LOCK_NOT_AVAILABLE) ||
                session_failed_with(session, SQLSTATE_DEADLOCK)) &&
               session_script(session, "ROLLBACK TO locks; RELEASE locks", err);
    }
    return session_script(session, "SET LOCAL lock_timeout = 0; RELEASE locks", err);
}

/* Readers who take two tables in the other order would defeat every attempt, so the lock that was
 * refused is asked for first next time. */
static void move_forward(const Answer *locks, size_t *order, size_t place)
{
    size_t row = order[place];

    for (; place > 0 && answer_is_true(locks, order[place - 1], AT_STOPS_READERS); place--)
        order[place] = order[place - 1];
    order[place] = row;
}

static const char *array_of(Postgres *pg, Names names)
{
    Buffer text = {0};

    pg_array_literal(names, &text);
    return pg_keep(pg, &text);
}

/* Between two attempts. announced is the relation that other processes see us wait for. */
static bool wait_for(Postgres *pg, const char *relation_oid, bool for_promotion, LockWait *wait,
                     const char **announced, Error *err)
{
    const char *holder;
    bool promoted = false;

    if (!name_holder(pg, relation_oid, pg->session.process.pid, &holder, err) ||
        (!for_promotion && !pg_is_promoted(pg, &promoted, err)))
        return false;
    if (promoted)
        return refuse_moved_cursor(err);
    /* To wait now would keep readers out of the tables that we have locked already. */
    if (pg->stops_readers)
        return FAIL(err, ERROR_TRANSIENT, "end that session, or wait for it",
                    "a schema change could not get a lock: %s", holder);
    if ((*announced && !pg_announce_wait(pg, *announced, false, err)) ||
        !pg_announce_wait(pg, relation_oid, true, err))
        return false;
    *announced = relation_oid;
    return lock_wait_pause(wait, holder, err);
}

bool pg_take_locks(Postgres *pg, TableLocks wanted, Error *err)
{
    const char *announced = NULL;
    LockWait wait = {0};
    Answer locks;
    size_t refused;
    Error later;
    bool ok;

    if (wanted.written.count + wanted.altered.count + wanted.rebuilt.count == 0)
        return true;
    if (!session_query(&pg->session, list_locks,
                       PG_ARGS(array_of(pg, wanted.written), array_of(pg, wanted.altered),
                               array_of(pg, wanted.rebuilt)),
                       &locks, err))
        return false;
    size_t *order = arena_alloc(&pg->session.scratch, locks.count, sizeof *order);
    for (size_t i = 0; i < locks.count; i++)
        order[i] = i;
    while ((ok = attempt(pg, &locks, order, &refused, err)) && refused < locks.count) {
        ok = wait_for(pg, answer_at(&locks, order[refused], AT_OID), wanted.for_promotion, &wait,
                      &announced, err);
        if (!ok)
            break;
        move_forward(&locks, order, refused);
    }
    if (announced && !pg_announce_wait(pg, announced, false, ok ? err : &later))
        return false;
    if (ok) {
        lock_wait_end(&wait);
        pg->stops_readers |= answer_is_true(&locks, locks.count - 1, AT_STOPS_READERS);
    }
    return ok;
}
