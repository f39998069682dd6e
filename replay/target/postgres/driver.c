#include "replay/target/postgres/driver.h"

#include "replay/target/common/sets.h"
#include "replay/target/common/sql.h"

Postgres *pg_enter(Target *target)
{
    Postgres *pg = (Postgres *)target;

    arena_free(&pg->session.scratch);
    return pg;
}

const char *pg_format(Postgres *pg, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    const char *text = arena_vprintf(&pg->session.scratch, fmt, args);
    va_end(args);
    return text;
}

const char *pg_keep(Postgres *pg, Buffer *text)
{
    return arena_take(&pg->session.scratch, text);
}

const char *pg_list(Postgres *pg, Names names, char quote)
{
    Buffer text = {0};

    sql_list(names, quote, &text);
    return pg_keep(pg, &text);
}

const char *pg_name(Postgres *pg, const char *name)
{
    return pg_list(pg, PG_ARGS(name), '"');
}

const char *pg_literal(Postgres *pg, const char *text)
{
    return pg_list(pg, PG_ARGS(text), '\'');
}

const char *pg_qualified(Postgres *pg, const char *space, const char *name)
{
    return pg_format(pg, "%s.%s", pg_name(pg, space), pg_name(pg, name));
}

const char *pg_space(const Postgres *pg, const char *chain_schema)
{
    return pg->url.schema || !*chain_schema ? pg->home : chain_schema;
}

const char *pg_table_name(Postgres *pg, const Table *table)
{
    const char *schema = table->dialect == DIALECT_POSTGRES ? table->schema : "";

    return pg_qualified(pg, pg_space(pg, schema), table->name);
}

bool pg_relation_exists(Postgres *pg, const char *quoted_name, bool *out, Error *err)
{
    Answer answer;

    if (!session_query_often(&pg->session, "SELECT to_regclass($1) IS NOT NULL",
                             PG_ARGS(quoted_name), &answer, err))
        return false;
    *out = answer_is_true(&answer, 0, 0);
    return true;
}

bool pg_take_fault(Postgres *pg, size_t set, const Error *err, Fault *fault)
{
    const Session *session = &pg->session;
    bool conflict = session_failed_with(session, SQLSTATE_UNIQUE_VIOLATION) ||
                    session_failed_with(session, SQLSTATE_EXCLUSION_VIOLATION);

    if (!session_failed_with(session, SQLSTATE_BROKEN_CONSTRAINT))
        return false;
    fault_describe(fault, conflict ? FAULT_CONFLICT : FAULT_CONSTRAINT, "%s", err->message);
    fault->set = set;
    return true;
}
