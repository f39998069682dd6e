#include "tests/support/faulty_target.h"

#include <stdlib.h>

#include "base/mem.h"

static FaultyTarget *self(Target *target)
{
    return (FaultyTarget *)target;
}

static bool strike(FaultyTarget *faulty, Error *err)
{
    if (faulty->mishap != MISHAP_REFUSAL || faulty->fatal)
        faulty->inner->ops->disconnect(faulty->inner);
    faulty->mishap = MISHAP_NONE;
    faulty->struck = true;
    return FAIL(err, ERROR_TRANSIENT, NULL, "injected target fault");
}

static bool is_due(const FaultyTarget *faulty, bool commits)
{
    return faulty->mishap != MISHAP_NONE && (commits || !faulty->at_commit) &&
           faulty->calls_left == 0;
}

static bool enter(FaultyTarget *faulty, bool commits, Error *err)
{
    if (faulty->struck && faulty->fatal)
        return strike(faulty, err);
    return !is_due(faulty, commits) || faulty->mishap == MISHAP_DROP_AFTER || strike(faulty, err);
}

static bool leave(FaultyTarget *faulty, bool commits, bool ok, Error *err)
{
    if (commits && faulty->changed)
        faulty->changed(faulty->context);
    if (is_due(faulty, commits))
        return strike(faulty, err);
    if (faulty->calls_left > 0 && (commits || !faulty->at_commit))
        faulty->calls_left--;
    return ok;
}

/* The body of an operation whose parameters include target and err. */
#define PASS(commits, op, ...)              \
    (enter(self(target), (commits), err) && \
     leave(self(target), (commits),         \
           self(target)->inner->ops->op(self(target)->inner, __VA_ARGS__), err))

static bool pass_connect(Target *target, Error *err)
{
    return PASS(false, connect, err);
}

static bool pass_lock(Target *target, Error *err)
{
    return PASS(false, lock, err);
}

static void pass_disconnect(Target *target)
{
    self(target)->inner->ops->disconnect(self(target)->inner);
}

static void pass_close(Target *target)
{
    target_close(self(target)->inner);
    free(target);
}

/* Only the first connection breaks. */
static Target *pass_open_another(Target *target)
{
    return self(target)->inner->ops->open_another(self(target)->inner);
}

static bool pass_begin(Target *target, TxMode mode, Error *err)
{
    return PASS(false, begin, mode, err);
}

static bool pass_commit(Target *target, Error *err)
{
    return PASS(true, commit, err);
}

static void pass_rollback(Target *target)
{
    self(target)->inner->ops->rollback(self(target)->inner);
}

static bool pass_savepoint(Target *target, Error *err)
{
    return PASS(false, savepoint, err);
}

static bool pass_rollback_to_savepoint(Target *target, Error *err)
{
    return PASS(false, rollback_to_savepoint, err);
}

static bool pass_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out,
                             Error *err)
{
    return PASS(false, read_cursor, with_schema, arena, out, err);
}

static bool pass_write_cursor(Target *target, const CursorRow *row, Error *err)
{
    return PASS(false, write_cursor, row, err);
}

static bool pass_survey(Target *target, Arena *arena, Survey *out, Error *err)
{
    return PASS(false, survey, arena, out, err);
}

static bool pass_describe(Target *target, const char *schema, const char *name, Dialect source,
                          Arena *arena, const Table **out, Error *err)
{
    return PASS(false, describe, schema, name, source, arena, out, err);
}

static bool pass_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    return PASS(false, seed_begin, plan, err);
}

static bool pass_has_rows(Target *target, const Table *table, bool *out, Error *err)
{
    return PASS(false, has_rows, table, out, err);
}

static bool pass_seed_resume(Target *target, const SeedPlan *plan, Arena *arena, Names *saved,
                             Error *err)
{
    return PASS(false, seed_resume, plan, arena, saved, err);
}

static bool pass_seed_save(Target *target, const char *note, Error *err)
{
    return PASS(false, seed_save, note, err);
}

static bool pass_seed_index(Target *target, const Table *table, Error *err)
{
    return PASS(false, seed_index, table, err);
}

static bool pass_seed_discard(Target *target, Error *err)
{
    return PASS(false, seed_discard, err);
}

static bool pass_seed_rows(Target *target, const RowSet *inserts, Error *err)
{
    return PASS(false, seed_rows, inserts, err);
}

static bool pass_seed_commit(Target *target, const CursorRow *cursor, Error *err)
{
    return PASS(true, seed_commit, cursor, err);
}

static bool pass_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    return PASS(false, write, sets, count, fault, err);
}

static bool pass_read(Target *target, const Table *table, ColumnList match, const Cell *like,
                      size_t limit, RowVisitor visit, void *context, Error *err)
{
    return PASS(false, read, table, match, like, limit, visit, context, err);
}

static bool pass_rename(Target *target, const Schema *schema, const Rename *rename,
                        bool name_lives_on, Error *err)
{
    return PASS(target->ddl_commits, rename, schema, rename, name_lives_on, err);
}

static bool pass_set_aside(Target *target, const Schema *schema, const Table *table, Arena *arena,
                           Names *aside, Error *err)
{
    return PASS(false, set_aside, schema, table, arena, aside, err);
}

static bool pass_put_back(Target *target, const Schema *schema, Names aside, Error *err)
{
    return PASS(target->ddl_commits, put_back, schema, aside, err);
}

static bool pass_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                         Fault *fault, Error *err)
{
    return PASS(target->ddl_commits, migrate, from, to, sequences, fault, err);
}

FaultyTarget *faulty_target_new(Target *inner)
{
    /* What following a chain needs; adoption, promotion and checks are not passed on. */
    static const TargetOps ops = {
        .connect = pass_connect,
        .lock = pass_lock,
        .disconnect = pass_disconnect,
        .close = pass_close,
        .open_another = pass_open_another,
        .begin = pass_begin,
        .commit = pass_commit,
        .rollback = pass_rollback,
        .savepoint = pass_savepoint,
        .rollback_to_savepoint = pass_rollback_to_savepoint,
        .read_cursor = pass_read_cursor,
        .write_cursor = pass_write_cursor,
        .survey = pass_survey,
        .describe = pass_describe,
        .has_rows = pass_has_rows,
        .seed_begin = pass_seed_begin,
        .seed_resume = pass_seed_resume,
        .seed_rows = pass_seed_rows,
        .seed_save = pass_seed_save,
        .seed_index = pass_seed_index,
        .seed_commit = pass_seed_commit,
        .seed_discard = pass_seed_discard,
        .write = pass_write,
        .read = pass_read,
        .migrate = pass_migrate,
        .rename = pass_rename,
        .set_aside = pass_set_aside,
        .put_back = pass_put_back,
    };
    FaultyTarget *faulty = mem_alloc(1, sizeof *faulty);

    faulty->target = *inner;
    faulty->target.ops = &ops;
    faulty->inner = inner;
    return faulty;
}
