/* The first seed of a prepared target. The operator's tables are loaded themselves, so all that
 * hangs on them stays as it was made. They spend the load in the staging schema, where no reader
 * looks for them. */
#include "replay/target/common/refusals.h"
#include "replay/target/postgres/finish.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/seed/seed.h"

/* Of table $1: what to drop for the load, and how to make it again. An index is quicker to build
 * afterwards, but stays if anything leans on it or its SQL would not bring back all of it. A check
 * that is NOT VALID must make way, since the source's rows may break it. */
static const char list_dropped[] =
    "SELECT CASE WHEN k.oid IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)"
    "  ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', $1::text, conname) END,"
    " CASE WHEN k.oid IS NULL THEN pg_get_indexdef(indexrelid) ELSE format("
    "  'ALTER TABLE %s ADD CONSTRAINT %I %s', $1::text, conname, pg_get_constraintdef(k.oid)) END"
    " FROM pg_index JOIN pg_class c ON c.oid = indexrelid LEFT JOIN pg_constraint k"
    "  ON conrelid = indrelid AND conindid = indexrelid AND contype IN ('p', 'u', 'x')"
    " WHERE indrelid = $1::text::regclass AND relkind = 'i' AND indisvalid AND NOT relispartition"
    " AND NOT indisclustered AND NOT indisreplident AND reltablespace = 0"
    " AND (k.oid IS NULL OR reloptions IS NULL)"
    " AND NOT EXISTS (SELECT FROM pg_description WHERE objoid IN (indexrelid, k.oid))"
    " AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indexrelid AND attstattarget >= 0)"
    " AND NOT EXISTS (SELECT FROM pg_depend WHERE deptype = 'n' AND refobjid = indexrelid"
    "  AND refclassid = 'pg_class'::regclass)"
    " AND NOT EXISTS (SELECT FROM pg_depend WHERE deptype = 'n' AND refobjid = k.oid"
    "  AND refclassid = 'pg_constraint'::regclass)"
    " UNION ALL SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', $1::text, conname),"
    " format('ALTER TABLE %s ADD CONSTRAINT %I %s', $1::text, conname, pg_get_constraintdef(oid))"
    " || coalesce(format('; COMMENT ON CONSTRAINT %I ON %s IS ', conname, $1::text)"
    "  || quote_literal(obj_description(oid, 'pg_constraint')), '')"
    " FROM pg_constraint WHERE conrelid = $1::text::regclass AND contype = 'c' AND NOT convalidated"
    " AND coninhcount = 0 AND NOT (SELECT relhassubclass FROM pg_class WHERE oid = conrelid)";

/* The views and parents through which a staged table could be read, with their schemas. %s is the
 * journal. A materialized view shows nothing new until it is refreshed. */
#define LIST_READERS                                                                          \
    "WITH RECURSIVE reads (reader, source) AS (SELECT ev_class, refobjid FROM pg_depend"      \
    "  JOIN pg_rewrite r ON r.oid = objid JOIN pg_class v ON v.oid = ev_class"                \
    "  WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass"          \
    "  AND relkind = 'v' UNION SELECT inhparent, inhrelid FROM pg_inherits),"                 \
    " found (id) AS (SELECT to_regclass(name)::oid FROM %s WHERE kind = '" ENTRY_PREPARED "'" \
    "  UNION SELECT reader FROM found JOIN reads ON source = id)"                             \
    " SELECT nspname, relname FROM found JOIN pg_class c ON c.oid = id"                       \
    " JOIN pg_namespace n ON n.oid = relnamespace WHERE NOT starts_with(nspname, "            \
    "'" PG_STAGING_PREFIX "')"

bool pg_prepared_stage(Seed *seed, const Table *table, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Postgres *pg = ddl->pg;
    const char *staged = pg_seed_select(seed, table), *space = pg_space(pg, table->schema);
    const char *live = pg_qualified(pg, space, table->name);
    Binding binding = {.table = table};
    Answer rows, dropped;

    pg_relations_forget(pg);
    if (!pg_take_locks(pg, (TableLocks){.rebuilt = PG_ARGS(live)}, err) ||
        !pg_bind_as(pg, live, &binding, err) || !pg_mute(pg, &binding, 1, err))
        return false;
    /* Several connections will load it, so its triggers stay off beyond this transaction. */
    for (size_t i = 0; i < pg->muted.count; i++)
        if (!pg_journal_add(seed, ENTRY_UNMUTE, staged, pg->muted.statements[i], err))
            return false;
    pg_muted_free(&pg->muted);
    /* It was empty a moment ago, but only now can nobody else write to it. */
    if (!session_query(&pg->session, pg_format(pg, "SELECT FROM ONLY %s LIMIT 1", live), PG_NO_ARGS,
                       &rows, err))
        return false;
    if (rows.count > 0)
        return FAIL(err, ERROR_REFUSED, "stop what writes to it, and empty it",
                    "rows were written to it just now");
    if ((!seed->in_place &&
         !ddl_run(ddl, err, "ALTER TABLE %s SET SCHEMA %s", live, pg_name(pg, ddl->table_space))) ||
        !pg_journal_add(seed, ENTRY_PREPARED, staged, pg_name(pg, space), err) ||
        !session_query_often(&pg->session, list_dropped, PG_ARGS(staged), &dropped, err))
        return false;
    for (size_t row = 0; row < dropped.count; row++)
        if (!ddl_run(ddl, err, "%s", answer_at(&dropped, row, 0)) ||
            !pg_journal_add(seed, ENTRY_INDEX, staged, answer_at(&dropped, row, 1), err))
            return false;
    return true;
}

bool pg_prepared_hide_readers(Seed *seed, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Postgres *pg = ddl->pg;
    Answer readers;

    if (seed->in_place || !seed->plan->kept || seed->plan->replaces)
        return true;
    if (!session_query(&pg->session, pg_format(pg, LIST_READERS, seed->journal), PG_NO_ARGS,
                       &readers, err))
        return false;
    for (size_t row = 0; row < readers.count; row++) {
        const char *space = answer_at(&readers, row, 0), *name = answer_at(&readers, row, 1);
        const char *staging = pg_staging_schema(seed, space);
        bool moved;

        if (!pg_seed_make_staging(seed, space, err) ||
            !ddl_try(ddl,
                     pg_format(pg, "ALTER TABLE %s SET SCHEMA %s", pg_qualified(pg, space, name),
                               pg_name(pg, staging)),
                     &moved, err))
            return false;
        if (!moved)
            ddl_warn(ddl, name, "shows the rows as they are loaded", err->message);
        else if (!pg_journal_add(seed, ENTRY_ABOVE, pg_qualified(pg, staging, name),
                                 pg_name(pg, space), err))
            return false;
    }
    return true;
}

bool pg_prepared_return(Seed *seed, Error *err)
{
    return pg_journal_move_out(seed, ENTRY_PREPARED, err) &&
           pg_journal_move_out(seed, ENTRY_ABOVE, err) &&
           pg_journal_run(seed, ENTRY_UNMUTE, NULL, err);
}

static bool empty_and_index(Seed *seed, const char *staged, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Answer indexed;
    bool emptied;

    /* TRUNCATE refuses a table that a foreign key refers to. */
    if (!pg_seed_open_step(seed, err) ||
        !ddl_try(ddl, pg_format(ddl->pg, "TRUNCATE ONLY %s", staged), &emptied, err) ||
        (!emptied && !ddl_run(ddl, err, "DELETE FROM ONLY %s", staged)) ||
        !pg_journal_read(seed, ENTRY_INDEXED, staged, &indexed, err))
        return false;
    return (indexed.count > 0 || (pg_journal_run(seed, ENTRY_INDEX, staged, err) &&
                                  pg_journal_add(seed, ENTRY_INDEXED, staged, "", err))) &&
           pg_seed_commit_step(seed, err);
}

bool pg_prepared_undo(Seed *seed, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Answer tables;

    if (!pg_journal_read(seed, ENTRY_PREPARED, NULL, &tables, err))
        return false;
    if (tables.count == 0)
        return true;
    for (size_t row = 0; row < tables.count; row++)
        if (!empty_and_index(seed, answer_at(&tables, row, ENTRY_NAME), err))
            return false;
    return pg_seed_open_step(seed, err) && pg_prepared_return(seed, err) &&
           pg_held_put_back(ddl, err) &&
           ddl_run(ddl, err,
                   "DELETE FROM %s WHERE kind IN ('" ENTRY_PREPARED "', '" ENTRY_ABOVE
                   "', '" ENTRY_UNMUTE "')",
                   seed->journal) &&
           pg_seed_commit_step(seed, err);
}
