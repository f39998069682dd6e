/* A connection's part in a seed: its names, its transactions and the journal. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/postgres/seed/seed.h"

/* A step need not wait for the disk. If a crash loses it, its entry is lost with it, and the last
 * transaction, which does wait, makes all before it durable.
 *
 * Sorting an index in memory is much quicker, and a connection builds one at a time. The server's
 * parallel workers sort through files, so they are kept for tables that would not fit anyway. */
static const char open_step[] =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = off;"
    " SET LOCAL min_parallel_table_scan_size = '128MB'";
static const char find_sort_memory[] = "SELECT CASE source WHEN 'default' THEN '128MB' ELSE "
                                       "setting END, current_setting('search_path')"
                                       " FROM pg_settings WHERE name = 'maintenance_work_mem'";

Seed *pg_seed_new(Postgres *pg, const SeedPlan *plan)
{
    pg_rollback(&pg->target);
    Seed *seed = pg->seed = mem_alloc(1, sizeof *seed);
    *seed = (Seed){.plan = plan, .ddl.pg = pg, .copy.pg = pg};
    seed->journal = arena_strdup(
        &seed->ddl.memory, pg_qualified(pg, pg_staging_schema(seed, pg->home), "tailrace_seed"));
    return seed;
}

void pg_seed_abort(Postgres *pg)
{
    if (pg->seed)
        pg_copy_abandon(&pg->seed->copy);
}

void pg_seed_free(Postgres *pg)
{
    if (!pg->seed)
        return;
    ddl_free(&pg->seed->ddl);
    buffer_free(&pg->seed->copy.unsent);
    buffer_free(&pg->seed->copied_columns);
    free(pg->seed);
    pg->seed = NULL;
}

/* Its name has the home in it, since several chains may share a database. */
const char *pg_staging_schema(Seed *seed, const char *space)
{
    Postgres *pg = seed->ddl.pg;

    if (seed->in_place)
        return space;
    const char *name = pg_format(pg, PG_STAGING_PREFIX "%s", pg->home);
    return ddl_fit_name(&seed->ddl,
                        text_equal(space, pg->home) ? name : pg_format(pg, "%s/%s", name, space));
}

/* It may be asked by a role that is not let into the staging schema, or just as the seed ends. */
bool pg_seed_find_unfinished(Postgres *pg, Arena *arena, const char **identity, Error *err)
{
    Seed seed = {.ddl.pg = pg};
    const char *staging = pg_staging_schema(&seed, pg->home);
    Answer readable, entry = {0};

    seed.journal = pg_qualified(pg, staging, "tailrace_seed");
    if (!session_query(&pg->session,
                       "SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                       " WHERE nspname = $1 AND relname = 'tailrace_seed'"
                       " AND pg_has_role(relowner, 'USAGE')",
                       PG_ARGS(staging), &readable, err) ||
        (readable.count > 0 && !pg_journal_read(&seed, ENTRY_IDENTITY, NULL, &entry, err) &&
         !session_failed_with(&pg->session, SQLSTATE_UNDEFINED_TABLE)))
        return false;
    *identity = readable.count ? arena_strdup(arena, answer_at(&entry, 0, ENTRY_NAME)) : NULL;
    return true;
}

bool pg_seed_make_staging(Seed *seed, const char *space, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    const char *staging = pg_name(pg, pg_staging_schema(seed, space));
    Answer known;

    if (seed->in_place)
        return true;
    return pg_journal_read(seed, ENTRY_SCHEMA, staging, &known, err) &&
           (known.count > 0 ||
            (ddl_run(&seed->ddl, err, "CREATE SCHEMA IF NOT EXISTS %s", staging) &&
             pg_journal_add(seed, ENTRY_SCHEMA, staging, pg_name(pg, space), err)));
}

const char *pg_seed_select(Seed *seed, const Table *table)
{
    Ddl *ddl = &seed->ddl;
    const char *staging = pg_staging_schema(seed, pg_space(ddl->pg, table->schema));

    if (!ddl->table_space || !text_equal(ddl->table_space, staging))
        ddl->table_space = arena_strdup(&ddl->memory, staging);
    return ddl_table(ddl, table);
}

bool pg_seed_open_step(Seed *seed, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    Answer found;

    if (session_in_transaction(&pg->session))
        return true;
    if (seed->opening)
        return session_begin(&pg->session, seed->opening, err);
    if (!session_begin(&pg->session, open_step, err) ||
        (seed->plan && !ddl_begin(&seed->ddl, seed->plan->schema, err)) ||
        !session_query(&pg->session, find_sort_memory, PG_NO_ARGS, &found, err))
        return false;
    const char *settings = pg_format(
        pg, "SET LOCAL maintenance_work_mem = %s; SELECT set_config('search_path', %s, true)",
        pg_literal(pg, answer_at(&found, 0, 0)), pg_literal(pg, answer_at(&found, 0, 1)));
    seed->opening = arena_printf(&seed->ddl.memory, "%s; %s", open_step, settings);
    return session_script(&pg->session, settings, err);
}

bool pg_seed_commit_step(Seed *seed, Error *err)
{
    Postgres *pg = seed->ddl.pg;

    if (seed->in_place)
        return true;
    pg->stops_readers = false;
    return session_script(&pg->session, "COMMIT", err);
}

bool pg_journal_create(Seed *seed, Error *err)
{
    Postgres *pg = seed->ddl.pg;

    if (seed->in_place)
        seed->journal =
            arena_strdup(&seed->ddl.memory, pg_qualified(pg, pg->home, "tailrace_seed"));
    else if (!ddl_run(&seed->ddl, err, "CREATE SCHEMA IF NOT EXISTS %s",
                      pg_name(pg, pg_staging_schema(seed, pg->home))))
        return false;
    /* The unique index keeps two processes from both saving one chunk. */
    return session_script(
        &pg->session,
        pg_format(pg,
                  "CREATE TABLE %s (step bigserial PRIMARY KEY, kind text NOT NULL,"
                  " name text NOT NULL, detail text NOT NULL DEFAULT '');"
                  " CREATE INDEX ON %s (kind, name);"
                  " CREATE UNIQUE INDEX ON %s (name) WHERE kind = '" ENTRY_SAVED "'",
                  seed->journal, seed->journal, seed->journal),
        err);
}

bool pg_journal_drop(Seed *seed, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Answer schemas;

    if (!pg_journal_read(seed, ENTRY_SCHEMA, NULL, &schemas, err) ||
        !ddl_run(ddl, err, "DROP TABLE %s", seed->journal))
        return false;
    for (size_t row = 0; row < schemas.count; row++)
        if (!ddl_run(ddl, err, "DROP SCHEMA IF EXISTS %s", answer_at(&schemas, row, ENTRY_NAME)))
            return false;
    return seed->in_place || ddl_run(ddl, err, "DROP SCHEMA IF EXISTS %s",
                                     pg_name(ddl->pg, pg_staging_schema(seed, ddl->pg->home)));
}

bool pg_journal_add(Seed *seed, const char *kind, const char *name, const char *detail, Error *err)
{
    return pg_journal_add_all(seed, kind, "SELECT $1::text, $2::text", PG_ARGS(name, detail), err);
}

bool pg_journal_add_all(Seed *seed, const char *kind, const char *query, Names args, Error *err)
{
    Postgres *pg = seed->ddl.pg;

    return session_query(&pg->session,
                         pg_format(pg,
                                   "INSERT INTO %s (kind, name, detail) SELECT '%s', * FROM (%s) e",
                                   seed->journal, kind, query),
                         args, NULL, err);
}

bool pg_journal_read(Seed *seed, const char *kind, const char *name, Answer *out, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    const char *sql = pg_format(pg, "SELECT name, detail FROM %s WHERE kind = $1 %s ORDER BY step",
                                seed->journal, name ? "AND name = $2" : "");

    return session_query(&pg->session, sql, name ? PG_ARGS(kind, name) : PG_ARGS(kind), out, err);
}

bool pg_journal_run(Seed *seed, const char *kind, const char *name, Error *err)
{
    Answer entries;

    if (!pg_journal_read(seed, kind, name, &entries, err))
        return false;
    for (size_t row = 0; row < entries.count; row++)
        if (!stop_check(err) ||
            !session_script(&seed->ddl.pg->session, answer_at(&entries, row, ENTRY_DETAIL), err))
            return false;
    return true;
}

bool pg_journal_move_out(Seed *seed, const char *kind, Error *err)
{
    Answer entries;

    if (!pg_journal_read(seed, kind, NULL, &entries, err))
        return false;
    for (size_t row = 0; !seed->in_place && row < entries.count; row++)
        if (!ddl_run(&seed->ddl, err, "ALTER TABLE %s SET SCHEMA %s",
                     answer_at(&entries, row, ENTRY_NAME),
                     answer_at(&entries, row, ENTRY_DETAIL))) {
            if (session_failed_with(&seed->ddl.pg->session, SQLSTATE_DUPLICATE_TABLE))
                error_hint(err, "it was made during the seed: drop or rename it");
            return false;
        }
    return true;
}
