#include "replay/target/postgres/postgres.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "replay/target/postgres/driver.h"

#define OLDEST_SERVER_VERSION 120000

/* An existing cursor wins, since a seed may create a schema that comes before it on the path. */
static const char find_home[] =
    "SELECT coalesce((SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    " WHERE c.oid = to_regclass('tailrace_cursor')), current_schema(), 'public'),"
    " current_setting('search_path')";

static bool learn_surroundings(Postgres *pg, Error *err)
{
    Session *session = &pg->session;
    Answer home;

    if (PQserverVersion(session->conn) < OLDEST_SERVER_VERSION)
        return FAIL(err, ERROR_REFUSED, "use PostgreSQL 12 or later", "the server is version %d",
                    PQserverVersion(session->conn) / 10000);
    if (!session_query(session, find_home, PG_NO_ARGS, &home, err))
        return false;
    pg->replica = session->is_replica;
    free(pg->search_path);
    pg->search_path = mem_strdup(answer_at(&home, 0, 1));
    if (!pg->keeps_home)
        snprintf(pg->home, sizeof pg->home, "%s",
                 pg->url.schema ? pg->url.schema : answer_at(&home, 0, 0));
    return true;
}

static void pg_disconnect(Target *target)
{
    Postgres *pg = pg_enter(target);

    session_close(&pg->session);
    pg_forget_transaction(pg);
    pg->locked = false;
}

/* Notices, at no cost, a server that went away while we were idle. */
static bool still_connected(PGconn *conn)
{
    /* The first read may take only the server's farewell; the second then meets the end. */
    for (int i = 0; i < 2; i++)
        if (!conn || !PQconsumeInput(conn))
            return false;
    return PQstatus(conn) == CONNECTION_OK;
}

static bool pg_connect(Target *target, Error *err)
{
    Postgres *pg = pg_enter(target);

    if (still_connected(pg->session.conn))
        return true;
    pg_disconnect(target);
    pg->session.url = &pg->url;
    pg->session.timeout_ms = target->timeout_ms;
    if (session_open(&pg->session, err) && learn_surroundings(pg, err))
        return true;
    pg_disconnect(target);
    return false;
}

static void pg_close(Target *target)
{
    Postgres *pg = (Postgres *)target;

    pg_disconnect(target);
    arena_free(&pg->lasting);
    map_free(&pg->warned);
    free(pg->search_path);
    free(pg);
}

static Target *pg_open_another(Target *target)
{
    const Postgres *pg = (Postgres *)target;
    Postgres *another = (Postgres *)postgres_open(pg->location, &(Error){0});

    assert(another);
    another->target = *target;
    another->target.name = another->url.name;
    memcpy(another->home, pg->home, sizeof pg->home);
    another->session.trusts_pooler = pg->session.route == ROUTE_POOLED_SESSION;
    another->keeps_home = *pg->home != '\0';
    return &another->target;
}

static const TargetOps ops = {
    .connect = pg_connect,
    .lock = pg_lock,
    .is_locked = pg_is_locked,
    .disconnect = pg_disconnect,
    .close = pg_close,
    .open_another = pg_open_another,
    .begin = pg_begin,
    .commit = pg_commit,
    .rollback = pg_rollback,
    .savepoint = pg_savepoint,
    .rollback_to_savepoint = pg_rollback_to_savepoint,
    .read_cursor = pg_read_cursor,
    .write_cursor = pg_write_cursor,
    .survey = pg_survey,
    .describe = pg_describe,
    .has_rows = pg_has_rows,
    .seed_begin = pg_seed_begin,
    .seed_resume = pg_seed_resume,
    .seed_rows = pg_seed_rows,
    .seed_save = pg_seed_save,
    .seed_index = pg_seed_index,
    .seed_commit = pg_seed_commit,
    .seed_discard = pg_seed_discard,
    .write = pg_write,
    .read = pg_read,
    .migrate = pg_migrate,
    .rename = pg_rename,
    .set_aside = pg_set_aside,
    .put_back = pg_put_back,
    .lock_tables = pg_lock_tables,
    .list_left_out = pg_list_left_out,
    .read_parents = pg_read_parents,
    .read_blocker = pg_read_blocker,
    .adopt = pg_adopt,
    .finish = pg_finish,
    .check = pg_check,
};

Target *postgres_open(const char *url, Error *err)
{
    Postgres *pg = mem_alloc(1, sizeof *pg);

    if (!pg_url_parse(url, &pg->lasting, &pg->url, err)) {
        pg_close(&pg->target);
        return NULL;
    }
    pg->location = arena_strdup(&pg->lasting, url);
    pg->target = (Target){.ops = &ops,
                          .name = pg->url.name,
                          .dialect = DIALECT_POSTGRES,
                          .timeout_ms = TARGET_DEFAULT_TIMEOUT_MS};
    return &pg->target;
}
