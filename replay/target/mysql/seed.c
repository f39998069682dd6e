/* DDL commits by itself, so a seed fills tables under other names. One RENAME TABLE then puts them
 * and the cursor in place together. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/views.h"
#include "replay/target/mysql/write.h"

typedef struct {
    char text[48];
} TableName;

static TableName numbered(const char *prefix, size_t number)
{
    TableName name;

    snprintf(name.text, sizeof name.text, "%s%zu", prefix, number);
    return name;
}

/* A table of the seed, under the name that it has until the swap. */
typedef struct {
    const Table *table;
    TableName name;
    MydbLayout layout;
    size_t check_count; /* its checks come first among the parts */
    Arena arena;
} Staged;

static bool lay_out(Mydb *db, size_t place, Staged *staged, Error *err)
{
    const MydbLayout *layout = &staged->layout;

    *staged =
        (Staged){.table = &db->seed->schema->tables[place], .name = numbered(MYDB_STAGED, place)};
    if (!stop_check(err) || !mydb_layout(db, staged->table, &staged->arena, &staged->layout, err))
        return false;
    while (staged->check_count < layout->part_count &&
           layout->parts[staged->check_count].kind == PART_CHECK)
        staged->check_count++;
    return true;
}

static bool add_parts(Mydb *db, const Staged *staged, size_t first, size_t end, Error *err)
{
    Fault fault = {0};

    return mydb_alter(db, staged->table, staged->name.text, "", staged->layout.parts + first,
                      end - first, &fault, err) &&
           check_seeded_rows(staged->table, &fault, err);
}

/* Checks are added while the table is empty: later they would cost a copy of it. */
static bool create_table(Mydb *db, const Staged *staged, Error *err)
{
    notes_log(staged->layout.notes, NULL);
    return mydb_create_table(db, staged->table, &staged->layout, "", staged->name.text, err) &&
           add_parts(db, staged, 0, staged->check_count, err);
}

/* One at a time, leaving out those that the rows break. */
static bool add_checks_back(Mydb *db, const Staged *staged, Error *err)
{
    for (size_t i = 0; i < staged->check_count; i++) {
        const MydbPart *check = &staged->layout.parts[i];
        Fault fault = {0};

        if (!mydb_alter(db, staged->table, staged->name.text, "", check, 1, &fault, err))
            return false;
        if (fault.kind)
            log_warn("table %s: check %s is left out: rows of the full backup break it",
                     staged->table->name, check->name);
    }
    return true;
}

/* Indexes are quicker to build once the rows are in. */
static bool complete_table(Mydb *db, const Staged *staged, Error *err)
{
    if (map_get(&db->unchecked, slice_of(staged->name.text)) && !add_checks_back(db, staged, err))
        return false;
    return add_parts(db, staged, staged->check_count, staged->layout.part_count, err);
}

static bool for_each_table(Mydb *db, bool (*step)(Mydb *db, const Staged *staged, Error *err),
                           Error *err)
{
    bool ok = true;

    for (size_t i = 0; ok && i < db->seed->schema->table_count; i++) {
        Staged staged;

        ok = lay_out(db, i, &staged, err) && step(db, &staged, err);
        arena_free(&staged.arena);
    }
    return ok;
}

bool mydb_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    Mydb *db = mydb_of(target);
    bool ok = mydb_check_names(plan->schema, err) && mydb_drop_leftovers(db, MYDB_STAGED, err) &&
              mydb_drop_leftovers(db, MYDB_RETIRED, err);

    db->seed = ok ? plan : NULL;
    ok = ok && for_each_table(db, create_table, err);
    if (!ok)
        mydb_rollback(target);
    return ok;
}

static bool check_seeding(const Mydb *db, Error *err)
{
    return db->seed || refuse_ended(&db->target, "seed", err);
}

static bool load(Mydb *db, const RowSet *inserts, const char *name, Fault *fault, Error *err)
{
    MydbBatch batch = {.db = db, .fault = fault};

    *fault = (Fault){0};
    bool ok = mydb_begin(&db->target, TX_WRITE, err) &&
              mydb_add_set(&batch, inserts, 0, name, err) && mydb_batch_flush(&batch, err) &&
              (fault->kind || mydb_commit(&db->target, err));
    mydb_abandon(db);
    mydb_batch_free(&batch);
    return ok;
}

/* A chain does not say which checks are NOT VALID, and so broken by rows that the source holds. */
static bool drop_checks(Mydb *db, const char *name, Error *err)
{
    Arena arena = {0};
    Names checks;
    bool ok = mydb_list_constraints(db, name, "CHECK", &arena, &checks, err);

    for (size_t i = 0; ok && i < checks.count; i++)
        ok = mydb_run(db, err, "ALTER TABLE %N DROP CONSTRAINT %N", name, checks.items[i]);
    map_put(&db->unchecked, slice_of(name), db);
    arena_free(&arena);
    return ok;
}

bool mydb_seed_rows(Target *target, const RowSet *inserts, Error *err)
{
    Mydb *db = mydb_of(target);
    Fault fault;

    if (!check_seeding(db, err))
        return false;
    const Table *table =
        schema_table(db->seed->schema, inserts->table->schema, inserts->table->name);
    if (!table)
        return FAIL(err, ERROR_FAILED, NULL, "table %s is not part of the seed",
                    inserts->table->name);
    TableName name = numbered(MYDB_STAGED, (size_t)(table - db->seed->schema->tables));
    if (!load(db, inserts, name.text, &fault, err))
        return false;
    if (fault.kind == FAULT_CONSTRAINT &&
        (!drop_checks(db, name.text, err) || !load(db, inserts, name.text, &fault, err)))
        return false;
    return check_seeded_rows(table, &fault, err);
}

/* The clauses of the RENAME TABLE, and of the one that undoes it. */
typedef struct {
    Mydb *db;
    Names existing;
    Map retired;
    Buffer forward, back;
} Swap;

static void add_rename(Swap *swap, const char *from, const char *to)
{
    Buffer back = {0};

    mydb_format(&swap->forward, "%s%N TO %N", swap->forward.size ? ", " : "", from, to);
    mydb_format(&back, "%N TO %N%s%s", to, from, swap->back.size ? ", " : "",
                buffer_text(&swap->back));
    buffer_free(&swap->back);
    swap->back = back;
}

static void retire(Swap *swap, const char *name, const char *new_name)
{
    if (!mydb_table_is_among(swap->db, swap->existing, name) ||
        map_get(&swap->retired, slice_of(name)))
        return;
    add_rename(swap, name, new_name ? new_name : numbered(MYDB_RETIRED, swap->retired.count).text);
    map_put(&swap->retired, slice_of(name), swap);
}

static void retire_all(Swap *swap, const Schema *schema)
{
    for (size_t i = 0; i < schema->table_count; i++)
        retire(swap, schema->tables[i].name, NULL);
    for (size_t i = 0; i < schema->view_count; i++)
        retire(swap, schema->views[i].name, NULL);
}

static bool plan_swap(Swap *swap, const SeedPlan *plan, Error *err)
{
    if (plan->replaces) {
        retire_all(swap, plan->replaces);
        retire_all(swap, plan->schema);
    }
    for (size_t i = 0; plan->emptied && i < plan->emptied->table_count; i++) {
        const char *name = plan->emptied->tables[i].name;
        TableName empty = numbered(MYDB_STAGED "empty_", i);

        if (!mydb_table_is_among(swap->db, swap->existing, name) ||
            map_get(&swap->retired, slice_of(name)))
            continue;
        if (!mydb_run(swap->db, err, "CREATE TABLE %N LIKE %N", empty.text, name))
            return false;
        retire(swap, name, NULL);
        add_rename(swap, empty.text, name);
    }
    for (size_t i = 0; i < plan->schema->table_count; i++)
        add_rename(swap, numbered(MYDB_STAGED, i).text, plan->schema->tables[i].name);
    retire(swap, "tailrace_cursor", MYDB_RETIRED "cursor");
    retire(swap, "tailrace_schema", MYDB_RETIRED "schema");
    add_rename(swap, MYDB_STAGED "cursor", "tailrace_cursor");
    add_rename(swap, MYDB_STAGED "schema", "tailrace_schema");
    if (plan->schema->view_count)
        add_rename(swap, MYDB_STAGED_VIEWS, MYDB_DUE_VIEWS);
    return true;
}

/* No lock can be held across a RENAME, so the cursor is compared after it too, and the swap is
 * undone if a promotion came in between. */
static bool confirm_swap(Swap *swap, int64_t generation, Arena *arena, Error *err)
{
    char expected[24];
    Names found;

    if (!map_get(&swap->retired, slice_of("tailrace_cursor")))
        return true;
    if (!mydb_query(swap->db, arena, &found, err,
                    "SELECT coalesce(max(generation), 0) FROM " MYDB_RETIRED "cursor"))
        return false;
    snprintf(expected, sizeof expected, "%" PRId64, generation - 1);
    return names_contain(found, expected) ||
           (mydb_run(swap->db, err, "RENAME TABLE %s", buffer_text(&swap->back)) &&
            refuse_moved_cursor(err));
}

static bool swap_in(Mydb *db, const CursorRow *cursor, Error *err)
{
    Swap swap = {.db = db};
    Arena arena = {0};
    CursorRow stored, staged = *cursor;
    bool ok = mydb_read_cursor(&db->target, !cursor->schema, &arena, &stored, err) &&
              (stored.generation == cursor->generation - 1 || refuse_moved_cursor(err));

    if (!cursor->schema)
        staged.schema = stored.schema;
    ok = ok && mydb_stage_cursor(db, MYDB_STAGED, &staged, err) &&
         mydb_list_tables(db, "%", &arena, &swap.existing, err) &&
         plan_swap(&swap, db->seed, err) &&
         mydb_run(db, err, "RENAME TABLE %s", buffer_text(&swap.forward)) &&
         confirm_swap(&swap, cursor->generation, &arena, err);
    map_free(&swap.retired);
    buffer_free(&swap.forward);
    buffer_free(&swap.back);
    arena_free(&arena);
    return ok;
}

bool mydb_sweep(Mydb *db, Error *err)
{
    if (!db->swept)
        db->swept = mydb_create_due_views(db, err) && mydb_drop_leftovers(db, MYDB_RETIRED, err);
    return db->swept;
}

static bool complete(Mydb *db, const CursorRow *cursor, Error *err)
{
    const Schema *schema = db->seed->schema;

    if (!for_each_table(db, complete_table, err))
        return false;
    if (schema->view_count && !mydb_stage_views(db, schema, err))
        return false;
    db->swept = false;
    return swap_in(db, cursor, err) && mydb_sweep(db, err);
}

bool mydb_seed_commit(Target *target, const CursorRow *cursor, Error *err)
{
    Mydb *db = mydb_of(target);
    bool ok = check_seeding(db, err) && complete(db, cursor, err);

    mydb_rollback(target);
    return ok;
}
