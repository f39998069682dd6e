#include "replay/target/postgres/driver.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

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
    size_t size = (size_t)vsnprintf(NULL, 0, fmt, args) + 1;
    va_end(args);
    char *text = arena_bytes(&pg->session.scratch, size);
    va_start(args, fmt);
    vsnprintf(text, size, fmt, args);
    va_end(args);
    return text;
}

const char *pg_keep(Postgres *pg, Buffer *text)
{
    const char *kept = arena_strndup(&pg->session.scratch, buffer_text(text), text->size);

    buffer_free(text);
    return kept;
}

const char *pg_list(Postgres *pg, Names names, char quote)
{
    Buffer text = {0};

    for (size_t i = 0; i < names.count; i++) {
        buffer_puts(&text, i ? ", " : "");
        text_quote(slice_of(names.items[i]), quote, &text);
    }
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
    bool conflict = session_failed_with(session, "23505") || session_failed_with(session, "23P01");

    if (!session_failed_with(session, "23"))
        return false;
    *fault = (Fault){.kind = conflict ? FAULT_CONFLICT : FAULT_CONSTRAINT, .set = set};
    snprintf(fault->detail, sizeof fault->detail, "%s", err->message);
    return true;
}
