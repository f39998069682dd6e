#include "replay/target/sqlite/sqlite.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/target/sqlite/layout.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/transaction.h"
#include "replay/target/sqlite/values.h"
#include "replay/target/traits.h"

static void close_target(Target *target)
{
    Sqlite *lite = sqlite_of(target);

    sqlite_disconnect(target);
    buffer_free(&lite->spelling);
    arena_free(&lite->formula_arena);
    free(lite->path);
    free(lite);
}

/* Foreign keys and triggers are off on this connection, so nothing has to be taken out. */
static bool adopt(Target *target, const Schema *schema, Error *err)
{
    return sqlite_check_names(sqlite_of(target), schema, err);
}

static Target *open_another(Target *target)
{
    const Sqlite *lite = sqlite_of(target);
    Sqlite *another = sqlite_new(target->ops, lite->format, lite->path);

    another->target = *target;
    another->target.name = another->path;
    return &another->target;
}

const TargetOps sqlite_ops = {
    .connect = sqlite_connect,
    .lock = sqlite_lock,
    .is_locked = sqlite_is_locked,
    .disconnect = sqlite_disconnect,
    .close = close_target,
    .open_another = open_another,
    .begin = sqlite_begin,
    .commit = sqlite_commit,
    .rollback = sqlite_rollback,
    .savepoint = sqlite_savepoint,
    .rollback_to_savepoint = sqlite_rollback_to_savepoint,
    .read_cursor = sqlite_read_cursor,
    .write_cursor = sqlite_write_cursor,
    .survey = sqlite_survey,
    .describe = sqlite_describe,
    .has_rows = sqlite_has_rows,
    .seed_begin = sqlite_seed_begin,
    .seed_resume = sqlite_seed_resume,
    .seed_rows = sqlite_seed_rows,
    .seed_save = sqlite_seed_save,
    .seed_index = sqlite_seed_index,
    .seed_commit = sqlite_seed_commit,
    .seed_discard = sqlite_seed_discard,
    .write = sqlite_write,
    .read = sqlite_read,
    .migrate = sqlite_migrate,
    .rename = sqlite_rename,
    .set_aside = sqlite_set_aside,
    .put_back = sqlite_put_back,
    .list_left_out = sqlite_list_left_out,
    .adopt = adopt,
    .finish = sqlite_finish,
    .check = sqlite_check,
};

static const char *bare_name(const char *schema, const char *name, Arena *arena)
{
    (void)schema;
    (void)arena;
    return name;
}

/* SQLite allows no generated column in a primary key. */
static bool may_generate(const Table *table, const Column *column)
{
    return !index_has_column(table->primary_key, column->name);
}

static const SqliteFormat standby_format = {
    .abilities = {.engine = "SQLite",
                  .dialect = DIALECT_SQLITE,
                  .has_partial_indexes = true,
                  .needs_unique_parent = true,
                  .counter = sqlite_counter,
                  .may_generate = may_generate,
                  .holds = sqlite_holds},
    .name = bare_name,
    .check_names = sqlite_check_bare_names,
    .declared_type = sqlite_declared_type,
    .encode = sqlite_encode,
    .decode = sqlite_decode,
};

Sqlite *sqlite_new(const TargetOps *ops, const SqliteFormat *format, const char *path)
{
    Sqlite *lite = mem_alloc(1, sizeof *lite);

    lite->path = mem_strdup(path);
    lite->target = (Target){.ops = ops,
                            .name = lite->path,
                            .dialect = DIALECT_SQLITE,
                            .one_writer = true,
                            .costly_commits = true};
    lite->format = format;
    lite->lock_fd = -1;
    return lite;
}

Target *sqlite_open(const char *path, Error *err)
{
    if (!*path || strcmp(path, ":memory:") == 0) {
        error_set(err, ERROR_USAGE, "name one, as in sqlite:standby.db",
                  "a SQLite target must be a file");
        return NULL;
    }
    return &sqlite_new(&sqlite_ops, &standby_format, path)->target;
}
