#include "replay/target/postgres/schema/ddl.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/common/refusals.h"
#include "replay/target/postgres/rows/relation.h"
#include "replay/target/postgres/wire/pipeline.h"

#define HASH_DIGITS 8

/* A chain records no extensions, but these words give one away. */
static const struct {
    const char *word, *extension;
} extensions[] = {
    {"uuid_generate_v", "uuid-ossp"},
    {"gen_random_", "pgcrypto"},
    {"crypt(", "pgcrypto"},
    {"digest(", "pgcrypto"},
    {"EXCLUDE USING gist", "btree_gist"},
    {"citext", "citext"},
    {"hstore", "hstore"},
    {"ltree", "ltree"},
    {"NULL::cube", "cube"},
    {"NULL::vector", "vector"},
    {"NULL::geometry", "postgis"},
};

static bool add_space(Ddl *ddl, const char *space, Buffer *path, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *quoted = pg_name(pg, space);
    Answer found;

    if (strstr(buffer_text(path), quoted))
        return true;
    buffer_printf(path, "%s%s", path->size ? ", " : "", quoted);
    if (text_equal(space, "pg_temp"))
        return true;
    return session_query(&pg->session, "SELECT FROM pg_namespace WHERE nspname = $1",
                         PG_ARGS(space), &found, err) &&
           (found.count > 0 || ddl_run(ddl, err, "CREATE SCHEMA %s", quoted));
}

bool ddl_begin(Ddl *ddl, const Schema *schema, Error *err)
{
    Postgres *pg = ddl->pg;
    Buffer path = {0};
    bool ok = !ddl->type_space || add_space(ddl, ddl->type_space, &path, err);

    for (size_t i = 0; ok && i < schema->table_count; i++)
        ok = add_space(ddl, pg_space(pg, schema->tables[i].schema), &path, err);
    ok = ok && add_space(ddl, pg->home, &path, err);
    if (*pg->search_path)
        buffer_printf(&path, ", %s", pg->search_path);
    const char *text = pg_keep(pg, &path);
    pg_relations_forget(pg);
    return ok && session_query(&pg->session, "SELECT set_config('search_path', $1, true)",
                               PG_ARGS(text), NULL, err);
}

void ddl_free(Ddl *ddl)
{
    arena_free(&ddl->memory);
    map_free(&ddl->available);
    free(ddl->retired);
}

const char *ddl_relation(const Ddl *ddl, const char *chain_schema, const char *name)
{
    const char *space = ddl->table_space ? ddl->table_space : pg_space(ddl->pg, chain_schema);

    return pg_qualified(ddl->pg, space, name);
}

const char *ddl_table(const Ddl *ddl, const Table *table)
{
    return ddl_relation(ddl, table->schema, table->name);
}

const char *ddl_hashed_name(const Ddl *ddl, const char *name)
{
    Slice start = utf8_cut(slice_of(name), PG_MAX_NAME_BYTES - HASH_DIGITS - 1);

    return pg_format(ddl->pg, "%.*s_%.*s", (int)start.size, start.data, HASH_DIGITS,
                     digest_text(slice_of(name)).text);
}

const char *ddl_fit_name(const Ddl *ddl, const char *name)
{
    return strlen(name) <= PG_MAX_NAME_BYTES ? name : ddl_hashed_name(ddl, name);
}

bool ddl_check_names(const Table *table, Error *err)
{
    for (size_t i = 0; i <= table->column_count; i++) {
        const char *name = i < table->column_count ? table->columns[i].name : table->name;

        if (strlen(name) > PG_MAX_NAME_BYTES)
            return FAIL(err, ERROR_REFUSED, HINT_EXCLUDE,
                        "the name %s is longer than PostgreSQL's %d bytes", name,
                        PG_MAX_NAME_BYTES);
    }
    return true;
}

bool ddl_run(Ddl *ddl, Error *err, const char *fmt, ...)
{
    Buffer sql = {0};
    va_list args;

    va_start(args, fmt);
    buffer_vprintf(&sql, fmt, args);
    va_end(args);
    bool ok = stop_check(err) &&
              session_query(&ddl->pg->session, buffer_text(&sql), PG_NO_ARGS, NULL, err);
    buffer_free(&sql);
    return ok;
}

static bool attempt(Ddl *ddl, const char *sql, bool *done, Error *err)
{
    Session *session = &ddl->pg->session;
    const char *const statements[] = {"SAVEPOINT attempt", sql, "RELEASE attempt"};
    Pipeline pipeline = {.session = session};
    char sqlstate[sizeof session->sqlstate];
    bool ok = stop_check(err);

    for (size_t i = 0; ok && i < ARRAY_LEN(statements); i++)
        ok = pipeline_send(&pipeline, slice_of(statements[i]), NULL,
                           (Expectation){.tag = i, .rows = PIPELINE_ANY_COUNT}, err);
    ok = ok && pipeline_drain(&pipeline, err);
    pipeline_free(&pipeline);
    *done = ok && pipeline.outcome == PIPELINE_SOUND;
    if (!ok || *done)
        return ok;
    *err = pipeline.rejection;
    /* A missing extension's control file is reported as a fault of the disk. */
    if (err->kind != ERROR_REFUSED && err->kind != ERROR_DIVERGED &&
        !session_failed_with(session, SQLSTATE_UNDEFINED_FILE))
        return false;
    memcpy(sqlstate, session->sqlstate, sizeof sqlstate);
    ok = session_script(session, "ROLLBACK TO attempt; RELEASE attempt", err);
    memcpy(session->sqlstate, sqlstate, ok ? sizeof sqlstate : 0);
    return ok;
}

bool ddl_try(Ddl *ddl, const char *sql, bool *done, Error *err)
{
    Postgres *pg = ddl->pg;

    if (!attempt(ddl, sql, done, err))
        return false;
    for (size_t i = 0; !*done && i < ARRAY_LEN(extensions); i++) {
        bool undefined = session_failed_with(&pg->session, SQLSTATE_UNDEFINED_OBJECT) ||
                         session_failed_with(&pg->session, SQLSTATE_UNDEFINED_FUNCTION);
        bool installed;

        if (!undefined || !strstr(sql, extensions[i].word))
            continue;
        const char *install = pg_format(pg, "CREATE EXTENSION IF NOT EXISTS \"%s\" SCHEMA %s",
                                        extensions[i].extension, pg_name(pg, pg->home));
        if (!attempt(ddl, install, &installed, err) || !attempt(ddl, sql, done, err))
            return false;
    }
    return true;
}

bool ddl_optional(Ddl *ddl, const char *what, const char *sql, Error *err)
{
    bool done;

    if (!ddl_try(ddl, sql, &done, err))
        return false;
    if (!done)
        ddl_warn(ddl, what, "is left out", err->message);
    return true;
}

bool ddl_probe(Ddl *ddl, const char *sql, bool *out, Error *err)
{
    const char *known = map_get(&ddl->available, slice_of(sql));

    *out = known && *known == 't';
    if (!known && !ddl_try(ddl, sql, out, err))
        return false;
    map_put(&ddl->available, slice_of(sql), *out ? "t" : "f");
    return true;
}

void ddl_warn(Ddl *ddl, const char *what, const char *outcome, const char *reason)
{
    Postgres *pg = ddl->pg;
    const char *message = pg_format(pg, "%s %s: %s", what, outcome, reason);

    if (ddl->visit) {
        ddl->visit(ddl->context, FINDING_WARN, "schema", message);
    } else if (!map_get(&pg->warned, slice_of(message))) {
        map_put(&pg->warned, slice_of(message), pg);
        log_warn("%s", message);
    }
}

const char *ddl_what(const Ddl *ddl, const Table *table, const char *kind, const char *name)
{
    return pg_format(ddl->pg, "table %s: %s %s", table->name, kind, name);
}
