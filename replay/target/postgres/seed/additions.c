/* A reseed replaces a table with a new one, made from the chain. What the old one has beyond the
 * chain's definitions is the operator's, and is made again. Views and grants on whole tables are
 * carried over by schema/views.h. One that no longer fits the table is a warning. */
#include "base/text.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/postgres/seed/seed.h"

enum { AT_SPACE, AT_TABLE, AT_KIND, AT_NAME, AT_SQL };

/* The indexes and constraints that $1 has and $2 lacks, as SQL for $2. Not the primary key, since
 * replay finds rows by the chain's. */
static const char list_keys[] =
    "SELECT '', '', 'index', relname, replace(pg_get_indexdef(indexrelid),"
    "  format(' ON %s USING ', (pg_identify_object('pg_class'::regclass, indrelid, 0)).identity),"
    "  format(' ON %s USING ', $2::text)) FROM pg_index JOIN pg_class c ON c.oid = indexrelid"
    " WHERE indrelid = to_regclass($1) AND indisvalid AND relkind = 'i' AND NOT EXISTS (SELECT FROM"
    "  pg_constraint WHERE conrelid = indrelid AND conindid = indexrelid AND contype <> 'f')"
    " AND NOT EXISTS (SELECT FROM pg_class WHERE relname = c.relname"
    "  AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass($2)))"
    " UNION ALL SELECT '', '', 'constraint', conname, format('ALTER TABLE %s ADD CONSTRAINT %I %s',"
    "  $2::text, conname, pg_get_constraintdef(oid)) FROM pg_constraint k"
    " WHERE conrelid = to_regclass($1) AND contype IN ('u', 'x', 'c') AND conislocal AND NOT EXISTS"
    "  (SELECT FROM pg_constraint WHERE conrelid = to_regclass($2) AND conname = k.conname)";

/* Of the relations in $1, and the views over them. Each row's SQL names things as they will be
 * named again after the swap. */
static const char list_additions[] =
    "WITH RECURSIVE found (id) AS (SELECT to_regclass(name)::oid FROM unnest($1::text[]) name"
    "  UNION SELECT ev_class FROM found JOIN pg_depend ON refclassid = 'pg_class'::regclass"
    "  AND refobjid = id AND classid = 'pg_rewrite'::regclass JOIN pg_rewrite r ON r.oid = objid"
    "  AND ev_type = '1'),"
    " t AS (SELECT c.*, nspname, format('%I.%I', nspname, relname) AS quoted FROM found"
    "  JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace),"
    " switches (id, what, name, mode, definition) AS ("
    "  SELECT tgrelid, 'trigger', tgname, tgenabled, pg_get_triggerdef(oid) FROM pg_trigger"
    "  WHERE NOT tgisinternal AND tgrelid IN (SELECT oid FROM t)"
    "  UNION ALL SELECT ev_class, 'rule', rulename, ev_enabled, pg_get_ruledef(oid) FROM pg_rewrite"
    "  WHERE ev_type <> '1' AND ev_class IN (SELECT oid FROM t)),"
    " keys AS (SELECT k.*, nspname, relname, format('%I.%I', nspname, relname) AS quoted"
    "  FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid"
    "  JOIN pg_namespace n ON n.oid = relnamespace WHERE contype = 'f' AND conparentid = 0"
    "  AND (conrelid IN (SELECT oid FROM t) OR confrelid IN (SELECT oid FROM t)))"
    " SELECT nspname, relname, what, name, definition FROM t JOIN switches ON id = t.oid"
    " UNION ALL SELECT nspname, relname, what, name, format('ALTER TABLE %s %s %s %I', quoted,"
    "  CASE mode WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END,"
    "  what, name) FROM t JOIN switches ON id = t.oid WHERE mode <> 'O'"
    " UNION ALL SELECT nspname, relname, 'foreign key', conname, format("
    "  'ALTER TABLE %s ADD CONSTRAINT %I %s', quoted, conname, pg_get_constraintdef(oid)) FROM keys"
    " UNION ALL SELECT nspname, relname, 'row security', '', format("
    "  'ALTER TABLE %s ENABLE ROW LEVEL SECURITY', quoted) FROM t WHERE relrowsecurity"
    " UNION ALL SELECT nspname, relname, 'policy', policyname, format("
    "  'CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', policyname, quoted, permissive, cmd,"
    "  (SELECT string_agg(quote_ident(r), ', ') FROM unnest(roles) r), 'USING (' || qual || ')',"
    "  'WITH CHECK (' || with_check || ')')"
    "  FROM t JOIN pg_policies ON schemaname = nspname AND tablename = relname"
    " UNION ALL SELECT nspname, relname, 'grant on column', attname, format("
    "  'GRANT %s (%I) ON %s TO %s %s', privilege_type, attname, quoted,"
    "  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,"
    "  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)"
    "  FROM t JOIN pg_attribute ON attrelid = t.oid AND NOT attisdropped, aclexplode(attacl)"
    " UNION ALL SELECT nspname, t.relname, 'grant on sequence', s.relname, format("
    "  'GRANT %s ON SEQUENCE %I.%I TO %s', privilege_type, nspname, s.relname,"
    "  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)"
    "  FROM t JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = t.oid"
    "  AND classid = refclassid JOIN pg_class s ON s.oid = objid AND s.relkind = 'S',"
    "  aclexplode(s.relacl) WHERE grantee <> s.relowner"
    " UNION ALL SELECT nspname, relname, 'statistics', stxname, pg_get_statisticsobjdef(s.oid)"
    "  FROM t JOIN pg_statistic_ext s ON stxrelid = t.oid"
    " UNION ALL SELECT nspname, relname, 'storage', 'parameters', format('ALTER TABLE %s SET (%s)',"
    "  quoted, array_to_string(reloptions, ', ')) FROM t WHERE relkind = 'r' AND reloptions <> '{}'"
    " UNION ALL SELECT nspname, relname, 'replica', 'identity', format("
    "  'ALTER TABLE %s REPLICA IDENTITY FULL', quoted) FROM t WHERE relreplident = 'f'";

/* The table of schema that the database has under that name, or NULL. */
static const Table *find_table(Postgres *pg, const Schema *schema, const char *space,
                               const char *name)
{
    for (const Table *table = schema->tables; table < schema->tables + schema->table_count; table++)
        if (text_equal(table->name, name) && text_equal(pg_space(pg, table->schema), space))
            return table;
    return NULL;
}

/* Whether the chain gave table (may be NULL) the thing in that row. */
static bool is_from_chain(Ddl *ddl, const Table *table, const Answer *additions, size_t row)
{
    return table && pg_table_defines(ddl, table, answer_at(additions, row, AT_KIND),
                                     answer_at(additions, row, AT_NAME));
}

static bool restore(Ddl *ddl, const char *table, const Answer *additions, size_t row, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *sql = pg_types_renew(ddl, answer_at(additions, row, AT_SQL));
    bool done;

    if (!ddl_try(ddl, sql, &done, err))
        return false;
    /* The operator's rows may refer to some that only the links after the full will bring. */
    if (!done && text_equal(answer_at(additions, row, AT_KIND), "foreign key") &&
        session_failed_with(&pg->session, SQLSTATE_BROKEN_CONSTRAINT)) {
        const char *name = answer_at(additions, row, AT_NAME);

        if (!ddl_try(ddl, pg_format(pg, "%s NOT VALID", sql), &done, err))
            return false;
        if (done)
            return pg_hold(pg, pg_qualified(pg, answer_at(additions, row, AT_SPACE), table), name,
                           pg_format(pg, "VALIDATE CONSTRAINT %s", pg_name(pg, name)), err);
    }
    if (!done)
        ddl_warn(ddl,
                 pg_format(ddl->pg, "table %s: your %s %s", table,
                           answer_at(additions, row, AT_KIND), answer_at(additions, row, AT_NAME)),
                 "does not fit the new table, and goes with the old one",
                 pg_format(ddl->pg, "%s; it was: %s", err->message, sql));
    return true;
}

bool pg_additions_index(Seed *seed, const Table *table, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Postgres *pg = ddl->pg;
    const char *space = pg_space(pg, table->schema);
    Answer keys;

    if (!seed->plan->replaces)
        return true;
    if (!session_query_often(
            &pg->session, list_keys,
            PG_ARGS(pg_qualified(pg, space, table->name), pg_seed_select(seed, table)), &keys, err))
        return false;
    const Table *old = keys.count ? find_table(pg, seed->plan->replaces, space, table->name) : NULL;
    for (size_t row = 0; row < keys.count; row++)
        if (!is_from_chain(ddl, old, &keys, row) && !is_from_chain(ddl, table, &keys, row) &&
            !restore(ddl, table->name, &keys, row, err))
            return false;
    return true;
}

bool pg_additions_read(Seed *seed, Names quoted_relations, Answer *out, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    Buffer list = {0};

    pg_array_literal(quoted_relations, &list);
    return session_query(&pg->session, list_additions, PG_ARGS(pg_keep(pg, &list)), out, err);
}

bool pg_additions_restore(Seed *seed, const Answer *additions, Error *err)
{
    Ddl *ddl = &seed->ddl;

    for (size_t row = 0; row < additions->count; row++) {
        const char *space = answer_at(additions, row, AT_SPACE);
        const char *name = answer_at(additions, row, AT_TABLE);
        const Table *old = find_table(ddl->pg, seed->plan->replaces, space, name);
        const Table *new = find_table(ddl->pg, seed->plan->schema, space, name);

        /* A table that the source has dropped takes everything on it along. */
        if ((old && !new) || is_from_chain(ddl, old, additions, row) ||
            is_from_chain(ddl, new, additions, row))
            continue;
        if (!restore(ddl, name, additions, row, err))
            return false;
    }
    return true;
}
