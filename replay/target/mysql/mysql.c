#include "replay/target/mysql/mysql.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/driver.h"

static void close_target(Target *target)
{
    mydb_disconnect(target);
    arena_free(&mydb_of(target)->arena);
    free(target);
}

static Target *open_another(Target *target)
{
    Target *another = mysql_target_open(mydb_of(target)->location, &(Error){0});

    assert(another);
    *another = *target;
    another->name = mydb_of(another)->url.shown;
    return another;
}

static const TargetOps ops = {
    .connect = mydb_connect,
    .lock = mydb_lock,
    .is_locked = mydb_is_locked,
    .disconnect = mydb_disconnect,
    .close = close_target,
    .open_another = open_another,
    .begin = mydb_begin,
    .commit = mydb_commit,
    .rollback = mydb_rollback,
    .savepoint = mydb_savepoint,
    .rollback_to_savepoint = mydb_rollback_to_savepoint,
    .read_cursor = mydb_read_cursor,
    .write_cursor = mydb_write_cursor,
    .survey = mydb_survey,
    .describe = mydb_describe,
    .has_rows = mydb_has_rows,
    .seed_begin = mydb_seed_begin,
    .seed_resume = mydb_seed_resume,
    .seed_rows = mydb_seed_rows,
    .seed_save = mydb_seed_save,
    .seed_index = mydb_seed_index,
    .seed_commit = mydb_seed_commit,
    .seed_discard = mydb_seed_discard,
    .write = mydb_write,
    .read = mydb_read,
    .migrate = mydb_migrate,
    .rename = mydb_rename,
    .set_aside = mydb_set_aside,
    .put_back = mydb_put_back,
    .read_blocker = mydb_read_blocker,
    .list_left_out = mydb_list_left_out,
    .adopt = mydb_adopt,
    .finish = mydb_finish,
    .check = mydb_check,
};

Target *mysql_target_open(const char *url, Error *err)
{
    Mydb *db = mem_alloc(1, sizeof *db);

    if (!mydb_parse_url(url, &db->arena, &db->url, err)) {
        close_target(&db->target);
        return NULL;
    }
    db->location = arena_strdup(&db->arena, url);
    db->target =
        (Target){.ops = &ops, .name = db->url.shown, .dialect = DIALECT_MYSQL, .ddl_commits = true};
    return &db->target;
}
