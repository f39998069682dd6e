/* What a database holds before it has a cursor. */
#include "base/text.h"
#include "replay/target/common/described.h"
#include "replay/target/postgres/driver.h"

/* $1 is the one schema to look in, or NULL; the home schema $2 comes first. */
static const char list_tables[] =
    "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    " WHERE relkind IN ('r', 'p') AND nspname !~ '^pg_' AND nspname <> 'information_schema'"
    " AND NOT starts_with(nspname, '" PG_STAGING_PREFIX "')"
    " AND nspname = coalesce($1, nspname) AND NOT EXISTS (SELECT FROM pg_depend"
    "  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')"
    " ORDER BY nspname <> $2, 1, 2";

static bool read_sluice_rows(Postgres *pg, const char *space, Answer *out, Error *err)
{
    const char *sql =
        pg_format(pg, SLUICE_STATE_QUERY, pg_qualified(pg, space, SLUICE_STATE_TABLE));

    return session_query(&pg->session, sql, PG_NO_ARGS, out, err) ||
           WRAP(err, "reading " SLUICE_STATE_TABLE);
}

bool pg_survey(Target *target, Arena *arena, Survey *out, Error *err)
{
    Postgres *pg = pg_enter(target);
    Answer tables, sluice_rows = {0};
    size_t count = 0;

    *out = (Survey){0};
    if (!pg_is_locked(target, &out->seeding, err) ||
        !pg_seed_find_unfinished(pg, arena, &out->unfinished_seed, err) ||
        !session_query(&pg->session, list_tables, PG_ARGS(pg->url.schema, pg->home), &tables, err))
        return false;
    const char **names = arena_alloc(arena, tables.count, sizeof *names);
    for (size_t i = 0; i < tables.count; i++) {
        const char *space = answer_at(&tables, i, 0), *name = answer_at(&tables, i, 1);

        if (text_equal(name, SLUICE_STATE_TABLE) && sluice_rows.count == 0 &&
            !read_sluice_rows(pg, space, &sluice_rows, err))
            return false;
        if (!described_is_bookkeeping(name))
            names[count++] = text_equal(space, pg->home)
                                 ? arena_strdup(arena, name)
                                 : arena_printf(arena, "%s.%s", space, name);
    }
    out->tables = (Names){names, count};
    described_sluice_rows(answer_copy_cells(&sluice_rows, arena), arena, out);
    return true;
}

/* Row security may hide rows from their owner. A table that was never written to has no pages. */
bool pg_has_rows(Target *target, const Table *table, bool *out, Error *err)
{
    Postgres *pg = pg_enter(target);
    const char *quoted = pg_table_name(pg, table);
    Answer stored, rows;

    if (!session_query(
            &pg->session,
            "SELECT pg_relation_size($1::regclass) > 0, row_security_active($1::regclass)",
            PG_ARGS(quoted), &stored, err))
        return false;
    *out = answer_is_true(&stored, 0, 0);
    if (!*out || answer_is_true(&stored, 0, 1))
        return true;
    if (!session_query(&pg->session, pg_format(pg, "SELECT FROM ONLY %s LIMIT 1", quoted),
                       PG_NO_ARGS, &rows, err))
        return WRAP(err, "table %s", table->name);
    *out = rows.count > 0;
    return true;
}
