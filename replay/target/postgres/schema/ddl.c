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
#include "replay/target/postgres/rows/values.h"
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
    {"USING \"gist\"", "btree_gist"},
    {"WITHOUT OVERLAPS", "btree_gist"},
    {"USING \"gin\"", "btree_gin"},
    {"USING \"bloom\"", "bloom"},
    {"_trgm_ops", "pg_trgm"},
    {"citext", "citext"},
    {"hstore", "hstore"},
    {"ltree", "ltree"},
    {"NULL::cube", "cube"},
    {"NULL::vector", "vector"},
    {"NULL::geometry", "postgis"},
};

/* The schemas that hold schema's tables, and ours, each once. */
static Names list_spaces(const Ddl *ddl, const Schema *schema, Sequences sequences)
{
    Postgres *pg = ddl->pg;
    size_t room = schema->table_count + sequences.count + 1;
    const char **spaces = arena_alloc(&pg->session.scratch, room + 1, sizeof *spaces);
    Names found = {spaces, 0};

    if (ddl->type_space)
        spaces[found.count++] = ddl->type_space;
    for (size_t i = 0; i < room; i++) {
        const char *space = pg->home;

        if (i < schema->table_count)
            space = pg_space(pg, schema->tables[i].schema);
        else if (i - schema->table_count < sequences.count)
            space = pg_space(pg, sequences.items[i - schema->table_count].schema);
        if (!names_contain(found, space))
            spaces[found.count++] = space;
    }
    return found;
}

const char *ddl_spaces(const Ddl *ddl, const Schema *schema, Sequences sequences)
{
    Buffer text = {0};

    pg_array_literal(list_spaces(ddl, schema, sequences), &text);
    return pg_keep(ddl->pg, &text);
}

bool ddl_set_path(Ddl *ddl, const Schema *schema, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *path =
        pg_format(pg, "%s%s%s", pg_list(pg, list_spaces(ddl, schema, (Sequences){0}), '"'),
                  *pg->search_path ? ", " : "", pg->search_path);

    return session_query(&pg->session, "SELECT set_config('search_path', $1, true)", PG_ARGS(path),
                         NULL, err);
}

bool ddl_begin(Ddl *ddl, const Schema *schema, Error *err)
{
    Postgres *pg = ddl->pg;
    Names spaces = list_spaces(ddl, schema, (Sequences){0});

    for (size_t i = 0; i < spaces.count; i++) {
        Answer found;

        if (!session_query(&pg->session,
                           "SELECT FROM pg_namespace WHERE nspname = $1 OR $1 = 'pg_temp'",
                           PG_ARGS(spaces.items[i]), &found, err) ||
            (found.count == 0 &&
             !ddl_run(ddl, err, "CREATE SCHEMA %s", pg_name(pg, spaces.items[i]))))
            return false;
    }
    pg_relations_forget(pg);
    return ddl_set_path(ddl, schema, err);
}

void ddl_free(Ddl *ddl)
{
    arena_free(&ddl->memory);
    map_free(&ddl->available);
    map_free(&ddl->dropped);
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

static Slice dropped_key(const Ddl *ddl, const char *table, const char *kind, const char *name)
{
    return slice_of(pg_format(ddl->pg, "%s\x1f%s\x1f%s", table, kind, name));
}

void ddl_note_dropped(Ddl *ddl, const char *table, const char *kind, const char *name)
{
    if (ddl->drops_for_good)
        map_put(&ddl->dropped, dropped_key(ddl, table, kind, name), ddl);
}

bool ddl_was_dropped(const Ddl *ddl, const char *table, const char *kind, const char *name)
{
    return map_get(&ddl->dropped, dropped_key(ddl, table, kind, name));
}
