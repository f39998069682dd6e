/* Finds out what the database can hold by defining the schema in a transaction that is rolled
 * back. Where the real names may be in use, the trial is made of temporary objects. */
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/tables.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/postgres/schema/views.h"

enum { AT_ROLE, AT_READ_ONLY, AT_ENCODING, AT_EXISTS, AT_MAY_CREATE, AT_MAY_TRY, AT_FOREIGN };

static const char list_rights[] =
    "SELECT current_user, current_setting('transaction_read_only')::boolean,"
    " current_setting('server_encoding'), n.oid IS NOT NULL,"
    " coalesce(has_schema_privilege(n.oid, 'CREATE'),"
    "  has_database_privilege(current_database(), 'CREATE')),"
    " has_database_privilege(current_database(), 'TEMPORARY'),"
    " (SELECT min(relname::text) FROM pg_class WHERE relnamespace = n.oid AND relkind = 'r'"
    "  AND relname = 'tailrace_cursor' AND NOT pg_has_role(relowner, 'USAGE'))"
    " FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = $1";

static void report(Ddl *ddl, FindingLevel level, const char *name, const char *message)
{
    ddl->visit(ddl->context, level, name, message);
}

/* Clears may_write if replay could not. */
static bool check_space(Ddl *ddl, const char *space, Answer *rights, bool *may_write, Error *err)
{
    Postgres *pg = ddl->pg;

    if (!session_query(&pg->session, list_rights, PG_ARGS(space), rights, err))
        return false;
    const char *role = answer_at(rights, 0, AT_ROLE), *problem = NULL;
    if (answer_is_true(rights, 0, AT_READ_ONLY))
        problem = "the database is read-only";
    else if (!answer_is_true(rights, 0, AT_MAY_CREATE))
        problem = pg_format(pg, "role \"%s\" cannot create tables in \"%s\"", role, space);
    else if (*answer_at(rights, 0, AT_FOREIGN))
        problem = pg_format(pg, "role \"%s\" does not own the tables in \"%s\"", role, space);
    *may_write &= !problem;
    report(ddl, problem ? FINDING_FAIL : FINDING_OK, "rights",
           problem ? problem
                   : pg_format(pg, "role \"%s\" can create tables in \"%s\"", role, space));
    return true;
}

static bool try_table(Ddl *ddl, const Table *table, bool *held, Error *err)
{
    Session *session = &ddl->pg->session;

    if (!session_script(session, "SAVEPOINT trial", err))
        return false;
    if (pg_table_create(ddl, table, err) && pg_keys_add(ddl, table, KEYS_SEEDED, err) &&
        pg_table_furnish(ddl, table, err))
        return session_script(session, "RELEASE trial", err);
    if (err->kind != ERROR_REFUSED)
        return false;
    notes_report_refusal(err, ddl->visit, ddl->context);
    *held = false;
    map_free(&ddl->available);
    return session_script(session, "ROLLBACK TO trial; RELEASE trial", err);
}

static bool try_schema(Ddl *ddl, const Schema *schema, Error *err)
{
    bool held = true;

    if (!ddl_begin(ddl, schema, err) || !pg_types_define(ddl, NULL, schema, err))
        return false;
    for (size_t i = 0; i < schema->table_count; i++)
        if (!try_table(ddl, &schema->tables[i], &held, err))
            return false;
    if (!pg_foreign_keys_add(ddl, schema, KEYS_NOT_VALID, err) ||
        !pg_views_create(ddl, NULL, schema, NULL, err))
        return false;
    if (held)
        report(ddl, FINDING_OK, "schema",
               pg_format(ddl->pg, "the target can hold %zu table%s", schema->table_count,
                         text_plural(schema->table_count)));
    return true;
}

static void check_values(Ddl *ddl, const Schema *schema, const char *encoding)
{
    if (!text_equal(encoding, "UTF8"))
        report(ddl, FINDING_WARN, "encoding",
               pg_format(ddl->pg, "the database is %s: a character that it lacks stops replay",
                         encoding));
    if (schema->dialect != DIALECT_POSTGRES)
        report(ddl, FINDING_OK, "values",
               "text with U+0000, or a date in the year 0000, would stop replay");
}

static bool check(Ddl *ddl, const Schema *schema, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *space = pg_space(pg, schema->table_count ? schema->tables[0].schema : "");
    bool may_write = true;
    Answer rights;

    if ((!text_equal(space, pg->home) && !check_space(ddl, pg->home, &rights, &may_write, err)) ||
        !check_space(ddl, space, &rights, &may_write, err))
        return false;
    check_values(ddl, schema, answer_at(&rights, 0, AT_ENCODING));
    if (!may_write)
        return true;
    if (answer_is_true(&rights, 0, AT_EXISTS))
        ddl->table_space = ddl->type_space = "pg_temp";
    if (ddl->table_space && !answer_is_true(&rights, 0, AT_MAY_TRY)) {
        report(ddl, FINDING_WARN, "schema", "not tried: the role may not make temporary tables");
        return true;
    }
    if (try_schema(ddl, schema, err))
        return true;
    if (err->kind != ERROR_REFUSED)
        return false;
    notes_report_refusal(err, ddl->visit, ddl->context);
    return true;
}

bool pg_check(Target *target, const Schema *schema, FindingVisitor visit, void *context, Error *err)
{
    Ddl ddl = {.pg = pg_enter(target), .visit = visit, .context = context};
    Error refusal;

    if (!session_claim_server(&ddl.pg->session, &refusal)) {
        if (refusal.kind != ERROR_REFUSED) {
            *err = refusal;
            return false;
        }
        report(&ddl, FINDING_FAIL, "session",
               pg_format(ddl.pg, "%s: %s", refusal.message, refusal.hint));
    }
    bool ok = session_begin(&ddl.pg->session, "BEGIN", err) && check(&ddl, schema, err);

    pg_rollback(target);
    ddl_free(&ddl);
    return ok;
}
