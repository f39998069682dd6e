#include "replay/target/postgres/schema/views.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/views.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/schema/types.h"

enum { AT_SPACE, AT_NAME, AT_KIND, AT_SQL };

#define FIRST_VERSION_WITH_INVOKER 150000

static const char list_dependents[] =
    "WITH RECURSIVE found (id) AS (SELECT to_regclass(name)::oid FROM unnest($1::text[]) name"
    "  UNION SELECT ev_class FROM found JOIN pg_depend ON refclassid = 'pg_class'::regclass"
    "  AND refobjid = id AND classid = 'pg_rewrite'::regclass JOIN pg_rewrite r ON r.oid = objid"
    "  AND ev_type = '1'),"
    " named AS (SELECT c.*, nspname, format('%I.%I', nspname, relname) AS quoted, CASE relkind"
    "  WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' END AS kind"
    "  FROM found JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace)"
    " SELECT nspname, relname, kind, format('CREATE %s %s %s AS %s', kind, quoted,"
    "  'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid))"
    "  FROM named WHERE kind IS NOT NULL"
    " UNION ALL SELECT '', '', '', format('ALTER TABLE %s OWNER TO %s', quoted, relowner::regrole)"
    "  FROM named WHERE pg_get_userbyid(relowner) <> current_user"
    " UNION ALL SELECT '', '', '', format('GRANT %s ON %s TO %s %s', privilege_type, quoted,"
    "  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,"
    "  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)"
    "  FROM named, aclexplode(relacl) WHERE grantee <> relowner"
    " UNION ALL SELECT '', '', '', format('GRANT %s (%I) ON %s TO %s %s', privilege_type, attname,"
    "  quoted, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,"
    "  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)"
    "  FROM named JOIN pg_attribute ON attrelid = oid, aclexplode(attacl)"
    " UNION ALL SELECT '', '', '', format('ALTER %s %s SET (%s)', kind, quoted,"
    "  array_to_string(reloptions, ', ')) FROM named WHERE kind IS NOT NULL AND reloptions <> '{}'"
    " UNION ALL SELECT '', '', '', pg_get_triggerdef(t.oid)"
    "  FROM named v JOIN pg_trigger t ON tgrelid = v.oid WHERE relkind = 'v'"
    " UNION ALL SELECT '', '', '', pg_get_ruledef(r.oid) FROM named v"
    "  JOIN pg_rewrite r ON ev_class = v.oid WHERE relkind = 'v' AND ev_type <> '1'"
    " UNION ALL SELECT '', '', '', format('COMMENT ON COLUMN %s.%I IS %L', quoted, attname, remark)"
    "  FROM named JOIN pg_attribute ON attrelid = oid, col_description(oid, attnum) remark"
    "  WHERE kind IS NOT NULL AND remark IS NOT NULL"
    " UNION ALL SELECT '', '', '', pg_get_indexdef(indexrelid)"
    "  FROM named JOIN pg_index ON indrelid = oid WHERE relkind = 'm'"
    " UNION ALL SELECT '', '', '', format('COMMENT ON %s %s IS %L', kind, quoted, remark)"
    "  FROM named, obj_description(oid, 'pg_class') remark"
    "  WHERE kind IS NOT NULL AND remark IS NOT NULL";

/* Of the views $1, those that read a table with row security, and do not say with whose rights. */
static const char list_exposing[] =
    "SELECT v.oid::regclass, relname, obj_description(v.oid, 'pg_class')"
    " FROM unnest($1::text[]) name JOIN pg_class v ON v.oid = to_regclass(name) WHERE relkind = 'v'"
    " AND coalesce(reloptions::text, '') !~ 'security_invoker' AND EXISTS (SELECT FROM pg_rewrite r"
    "  JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid"
    "  AND refclassid = 'pg_class'::regclass JOIN pg_class t ON t.oid = refobjid"
    "  WHERE ev_class = v.oid AND t.relrowsecurity)";

static const char *listed_name(Postgres *pg, const Answer *views, size_t row)
{
    return pg_qualified(pg, answer_at(views, row, AT_SPACE), answer_at(views, row, AT_NAME));
}

bool pg_views_set_aside(Ddl *ddl, Names quoted_relations, Answer *aside, Error *err)
{
    Postgres *pg = ddl->pg;
    Buffer list = {0};

    *aside = (Answer){0};
    if (quoted_relations.count == 0)
        return true;
    pg_array_literal(quoted_relations, &list);
    if (!session_query(&pg->session, list_dependents, PG_ARGS(pg_keep(pg, &list)), aside, err))
        return false;
    for (size_t row = 0; row < aside->count; row++)
        if (*answer_at(aside, row, AT_KIND) &&
            !ddl_run(ddl, err, "DROP %s IF EXISTS %s CASCADE", answer_at(aside, row, AT_KIND),
                     listed_name(pg, aside, row)))
            return WRAP(err, "view %s", answer_at(aside, row, AT_NAME));
    return true;
}

const View *pg_view_named(const Ddl *ddl, const Schema *schema, const char *quoted_name)
{
    for (size_t i = 0; schema && i < schema->view_count; i++) {
        const View *view = &schema->views[i];

        if ((strstr(quoted_name, view->name) || strchr(view->name, '"')) &&
            text_equal(ddl_relation(ddl, view->schema, view->name), quoted_name))
            return view;
    }
    return NULL;
}

static bool list_missing(Ddl *ddl, const Schema *to, ViewDrafts *list, Error *err)
{
    for (size_t i = 0; i < to->view_count; i++) {
        const View *view = &to->views[i];
        const char *quoted = ddl_relation(ddl, view->schema, view->name);
        ViewDraft draft = {.name = view->name};
        bool exists;

        if (!pg_relation_exists(ddl->pg, quoted, &exists, err))
            return false;
        /* A trial's tables may be temporary, which a materialized view cannot read. */
        if (to->dialect == DIALECT_POSTGRES)
            draft.sql = pg_format(ddl->pg, "CREATE %sVIEW %s AS %s",
                                  view->materialized && !ddl->visit ? "MATERIALIZED " : "", quoted,
                                  view->definition);
        else
            draft.obstacle = "only PostgreSQL's own views are carried over";
        if (!exists)
            ARRAY_PUSH(list->items, list->count, draft);
    }
    return true;
}

static bool create_view(void *ddl, const ViewDraft *view, bool *made, Error *err)
{
    return ddl_try(ddl, view->sql, made, err);
}

static bool create_all(Ddl *ddl, ViewDrafts views, Error *err)
{
    if (!views_make(views, create_view, ddl, &ddl->memory, err))
        return false;
    for (size_t i = 0; i < views.count; i++)
        if (!views.items[i].made)
            ddl_warn(ddl, pg_format(ddl->pg, "view %s", views.items[i].name), "is left out",
                     views.items[i].obstacle);
    return true;
}

/* A view reads with its owner's rights, and so past row security, unless it has security_invoker. A
 * chain does not record that, and the safe guess is that it had. */
static bool secure(Ddl *ddl, Names quoted_views, Error *err)
{
    Postgres *pg = ddl->pg;
    bool has_invoker = PQserverVersion(pg->session.conn) >= FIRST_VERSION_WITH_INVOKER;
    Buffer list = {0};
    Answer exposing;

    if (quoted_views.count == 0)
        return true;
    pg_array_literal(quoted_views, &list);
    if (!session_query(&pg->session, list_exposing, PG_ARGS(pg_keep(pg, &list)), &exposing, err))
        return false;
    for (size_t row = 0; row < exposing.count; row++) {
        const char *view = answer_at(&exposing, row, 0), *comment = answer_at(&exposing, row, 2);
        const char *what = pg_format(pg, "view %s", answer_at(&exposing, row, 1));
        const char *note = pg_format(pg, "%s%s" VIEW_INVOKER_NOTE, comment, *comment ? " " : "");

        if (!has_invoker) {
            ddl_warn(ddl, what, "reads past row security",
                     "security_invoker needs PostgreSQL 15, so grant it to nobody who must not");
            continue;
        }
        ddl_warn(ddl, what, "gets security_invoker",
                 "it reads a table with row security, and a chain does not say with whose rights");
        if (!ddl_run(ddl, err, "ALTER VIEW %s SET (security_invoker = true)", view) ||
            !ddl_run(ddl, err, "COMMENT ON VIEW %s IS %s", view, pg_literal(pg, note)))
            return false;
    }
    return true;
}

/* Whether a view that the operator made, and that the chain has not changed, stays as it is. */
static bool is_operators(const Schema *from, const Schema *to, const View *view,
                         const ViewDrafts *made, const Answer *aside)
{
    bool was_aside = false, is_made = false;

    for (size_t i = 0; i < made->count; i++)
        is_made |= text_equal(made->items[i].name, view->name);
    for (size_t row = 0; aside && row < aside->count; row++)
        was_aside |= text_equal(answer_at(aside, row, AT_NAME), view->name);
    return to->prepared && (!is_made || (was_aside && views_contain(from, view)));
}

bool pg_views_create(Ddl *ddl, const Schema *from, const Schema *to, const Answer *aside,
                     Error *err)
{
    ViewDrafts list = {0};
    size_t aside_count = aside ? aside->count : 0;
    bool ok = list_missing(ddl, to, &list, err), done;

    for (size_t row = 0; row < aside_count; row++) {
        const char *quoted = listed_name(ddl->pg, aside, row);

        if (*answer_at(aside, row, AT_KIND) && !pg_view_named(ddl, from, quoted) &&
            !pg_view_named(ddl, to, quoted))
            ARRAY_PUSH(list.items, list.count,
                       (ViewDraft){.name = answer_at(aside, row, AT_NAME),
                                   .sql = pg_types_renew(ddl, answer_at(aside, row, AT_SQL))});
    }
    ok = ok && create_all(ddl, list, err);
    for (size_t row = 0; ok && row < aside_count; row++) {
        const char *what = answer_at(aside, row, AT_NAME), *sql = answer_at(aside, row, AT_SQL);

        if (*answer_at(aside, row, AT_KIND))
            continue;
        ok = ddl_try(ddl, sql, &done, err);
        if (ok && !done && *what)
            ddl_warn(ddl, what, "does not fit the new table, and is dropped",
                     pg_format(ddl->pg, "%s; it was: %s", err->message, sql));
    }

    const char **ours = arena_alloc(&ddl->pg->session.scratch, to->view_count, sizeof *ours);
    size_t count = 0;
    for (const View *view = to->views; view < to->views + to->view_count; view++)
        if (!is_operators(from, to, view, &list, aside))
            ours[count++] = ddl_relation(ddl, view->schema, view->name);
    ok = ok && secure(ddl, (Names){ours, count}, err);
    free(list.items);
    return ok;
}

bool pg_views_refresh(Ddl *ddl, const Schema *schema, Error *err)
{
    Postgres *pg = ddl->pg;
    Answer views;

    /* They were made in an order that works, which their numbers keep. */
    if (!session_query(&pg->session,
                       "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n"
                       " ON n.oid = relnamespace WHERE relkind = 'm' ORDER BY c.oid",
                       PG_NO_ARGS, &views, err))
        return false;
    for (size_t row = 0; row < views.count; row++) {
        const char *quoted = listed_name(pg, &views, row);
        bool done = true;

        if (pg_view_named(ddl, schema, quoted) &&
            !ddl_try(ddl, pg_format(pg, "REFRESH MATERIALIZED VIEW %s", quoted), &done, err))
            return false;
        if (!done)
            ddl_warn(ddl, pg_format(pg, "view %s", quoted), "is out of date", err->message);
    }
    return true;
}
