/* The tables tailrace_cursor and tailrace_schema, of one row each. */
#include <inttypes.h>

#include "replay/target/common/described.h"
#include "replay/target/common/refusals.h"
#include "replay/target/postgres/driver.h"

static const char *cursor_table(Postgres *pg)
{
    return pg_qualified(pg, pg->home, "tailrace_cursor");
}

static const char *definition_table(Postgres *pg)
{
    return pg_qualified(pg, pg->home, "tailrace_schema");
}

bool pg_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err)
{
    Postgres *pg = pg_enter(target);
    bool exists;
    Answer row;

    *out = described_cursor((Names){0});
    if (!pg_relation_exists(pg, cursor_table(pg), &exists, err))
        return false;
    if (!exists)
        return true;
    const char *schema =
        with_schema ? pg_format(pg, "(SELECT definition FROM %s)", definition_table(pg)) : "NULL";
    const char *sql =
        pg_format(pg, "SELECT " CURSOR_COLUMNS ", %s FROM %s", schema, cursor_table(pg));
    if (!session_query_often(&pg->session, sql, PG_NO_ARGS, &row, err))
        return WRAP(err, "reading the cursor");
    *out = described_cursor(answer_copy_cells(&row, arena));
    return true;
}

bool pg_is_promoted(Postgres *pg, bool *out, Error *err)
{
    Answer row = {0};
    bool exists;
    bool ok = pg_relation_exists(pg, cursor_table(pg), &exists, err) &&
              (!exists || session_query(&pg->session,
                                        pg_format(pg, "SELECT promoted FROM %s", cursor_table(pg)),
                                        PG_NO_ARGS, &row, err));

    *out = answer_is_true(&row, 0, 0);
    return ok;
}

/* Leaves a row of generation 0, so that the first write is a compare-and-set like any other. */
static bool create_tables(Postgres *pg, Error *err)
{
    static const char one_row[] = "id integer PRIMARY KEY DEFAULT 1 CHECK (id = 1)";
    const char *sql = pg_format(
        pg,
        "CREATE TABLE IF NOT EXISTS %s (%s, format_version integer, generation bigint NOT NULL,"
        " promoted boolean, link_id text, position text, state text, updated_at timestamptz);"
        "CREATE TABLE IF NOT EXISTS %s (%s, definition text);"
        "INSERT INTO %s (generation) VALUES (0) ON CONFLICT DO NOTHING;"
        "INSERT INTO %s DEFAULT VALUES ON CONFLICT DO NOTHING",
        cursor_table(pg), one_row, definition_table(pg), one_row, cursor_table(pg),
        definition_table(pg));

    return session_script(&pg->session, sql, err);
}

static bool compare_and_set(Postgres *pg, const CursorRow *row, bool *moved, Error *err)
{
    Answer answer;
    const char *sql = pg_format(
        pg,
        "WITH moved AS (UPDATE %s SET format_version = $1, generation = $2, promoted = $3,"
        " link_id = $4, position = $5, state = $6, updated_at = clock_timestamp()"
        " WHERE generation = $2::bigint - 1 RETURNING id),"
        " stored AS (UPDATE %s SET definition = $7::text"
        " WHERE $7::text IS NOT NULL AND id IN (SELECT id FROM moved)) SELECT FROM moved",
        cursor_table(pg), definition_table(pg));

    if (!session_query_often(&pg->session, sql,
                             PG_ARGS(pg_format(pg, "%d", row->format_version),
                                     pg_format(pg, "%" PRId64, row->generation),
                                     row->promoted ? "t" : "f", row->link_id, row->position,
                                     row->state, row->schema),
                             &answer, err))
        return false;
    *moved = answer.count == 1;
    return true;
}

bool pg_write_cursor(Target *target, const CursorRow *row, Error *err)
{
    Postgres *pg = pg_enter(target);
    bool moved = false;
    bool ran =
        (row->generation != 1 || create_tables(pg, err)) && compare_and_set(pg, row, &moved, err);

    /* Someone else dropped the tables, or was creating them at the same moment. */
    if (!ran && !session_failed_with(&pg->session, SQLSTATE_UNDEFINED_TABLE) &&
        !session_failed_with(&pg->session, SQLSTATE_UNIQUE_VIOLATION))
        return WRAP(err, "writing the cursor");
    return moved || refuse_moved_cursor(err);
}
