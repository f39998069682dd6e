/* A seed is one transaction, so readers see all of it or none. */
#include "replay/target/common/notes.h"
#include "replay/target/common/refusals.h"
#include "replay/target/sqlite/constraints.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"

static bool drop_all(Sqlite *lite, const Schema *schema, Arena *arena, Error *err)
{
    for (size_t i = 0; i < schema->table_count; i++)
        if (!sqlite_drop(lite, sqlite_table_name(lite, &schema->tables[i], arena), err))
            return false;
    return sqlite_drop_views(lite, schema, err);
}

static bool make_room(Sqlite *lite, const SeedPlan *plan, Arena *arena, Error *err)
{
    if (plan->replaces &&
        !(drop_all(lite, plan->replaces, arena, err) && drop_all(lite, plan->schema, arena, err)))
        return false;
    for (size_t i = 0; plan->emptied && i < plan->emptied->table_count; i++) {
        const char *name = sqlite_table_name(lite, &plan->emptied->tables[i], arena);
        bool exists;

        if (!sqlite_has_table(lite, name, &exists, err) ||
            (exists && !sqlite_run(lite, err, "DELETE FROM \"%w\"", name)))
            return false;
    }
    return true;
}

static bool create_table(Sqlite *lite, const Table *table, Error *err)
{
    Arena arena = {0};
    SqliteLayout layout;
    bool ok = sqlite_layout(lite, table, &arena, &layout, err) &&
              sqlite_create_table(lite, &layout, layout.name, err);

    if (ok)
        notes_log(layout.notes, NULL);
    arena_free(&arena);
    return ok;
}

bool sqlite_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Arena arena = {0};
    bool ok = sqlite_check_names(lite, plan->schema, err) && sqlite_begin(target, TX_WRITE, err) &&
              sqlite_skip_checks(lite, true, err) && make_room(lite, plan, &arena, err);

    lite->is_fresh = false;
    for (size_t i = 0; ok && i < plan->schema->table_count; i++)
        ok = create_table(lite, &plan->schema->tables[i], err);
    if (ok)
        lite->seed = plan;
    else
        sqlite_rollback(target);
    arena_free(&arena);
    return ok;
}

static bool check_seeding(Sqlite *lite, Error *err)
{
    return (lite->seed && !sqlite3_get_autocommit(lite->db)) ||
           refuse_ended(&lite->target, "seed", err);
}

bool sqlite_seed_rows(Target *target, const RowSet *inserts, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Fault fault = {0};

    return check_seeding(lite, err) && sqlite_apply(lite, inserts, 1, &fault, err) &&
           check_seeded_rows(inserts->table, &fault, err);
}

static bool create_indexes(Sqlite *lite, const Table *table, Error *err)
{
    Arena arena = {0};
    SqliteLayout layout;
    Fault fault = {0};
    bool ok = sqlite_layout(lite, table, &arena, &layout, err) &&
              sqlite_drop_broken_checks(lite, table, layout.name, err);

    for (size_t i = 0; ok && i < layout.index_count; i++)
        ok = sqlite_create_index(lite, layout.name, &layout.indexes[i], &fault, err) &&
             check_seeded_rows(table, &fault, err);
    arena_free(&arena);
    return ok;
}

bool sqlite_seed_commit(Target *target, const CursorRow *cursor, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    bool ok = check_seeding(lite, err);

    for (size_t i = 0; ok && i < lite->seed->schema->table_count; i++)
        ok = create_indexes(lite, &lite->seed->schema->tables[i], err);
    ok = ok && sqlite_create_views(lite, lite->seed->schema, NULL, err) &&
         sqlite_write_cursor(target, cursor, err) && sqlite_commit(target, err);
    sqlite_rollback(target);
    return ok;
}
