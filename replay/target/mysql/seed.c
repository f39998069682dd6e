/* DDL commits by itself, so a seed fills tables under other names. One RENAME TABLE then puts them
 * and the cursor in place together. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/mysql/driver.h"

typedef struct {
    char text[48];
} TableName;

static TableName numbered(const char *prefix, size_t number)
{
    TableName name;

    snprintf(name.text, sizeof name.text, "%s%zu", prefix, number);
    return name;
}

/* One at a time, leaving out those that the rows break. */
static bool add_checks_back(Mydb *db, const Table *table, const char *name, const MydbPart *checks,
                            size_t count, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        Fault fault = {0};

        if (!mydb_alter(db, table, name, "", &checks[i], 1, &fault, err))
            return false;
        if (fault.kind)
            log_warn("table %s: check %s is left out: rows of the full backup break it",
                     table->name, checks[i].name);
    }
    return true;
}

/* Checks come first among the parts, and are added while the table is empty: later they would cost
 * a copy of it. Indexes are quicker to build at the end. */
static bool build(Mydb *db, size_t place, bool at_end, Error *err)
{
    const Table *table = &db->seed->schema->tables[place];
    TableName name = numbered(MYDB_STAGED, place);
    Arena arena = {0};
    Fault fault = {0};
    MydbLayout layout;
    size_t checks = 0;
    bool ok = stop_check(err) && mydb_layout(db, table, &arena, &layout, err);

    while (ok && checks < layout.part_count && layout.parts[checks].kind == PART_CHECK)
        checks++;
    if (ok && at_end) {
        ok = (!map_get(&db->unchecked, slice_of(name.text)) ||
              add_checks_back(db, table, name.text, layout.parts, checks, err)) &&
             mydb_alter(db, table, name.text, "", layout.parts + checks, layout.part_count - checks,
                        &fault, err);
    } else if (ok) {
        portable_log_notes(layout.notes, NULL);
        ok = mydb_create_table(db, table, &layout, "", name.text, err) &&
             mydb_alter(db, table, name.text, "", layout.parts, checks, &fault, err);
    }
    arena_free(&arena);
    return ok && portable_seed_fits(table, &fault, err);
}

bool mydb_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    Mydb *db = mydb_of(target);
    bool ok = mydb_check_names(plan->schema, err) && mydb_drop_leftovers(db, MYDB_STAGED, err) &&
              mydb_drop_leftovers(db, MYDB_RETIRED, err);

    db->seed = ok ? plan : NULL;
    for (size_t i = 0; ok && i < plan->schema->table_count; i++)
        ok = build(db, i, false, err);
    if (!ok)
        mydb_rollback(target);
    return ok;
}

static bool check_seeding(const Mydb *db, Error *err)
{
    return db->seed || FAIL(err, ERROR_TRANSIENT, NULL, "%s: the seed has ended", db->url.shown);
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
    return load(db, inserts, name.text, &fault, err) &&
           (fault.kind != FAULT_CONSTRAINT ||
            (drop_checks(db, name.text, err) && load(db, inserts, name.text, &fault, err))) &&
           portable_seed_fits(table, &fault, err);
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
    if (!mydb_lists(swap->db, swap->existing, name) || map_get(&swap->retired, slice_of(name)))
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

        if (!mydb_lists(swap->db, swap->existing, name) || map_get(&swap->retired, slice_of(name)))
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
            portable_cursor_moved(err));
}

static bool swap_in(Mydb *db, const CursorRow *cursor, Error *err)
{
    Swap swap = {.db = db};
    Arena arena = {0};
    CursorRow stored, staged = *cursor;
    bool ok = mydb_read_cursor(&db->target, !cursor->schema, &arena, &stored, err) &&
              (stored.generation == cursor->generation - 1 || portable_cursor_moved(err));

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

    for (size_t i = 0; i < schema->table_count; i++)
        if (!build(db, i, true, err))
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
