/* What a database holds before it has a cursor. */
#include "base/text.h"
#include "replay/target/portable.h"
#include "replay/target/postgres/driver.h"

/* $1 is the one schema to look in, or NULL; the home schema $2 comes first. */
static const char list_tables[] =
    "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
    " WHERE relkind IN ('r', 'p') AND nspname !~ '^pg_' AND nspname <> 'information_schema'"
    " AND nspname = coalesce($1, nspname) AND NOT EXISTS (SELECT FROM pg_depend"
    "  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')"
    " ORDER BY nspname <> $2, 1, 2";

static bool read_sluice_rows(Postgres *pg, const char *space, Arena *arena, Survey *out, Error *err)
{
    Answer answer;
    const char *sql = pg_format(pg, "SELECT stream_id, source_position FROM %s ORDER BY 1",
                                pg_qualified(pg, space, "sluice_cdc_state"));

    if (!session_query(&pg->session, sql, PG_NO_ARGS, &answer, err))
        return WRAP(err, "reading sluice_cdc_state");
    SluiceRow *rows = arena_alloc(arena, answer.count + 1, sizeof *rows);
    for (size_t i = 0; i < answer.count; i++)
        rows[i] = (SluiceRow){arena_strdup(arena, answer_at(&answer, i, 0)),
                              arena_strdup(arena, answer_at(&answer, i, 1))};
    out->sluice_rows = rows;
    out->sluice_row_count = answer.count;
    return true;
}

bool pg_survey(Target *target, Arena *arena, Survey *out, Error *err)
{
    Postgres *pg = pg_enter(target);
    Answer tables;

    *out = (Survey){0};
    if (!pg_is_seeding(pg, &out->seeding, err) ||
        !session_query(&pg->session, list_tables, PG_ARGS(pg->url.schema, pg->home), &tables, err))
        return false;
    const char **names = arena_alloc(arena, tables.count + 1, sizeof *names);
    out->tables.items = names;
    for (size_t i = 0; i < tables.count; i++) {
        const char *space = answer_at(&tables, i, 0), *name = answer_at(&tables, i, 1);

        if (text_equal(name, "sluice_cdc_state") && out->sluice_row_count == 0 &&
            !read_sluice_rows(pg, space, arena, out, err))
            return false;
        if (!portable_is_bookkeeping(name))
            names[out->tables.count++] = arena_strdup(
                arena, text_equal(space, pg->home) ? name : pg_format(pg, "%s.%s", space, name));
    }
    return true;
}
