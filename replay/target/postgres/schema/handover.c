/* In PostgreSQL a view, an index and a grant belong to a table, whatever it is called. When another
 * table takes its name, the operator's are made again on that one. */
#include "base/text.h"
#include "replay/names.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/views.h"

enum { AT_KIND, AT_NAME, AT_SQL };

/* Row security goes along, or a grant would show the new table's rows to those who could not see
 * the old one's. */
static const char list_own[] =
    "SELECT 'index', relname, pg_get_indexdef(indexrelid) FROM pg_index"
    "  JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = to_regclass($1) AND indisvalid"
    "  AND relkind = 'i' AND NOT relispartition"
    "  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)"
    " UNION ALL SELECT 'row security', '', format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY',"
    "  $1::text) FROM pg_class WHERE oid = to_regclass($1) AND relrowsecurity"
    " UNION ALL SELECT 'policy', policyname, format("
    "  'CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', policyname, $1::text, permissive, cmd,"
    "  (SELECT string_agg(quote_ident(r), ', ') FROM unnest(roles) r), 'USING (' || qual || ')',"
    "  'WITH CHECK (' || with_check || ')') FROM pg_class c"
    "  JOIN pg_namespace n ON n.oid = relnamespace"
    "  JOIN pg_policies ON schemaname = nspname AND tablename = relname WHERE c.oid = "
    "to_regclass($1)";

static bool set_aside(Ddl *ddl, const Table *table, Arena *arena, Names *aside, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *quoted = ddl_table(ddl, table);
    Answer views, own;

    if (!pg_take_locks(pg, (TableLocks){.rebuilt = {&quoted, 1}}, err) ||
        !session_query(&pg->session, list_own, PG_ARGS(quoted), &own, err) ||
        !pg_views_set_aside(ddl, (Names){&quoted, 1}, &views, err))
        return false;
    *aside = names_append(*aside, (Names){views.values, views.count * views.width}, arena);
    for (size_t row = 0; row < own.count; row++) {
        const char *kind = answer_at(&own, row, AT_KIND), *name = answer_at(&own, row, AT_NAME);

        if (pg_table_defines(ddl, table, kind, name))
            continue;
        /* No two indexes of a schema can have one name. */
        if (text_equal(kind, "index") &&
            !ddl_run(ddl, err, "DROP INDEX %s", ddl_relation(ddl, table->schema, name)))
            return false;
        *aside =
            names_append(*aside,
                         PG_ARGS("", pg_format(pg, "table %s: your %s %s", table->name, kind, name),
                                 "", answer_at(&own, row, AT_SQL)),
                         arena);
    }
    return true;
}

bool pg_set_aside(Target *target, const Schema *schema, const Table *table, Arena *arena,
                  Names *aside, Error *err)
{
    Ddl ddl = {.pg = pg_enter(target)};
    bool ok = pg_ready_for_ddl(ddl.pg, err) && ddl_begin(&ddl, schema, err) &&
              set_aside(&ddl, table, arena, aside, err);

    ddl_free(&ddl);
    return ok && session_script(&ddl.pg->session, "SET CONSTRAINTS ALL DEFERRED", err);
}

bool pg_put_back(Target *target, const Schema *schema, Names aside, Error *err)
{
    const Answer rows = {aside.items, aside.count / VIEWS_ASIDE_WIDTH, VIEWS_ASIDE_WIDTH};
    Ddl ddl = {.pg = pg_enter(target)};
    bool ok = pg_ready_for_ddl(ddl.pg, err) && ddl_begin(&ddl, schema, err) &&
              pg_views_create(&ddl, schema, schema, &rows, err);

    pg_relations_forget(ddl.pg);
    ddl_free(&ddl);
    return ok && session_script(&ddl.pg->session, "SET CONSTRAINTS ALL DEFERRED", err);
}
