#include "replay/target/sqlite/sqlite.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/target/sqlite/driver.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/transaction.h"

static void close_target(Target *target)
{
    Sqlite *lite = sqlite_of(target);

    lite->scratch = false;
    sqlite_disconnect(target);
    buffer_free(&lite->spelling);
    arena_free(&lite->subject_arena);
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
    Target *another = lite->scratch ? NULL : sqlite_open(lite->path, &(Error){0});

    if (another) {
        *another = *target;
        another->name = sqlite_of(another)->path;
    }
    return another;
}

static const TargetOps ops = {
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
    .seed_begin = sqlite_seed_begin,
    .seed_rows = sqlite_seed_rows,
    .seed_commit = sqlite_seed_commit,
    .write = sqlite_write,
    .read = sqlite_read,
    .migrate = sqlite_migrate,
    .adopt = adopt,
    .finish = sqlite_finish,
    .check = sqlite_check,
};

static Sqlite *new_target(const char *path)
{
    Sqlite *lite = mem_alloc(1, sizeof *lite);

    lite->path = mem_strdup(path);
    lite->target = (Target){.ops = &ops, .name = lite->path, .costly_commits = true};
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
    return &new_target(path)->target;
}

Target *target_open_scratch(Error *err)
{
    Sqlite *lite = new_target("the temporary copy");

    lite->scratch = true;
    if (sqlite_connect(&lite->target, err))
        return &lite->target;
    close_target(&lite->target);
    return NULL;
}
