/* A seed fills tables under other names, and commits chunk by chunk. One last transaction drops
 * what they replace, gives them their names and builds their indexes; in WAL mode it stops no
 * reader, however long it takes. The table tailrace_seed holds the seed's identity and its notes.
 */
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/refusals.h"
#include "replay/target/diff.h"
#include "replay/target/sqlite/constraints.h"
#include "replay/target/sqlite/many.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"

/* A staged table has this before its name. */
#define STAGED "tailrace_seed:"

/* Starts the next transaction at once, so that an open seed always has one. */
static bool commit_step(Sqlite *lite, Error *err)
{
    return sqlite_run(lite, err, "COMMIT") && sqlite_run(lite, err, "BEGIN IMMEDIATE");
}

/* A step need not wait for the disk. If a crash loses it, its note is lost with it. */
static bool open_seed(Sqlite *lite, const SeedPlan *plan, Error *err)
{
    if (!sqlite_begin(&lite->target, TX_WRITE, err))
        return false;
    lite->is_fresh = false;
    lite->seed = plan;
    return sqlite_run(lite, err, "COMMIT") && sqlite_sync_lazily(lite, true, err) &&
           sqlite_run(lite, err, "BEGIN IMMEDIATE") && sqlite_skip_checks(lite, true, err);
}

/* Rolls back after a failure. A file that the seed made is still removed if it is then discarded.
 */
static bool break_off(Sqlite *lite)
{
    bool created = lite->created;

    sqlite_rollback(&lite->target);
    lite->created = created && lite->file != SQLITE_FILE_ABSENT;
    return false;
}

static bool drop_staged(Sqlite *lite, Error *err)
{
    Arena arena = {0};
    Names staged;
    bool ok = sqlite_query(lite, &arena, &staged, err,
                           "SELECT name FROM sqlite_master WHERE type = 'table'"
                           " AND name GLOB '" STAGED "*'");

    for (size_t i = 0; ok && i < staged.count; i++)
        ok = sqlite_run(lite, err, "DROP TABLE \"%w\"", staged.items[i]);
    arena_free(&arena);
    return ok && sqlite_run(lite, err, "DROP TABLE IF EXISTS tailrace_seed");
}

bool sqlite_seed_discard(Target *target, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    bool exists;

    break_off(lite);
    if (!sqlite_refresh(lite, err) || !sqlite_has_table(lite, "tailrace_seed", &exists, err))
        return false;
    if (!exists || (sqlite_begin(target, TX_WRITE, err) && drop_staged(lite, err) &&
                    sqlite_commit(target, err)))
        return true;
    return break_off(lite);
}

/* The operator's table cannot be changed in place, so it is kept only under the same definition. */
static bool stage_table(Sqlite *lite, size_t place, void *context, Error *err)
{
    const SeedPlan *plan = context;
    const Table *table = &plan->schema->tables[place];
    bool is_kept = seed_plan_keeps(plan, place);
    const Table *former =
        is_kept && plan->replaces ? schema_table(plan->replaces, table->schema, table->name) : NULL;
    Arena arena = {0};
    SqliteLayout layout;
    bool ok =
        sqlite_layout(lite, table, &arena, &layout, err) &&
        sqlite_create_table(lite, &layout, arena_printf(&arena, STAGED "%s", layout.name), err);

    if (ok && is_kept && (!former || diff_same_table(former, table)))
        ok = sqlite_run(lite, err, "INSERT INTO tailrace_seed VALUES ('kept', %Q)", layout.name);
    else if (ok)
        notes_log(layout.notes, NULL);
    arena_free(&arena);
    return ok;
}

bool sqlite_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    Sqlite *lite = sqlite_of(target);

    break_off(lite);
    bool ok = sqlite_check_names(lite, plan->schema, err) && open_seed(lite, plan, err) &&
              drop_staged(lite, err) &&
              sqlite_run(lite, err,
                         "CREATE TABLE tailrace_seed (kind TEXT, name TEXT,"
                         " PRIMARY KEY (kind, name)) WITHOUT ROWID") &&
              sqlite_run(lite, err, "INSERT INTO tailrace_seed VALUES ('identity', %Q)",
                         seed_plan_identity(plan));
    ok = ok && sqlite_for_each_table(lite, plan->schema, stage_table, (void *)plan, err);
    return ok || break_off(lite);
}

bool sqlite_seed_resume(Target *target, const SeedPlan *plan, Arena *arena, Names *saved,
                        Error *err)
{
    Sqlite *lite = sqlite_of(target);
    bool exists;

    *saved = (Names){0};
    if (!sqlite_refresh(lite, err) || !sqlite_has_table(lite, "tailrace_seed", &exists, err))
        return false;
    if (exists &&
        !sqlite_query(lite, arena, saved, err,
                      "SELECT name FROM tailrace_seed WHERE kind = 'saved' AND EXISTS"
                      " (SELECT 1 FROM tailrace_seed WHERE kind = 'identity' AND name = %Q)",
                      seed_plan_identity(plan)))
        return false;
    return saved->count == 0 || open_seed(lite, plan, err) || break_off(lite);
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

    lite->table_prefix = STAGED;
    bool ok = check_seeding(lite, err) && sqlite_apply(lite, inserts, 1, &fault, err) &&
              check_seeded_rows(inserts->table, &fault, err);
    lite->table_prefix = NULL;
    return ok || break_off(lite);
}

bool sqlite_seed_save(Target *target, const char *note, Error *err)
{
    Sqlite *lite = sqlite_of(target);

    return (check_seeding(lite, err) &&
            sqlite_run(lite, err, "INSERT INTO tailrace_seed VALUES ('saved', %Q)", note) &&
            commit_step(lite, err)) ||
           break_off(lite);
}

/* An index cannot have its name while the table that it replaces is there, so they all wait for the
 * commit. Nor is there an ANALYZE: SQLite never repeats it, and would go on taking a table that
 * starts small for small. */
bool sqlite_seed_index(Target *target, const Table *table, Error *err)
{
    (void)table;
    return check_seeding(sqlite_of(target), err);
}

/* Triggers and foreign keys are off on this connection. */
static bool refill_table(Sqlite *lite, const Table *table, Arena *arena, Error *err)
{
    const char *name = sqlite_table_name(lite, table, arena);
    Fault fault = {0};
    Names columns;

    if (!sqlite_query(lite, arena, &columns, err,
                      "SELECT group_concat(printf('\"%%w\"', name)) FROM pragma_table_info(%Q)"
                      " WHERE name IN (SELECT name FROM pragma_table_xinfo('" STAGED "%q'))",
                      name, name))
        return false;
    char *sql = sqlite3_mprintf("INSERT OR FAIL INTO \"%w\" (%s) SELECT %s FROM \"" STAGED "%w\"",
                                name, columns.items[0], columns.items[0], name);
    bool ok = sqlite_run(lite, err, "DELETE FROM \"%w\"", name) &&
              sqlite_try(lite, sql, &fault, err) && check_seeded_rows(table, &fault, err) &&
              sqlite_run(lite, err, "DROP TABLE \"" STAGED "%w\"", name);
    sqlite3_free(sql);
    return ok;
}

static const Table *find_stored(Sqlite *lite, const Schema *schema, const char *name, Arena *arena)
{
    for (size_t i = 0; schema && i < schema->table_count; i++)
        if (strcasecmp(sqlite_table_name(lite, &schema->tables[i], arena), name) == 0)
            return &schema->tables[i];
    return NULL;
}

enum { ADDITION_TYPE, ADDITION_NAME, ADDITION_TABLE, ADDITION_SQL, ADDITION_FIELDS };

/* The indexes and triggers in additions were there before the old tables and views were dropped.
 * Those that went with them, and that the chain did not make, are the operator's. */
static bool restore_additions(Sqlite *lite, Names additions, Arena *arena, Error *err)
{
    Names present;
    Map names = {0};
    bool ok = sqlite_query(lite, arena, &present, err, "SELECT name FROM sqlite_master");

    for (size_t i = 0; ok && i < present.count; i++)
        map_put(&names, slice_of(present.items[i]), lite);
    for (size_t i = 0; ok && i < additions.count; i += ADDITION_FIELDS) {
        const char *const *row = &additions.items[i];
        Fault fault = {0};

        if (map_get(&names, slice_of(row[ADDITION_NAME])))
            continue;
        const Table *old = find_stored(lite, lite->seed->replaces, row[ADDITION_TABLE], arena);
        SqliteLayout layout;
        if (old && !find_stored(lite, lite->seed->schema, row[ADDITION_TABLE], arena))
            continue;
        ok = !old || sqlite_layout(lite, old, arena, &layout, err);
        if (!ok || (old && sqlite_defines_index(old, &layout, row[ADDITION_NAME], arena)))
            continue;
        bool made = sqlite_try(lite, row[ADDITION_SQL], &fault, err);
        ok = made || err->kind == ERROR_REFUSED;
        if (ok && (!made || fault.kind))
            log_warn("table %s: your %s %s does not fit the new table, and goes with the old one: "
                     "%s; it was: %s",
                     row[ADDITION_TABLE], row[ADDITION_TYPE], row[ADDITION_NAME],
                     made ? fault.detail : err->message, row[ADDITION_SQL]);
    }
    map_free(&names);
    return ok;
}

static bool make_room(Sqlite *lite, const Map *kept, Arena *arena, Error *err)
{
    const SeedPlan *plan = lite->seed;
    const Schema *schemas[] = {plan->replaces, plan->schema};

    for (size_t side = 0; plan->replaces && side < 2; side++) {
        for (size_t i = 0; i < schemas[side]->table_count; i++) {
            const char *name = sqlite_table_name(lite, &schemas[side]->tables[i], arena);

            if (!map_get(kept, slice_of(name)) && !sqlite_drop(lite, name, err))
                return false;
        }
        if (!sqlite_drop_views(lite, schemas[side], err))
            return false;
    }
    for (size_t i = 0; plan->emptied && i < plan->emptied->table_count; i++) {
        const char *name = sqlite_table_name(lite, &plan->emptied->tables[i], arena);
        bool exists;

        if (!sqlite_has_table(lite, name, &exists, err) ||
            (exists && !sqlite_run(lite, err, "DELETE FROM \"%w\"", name)))
            return false;
    }
    return true;
}

/* ALTER TABLE RENAME parses the whole schema again each time, which takes minutes for thousands of
 * tables. A name is no part of a table's pages, and nothing refers to a staged table, so all are
 * renamed at once in the catalog, by the procedure in SQLite's manual for ALTER TABLE. */
static bool rename_staged(Sqlite *lite, Arena *arena, Error *err)
{
    Names taken;
    bool has_counters;

    if (!sqlite_query(lite, arena, &taken, err,
                      "SELECT name FROM sqlite_master WHERE type <> 'trigger'"
                      " AND lower('" STAGED
                      "' || name) IN (SELECT lower(name) FROM sqlite_master)") ||

        !sqlite_has_table(lite, "sqlite_sequence", &has_counters, err))
        return false;
    if (taken.count > 0)
        return FAIL(err, ERROR_REFUSED, "drop or rename it",
                    "%s already has something named %s, as a table of the chain is", lite->path,
                    taken.items[0]);
    if (has_counters && !sqlite_run(lite, err,
                                    "UPDATE sqlite_sequence SET name = substr(name, %d)"
                                    " WHERE name GLOB '" STAGED "*'",
                                    (int)sizeof STAGED))
        return false;
        /* Each of the three holds the staged name, and the first STAGED in it is where that starts.
         */
#define UNSTAGED(column)                                                   \
    column " = substr(" column ", 1, instr(" column ", '" STAGED "') - 1)" \
           " || substr(" column ", instr(" column ", '" STAGED "') + length('" STAGED "'))"
    bool ok = sqlite_run(lite, err, "PRAGMA writable_schema = ON") &&
              sqlite_run(lite, err,
                         "UPDATE sqlite_master SET " UNSTAGED("name") ", " UNSTAGED(
                             "tbl_name") ", " UNSTAGED("sql") " WHERE tbl_name GLOB '" STAGED "*'");
    return sqlite_reload_schema(lite, ok, err);
}

/* A table that is kept has the operator's indexes and checks. */
static bool complete_table(Sqlite *lite, size_t place, void *kept, Error *err)
{
    const Table *table = &lite->seed->schema->tables[place];
    Arena arena = {0};
    SqliteLayout layout = {0};
    Fault fault = {0};
    bool ok = map_get(kept, slice_of(sqlite_table_name(lite, table, &arena))) ||
              (sqlite_layout(lite, table, &arena, &layout, err) &&
               sqlite_drop_broken_checks(lite, table, &layout, err));

    for (size_t i = 0; ok && i < layout.index_count; i++)
        ok = sqlite_create_index(lite, layout.name, &layout.indexes[i], &fault, err) &&
             check_seeded_rows(table, &fault, err);
    arena_free(&arena);
    return ok;
}

static bool publish(Sqlite *lite, Error *err)
{
    const Schema *schema = lite->seed->schema;
    Arena arena = {0};
    Names additions, kept_names = {0};
    Map kept = {0};
    bool ok =
        sqlite_query(lite, &arena, &additions, err,
                     "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL"
                     " AND type IN ('index', 'trigger') AND name NOT GLOB 'tailrace_*'") &&
        sqlite_query(lite, &arena, &kept_names, err,
                     "SELECT name FROM tailrace_seed WHERE kind = 'kept'");

    for (size_t i = 0; ok && i < kept_names.count; i++)
        map_put(&kept, slice_of(kept_names.items[i]), lite);
    ok = ok && make_room(lite, &kept, &arena, err);
    for (size_t i = 0; ok && i < schema->table_count; i++)
        if (map_get(&kept, slice_of(sqlite_table_name(lite, &schema->tables[i], &arena))))
            ok = refill_table(lite, &schema->tables[i], &arena, err);
    ok =
        ok && sqlite_run(lite, err, "DROP TABLE tailrace_seed") && rename_staged(lite, &arena, err);
    ok = ok && sqlite_for_each_table(lite, schema, complete_table, &kept, err) &&
         sqlite_create_views(lite, schema, NULL, err) &&
         restore_additions(lite, additions, &arena, err);
    map_free(&kept);
    arena_free(&arena);
    return ok;
}

bool sqlite_seed_commit(Target *target, const CursorRow *cursor, Error *err)
{
    Sqlite *lite = sqlite_of(target);

    if (!check_seeding(lite, err) || !sqlite_run(lite, err, "COMMIT") ||
        !sqlite_sync_lazily(lite, false, err) || !sqlite_run(lite, err, "BEGIN IMMEDIATE") ||
        !publish(lite, err) || !sqlite_write_cursor(target, cursor, err))
        return break_off(lite);
    return sqlite_commit(target, err);
}
