#include "replay/target/postgres/schema/dependents.h"

#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/schema/types.h"

enum { AT_KIND, AT_TABLE, AT_NAME, AT_DROP, AT_CREATE, AT_SWITCH, AT_COMMENT };

/* What a partition has from its parent comes back with the parent's, which is listed first. Foreign
 * keys come last, since they need the keys that they point at. */
static const char list_dependents[] =
    "WITH RECURSIVE named (id) AS (SELECT to_regclass(name)::oid FROM unnest($1::text[]) name),"
    " above (id) AS (SELECT id FROM named"
    "  UNION SELECT inhparent FROM above JOIN pg_inherits ON inhrelid = id),"
    " found (kind, id, name, drop_sql, create_sql, switch_sql, remark, rank) AS ("
    "  SELECT 'index', indrelid, relname, NULL, regexp_replace(pg_get_indexdef(indexrelid),"
    "   ' ON ONLY ', ' ON '), NULL, obj_description(indexrelid, 'pg_class'), 0"
    "   FROM above JOIN pg_index ON indrelid = id JOIN pg_class c ON c.oid = indexrelid"
    "   WHERE NOT relispartition AND NOT EXISTS (SELECT FROM pg_constraint"
    "   WHERE conindid = indexrelid AND conrelid = id AND contype <> 'f')"
    "  UNION SELECT 'constraint', conrelid, conname, NULL, format('ALTER TABLE %s ADD CONSTRAINT"
    " %I %s', conrelid::regclass, conname, pg_get_constraintdef(k.oid)), NULL,"
    "   obj_description(k.oid, 'pg_constraint'), (contype = 'f')::int"
    "   FROM above JOIN pg_constraint k ON id IN (conrelid, confrelid)"
    "   WHERE contype IN ('c', 'f', 'p', 'u', 'x') AND conparentid = 0 AND coninhcount = 0"
    "  UNION SELECT 'trigger', tgrelid, tgname, format('DROP TRIGGER %I ON %s', tgname,"
    "   tgrelid::regclass), pg_get_triggerdef(t.oid), format('ALTER TABLE %s %s TRIGGER %I',"
    "   tgrelid::regclass, CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS'"
    "   WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE' END, tgname),"
    "   obj_description(t.oid, 'pg_trigger'), 0"
    "   FROM named JOIN pg_trigger t ON tgrelid = id WHERE NOT tgisinternal"
    "   AND (tgqual IS NOT NULL OR tgattr <> ''::int2vector) AND NOT EXISTS (SELECT FROM pg_depend"
    "   WHERE classid = 'pg_trigger'::regclass AND objid = t.oid AND deptype = 'P')"
    "  UNION SELECT 'policy', polrelid, polname, format('DROP POLICY %I ON %s', polname,"
    "   polrelid::regclass), format('CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', polname,"
    "   polrelid::regclass, CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,"
    "   CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'"
    "   WHEN 'd' THEN 'DELETE' ELSE 'ALL' END, (SELECT string_agg(CASE role WHEN 0 THEN 'PUBLIC'"
    "   ELSE role::regrole::text END, ', ') FROM unnest(polroles) role),"
    "   'USING (' || pg_get_expr(polqual, polrelid) || ')',"
    "   'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'), NULL,"
    "   obj_description(p.oid, 'pg_policy'), 0 FROM pg_policy p WHERE polrelid IN (TABLE named)"
    "   OR p.oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_policy'::regclass"
    "   AND refclassid = 'pg_class'::regclass AND refobjid IN (TABLE named)))"
    " SELECT kind, relname, name, drop_sql, create_sql, switch_sql, 'COMMENT ON ' || CASE kind"
    "  WHEN 'index' THEN format('INDEX %s.%I', relnamespace::regnamespace, name)"
    "  ELSE format('%s %I ON %s', kind, name, id::regclass) END || ' IS ' || quote_literal(remark)"
    " FROM found JOIN pg_class c ON c.oid = id ORDER BY rank, relispartition, id, name";

bool pg_dependents_note(Ddl *ddl, Names quoted_tables, Dependents *out, Error *err)
{
    Buffer list = {0};

    *out = (Dependents){0};
    if (quoted_tables.count == 0)
        return true;
    pg_array_literal(quoted_tables, &list);
    out->tables = pg_keep(ddl->pg, &list);
    return session_query(&ddl->pg->session, list_dependents, PG_ARGS(out->tables), &out->found,
                         err);
}

bool pg_dependents_make_way(Ddl *ddl, const Dependents *noted, Error *err)
{
    for (size_t row = 0; row < noted->found.count; row++)
        if (*answer_at(&noted->found, row, AT_DROP) &&
            !ddl_run(ddl, err, "%s", answer_at(&noted->found, row, AT_DROP)))
            return false;
    return true;
}

static const char *describe(Ddl *ddl, const Answer *found, size_t row)
{
    return pg_format(ddl->pg, "table %s: %s %s", answer_at(found, row, AT_TABLE),
                     answer_at(found, row, AT_KIND), answer_at(found, row, AT_NAME));
}

static bool restore(Ddl *ddl, const Answer *found, size_t row, bool is_last_try, Error *err)
{
    const Session *session = &ddl->pg->session;
    bool done = true;

    for (size_t at = AT_CREATE; done && at <= AT_COMMENT; at++)
        if (*answer_at(found, row, at) &&
            !ddl_try(ddl, pg_types_renew(ddl, answer_at(found, row, at)), &done, err))
            return false;
    /* One whose table or column has gone was dropped at the source too. */
    if (!done && is_last_try && !session_failed_with(session, SQLSTATE_UNDEFINED_TABLE))
        ddl_warn(
            ddl, describe(ddl, found, row), "does not fit the change, and is dropped",
            pg_format(ddl->pg, "%s; it was: %s", err->message, answer_at(found, row, AT_CREATE)));
    return true;
}

bool pg_dependents_restore(Ddl *ddl, const Dependents *noted, bool is_last_try, Error *err)
{
    const Answer *before = &noted->found;
    Map present = {0};
    Answer now;

    if (before->count == 0)
        return true;
    bool ok = session_query(&ddl->pg->session, list_dependents, PG_ARGS(noted->tables), &now, err);
    for (size_t row = 0; ok && row < now.count; row++)
        map_put(&present, slice_of(describe(ddl, &now, row)), ddl);
    for (size_t row = 0; ok && row < before->count; row++)
        if (!map_get(&present, slice_of(describe(ddl, before, row))) &&
            !ddl_was_dropped(ddl, answer_at(before, row, AT_TABLE), answer_at(before, row, AT_KIND),
                             answer_at(before, row, AT_NAME)))
            ok = restore(ddl, before, row, is_last_try, err);
    map_free(&present);
    return ok;
}
