/* The end of a seed: one RENAME TABLE, and what must come before and after it.
 *
 * Views and grants go by a table's name, and so pass to its successor by themselves. Triggers and
 * foreign keys go with the table. So the triggers are held, as for replay; and the foreign keys go
 * through the swap in a table, from which whoever takes the lock next makes them again if the seed
 * did not live to. */
#include <inttypes.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/views.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/seed/seed.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/triggers.h"
#include "replay/target/mysql/views.h"
#include "replay/target/mysql/wire.h"

/* The swap renames the first to the second. It outlasts the retired tables, since a foreign key's
 * name is free only once they are gone. */
#define STAGED_KEYS MYDB_STAGED "keys"
#define DUE_KEYS "tailrace_due_keys"

/* The clauses of the RENAME TABLE, and of the one that undoes it. */
typedef struct {
    Mydb *db;
    Names existing;
    bool is_prepared;
    Map retired;
    Map copied; /* of the retired tables, those whose successor is a copy of their definition */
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
    add_rename(swap, name,
               new_name ? new_name : mydb_numbered(MYDB_RETIRED, swap->retired.count).text);
    map_put(&swap->retired, slice_of(name), swap);
}

/* In a prepared target the views are the operator's, and stay unless the source has changed them.
 */
static bool keeps_view(const Swap *swap, const View *view)
{
    const SeedPlan *plan = swap->db->seed;

    return swap->is_prepared && mydb_table_is_among(swap->db, swap->existing, view->name) &&
           (!plan->replaces ||
            (views_contain(plan->replaces, view) && views_contain(plan->schema, view)));
}

static bool stage_views(Swap *swap, const Schema *schema, Arena *arena, Error *err)
{
    View *views = arena_alloc(arena, schema->view_count, sizeof *views);
    Schema due = *schema;

    due.views = views;
    due.view_count = 0;
    for (size_t i = 0; i < schema->view_count; i++)
        if (!keeps_view(swap, &schema->views[i]))
            views[due.view_count++] = schema->views[i];
    if (due.view_count == 0)
        return true;
    add_rename(swap, MYDB_STAGED_VIEWS, MYDB_DUE_VIEWS);
    return mydb_stage_views(swap->db, &due, err);
}

static void retire_all(Swap *swap, const Schema *schema)
{
    for (size_t i = 0; i < schema->table_count; i++)
        retire(swap, schema->tables[i].name, NULL);
    for (size_t i = 0; i < schema->view_count; i++)
        if (!keeps_view(swap, &schema->views[i]))
            retire(swap, schema->views[i].name, NULL);
}

static bool check_still_empty(Mydb *db, const Table *table, Error *err)
{
    bool has_rows;

    return mydb_has_rows(&db->target, table, &has_rows, err) &&
           (!has_rows || FAIL(err, ERROR_REFUSED, "stop what writes to it, and empty it",
                              "table %s: rows were written to it during the seed", table->name));
}

static bool plan_swap(Swap *swap, const SeedPlan *plan, Arena *arena, Error *err)
{
    Names kept;

    if (!mydb_journal_read(swap->db, ENTRY_KEPT, arena, &kept, err))
        return false;
    swap->is_prepared = kept.count > 0;
    for (size_t i = 0; i < kept.count; i++) {
        const Table *table =
            &plan->schema->tables[strtoul(kept.items[i] + strlen(MYDB_STAGED), NULL, 10)];

        if (!plan->replaces && !check_still_empty(swap->db, table, err))
            return false;
        retire(swap, table->name, NULL);
        map_put(&swap->copied, slice_of(table->name), swap);
    }
    if (plan->replaces) {
        retire_all(swap, plan->replaces);
        retire_all(swap, plan->schema);
    }
    for (size_t i = 0; plan->emptied && i < plan->emptied->table_count; i++) {
        const char *name = plan->emptied->tables[i].name;
        NumberedName empty = mydb_numbered(MYDB_STAGED "empty_", i);

        if (!mydb_table_is_among(swap->db, swap->existing, name) ||
            map_get(&swap->retired, slice_of(name)))
            continue;
        if (!mydb_run(swap->db, err, "CREATE TABLE %N LIKE %N", empty.text, name))
            return false;
        retire(swap, name, NULL);
        add_rename(swap, empty.text, name);
        map_put(&swap->copied, slice_of(name), swap);
    }
    for (size_t i = 0; i < plan->schema->table_count; i++)
        add_rename(swap, mydb_numbered(MYDB_STAGED, i).text, plan->schema->tables[i].name);
    retire(swap, "tailrace_cursor", MYDB_RETIRED "cursor");
    retire(swap, "tailrace_schema", MYDB_RETIRED "schema");
    add_rename(swap, MYDB_STAGED "cursor", "tailrace_cursor");
    add_rename(swap, MYDB_STAGED "schema", "tailrace_schema");
    add_rename(swap, MYDB_JOURNAL, MYDB_RETIRED "journal");
    return stage_views(swap, plan->schema, arena, err);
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
           (mydb_ddl(swap->db, NULL, err, "RENAME TABLE %s", buffer_text(&swap->back)) &&
            refuse_moved_cursor(err));
}

static bool has_foreign_key(const Schema *schema, const char *table, const char *stored_name)
{
    const Table *owner = NULL;

    for (size_t i = 0; schema && !owner && i < schema->table_count; i++)
        if (text_equal(schema->tables[i].name, table))
            owner = &schema->tables[i];
    for (size_t i = 0; owner && i < owner->foreign_key_count; i++)
        if (mydb_find_name((Names){&stored_name, 1}, owner->foreign_keys[i].name))
            return true;
    return false;
}

static bool has_successor(const Swap *swap, const SeedPlan *plan, const char *table)
{
    for (size_t i = 0; i < plan->schema->table_count; i++)
        if (text_equal(plan->schema->tables[i].name, table))
            return true;
    return map_get(&swap->copied, slice_of(table));
}

/* Of the foreign keys from and to the retired tables, it keeps the operator's. The chain's own wait
 * for finish, except in a prepared table, where they stay as the operator made them. */
static bool stage_foreign_keys(Swap *swap, const SeedPlan *plan, Arena *arena, Error *err)
{
    enum { TABLE, KEY, PARENT, WIDTH };
    Mydb *db = swap->db;
    size_t count = 0;
    Names keys;

    if (!mydb_query(db, arena, &keys, err,
                    "SELECT table_name, constraint_name, referenced_table_name"
                    " FROM information_schema.referential_constraints"
                    " WHERE constraint_schema = database()"))
        return false;
    for (const char *const *row = keys.items; row < keys.items + keys.count; row += WIDTH) {
        bool goes = map_get(&swap->retired, slice_of(row[TABLE]));
        bool was_chains = has_foreign_key(plan->replaces, row[TABLE], row[KEY]);
        bool is_chains = has_foreign_key(plan->schema, row[TABLE], row[KEY]);
        Definitions defined;

        if (goes ? !has_successor(swap, plan, row[TABLE]) ||
                       (map_get(&swap->copied, slice_of(row[TABLE])) ? was_chains && !is_chains
                                                                     : was_chains || is_chains)
                 : !map_get(&swap->retired, slice_of(row[PARENT])))
            continue;
        if (!mydb_definitions(db, row[TABLE], arena, &defined, err) ||
            (count++ == 0 &&
             !mydb_run(db, err,
                       "CREATE TABLE " STAGED_KEYS " (id INT PRIMARY KEY AUTO_INCREMENT,"
                       " child TEXT NOT NULL, name TEXT NOT NULL,"
                       " definition LONGTEXT NOT NULL)" MYDB_OWN_TABLE_OPTIONS)))
            return false;
        for (const Definition *key = defined.items; key < defined.items + defined.count; key++)
            if (key->kind == DEFINED_FOREIGN_KEY && text_equal(key->name, row[KEY]) &&
                !mydb_run(db, err, "INSERT INTO " STAGED_KEYS " VALUES (NULL, %S, %S, %S)",
                          row[TABLE], key->name, key->sql))
                return false;
    }
    if (count > 0)
        add_rename(swap, STAGED_KEYS, DUE_KEYS);
    return true;
}

static bool hold_triggers(const Swap *swap, const SeedPlan *plan, Arena *arena, Error *err)
{
    Names tables;

    if (!mydb_query(swap->db, arena, &tables, err,
                    "SELECT DISTINCT event_object_table FROM information_schema.triggers"
                    " WHERE event_object_schema = database()"))
        return false;
    for (size_t i = 0; i < tables.count; i++)
        if (map_get(&swap->retired, slice_of(tables.items[i])) &&
            has_successor(swap, plan, tables.items[i]) &&
            !mydb_hold_triggers(swap->db, tables.items[i], err))
            return false;
    return true;
}

/* Those of a table that the source has dropped would wait for promote in vain. */
static bool forget_triggers(const Swap *swap, const SeedPlan *plan, Error *err)
{
    for (size_t i = 0; plan->replaces && i < plan->replaces->table_count; i++) {
        const Table *old = &plan->replaces->tables[i];

        if (!has_successor(swap, plan, old->name) &&
            !mydb_forget_triggers(swap->db, old->name, err))
            return false;
    }
    return true;
}

/* One that points at a retired table is dropped first. */
static bool add_due_keys(Mydb *db, Error *err)
{
    enum { TABLE, KEY, SQL, WIDTH };
    Arena arena = {0};
    Names keys;

    if (!mydb_query(db, &arena, &keys, err,
                    "SELECT child, name, definition FROM " DUE_KEYS " ORDER BY id")) {
        arena_free(&arena);
        return db->last_error == ER_NO_SUCH_TABLE;
    }
    bool ok = true;
    for (const char *const *row = keys.items; ok && row < keys.items + keys.count; row += WIDTH) {
        ok = mydb_ddl(db, row[TABLE], err, "ALTER TABLE %N DROP FOREIGN KEY %N", row[TABLE],
                      row[KEY]) ||
             err->kind == ERROR_REFUSED;
        if (!ok || mydb_ddl(db, row[TABLE], err, "ALTER TABLE %N ADD %s", row[TABLE], row[SQL]))
            continue;
        ok = err->kind == ERROR_REFUSED;
        if (ok)
            log_warn(
                "table %s: your %s does not fit the new tables, and goes with the old ones: %s",
                row[TABLE], row[SQL], db->last_message);
    }
    arena_free(&arena);
    return ok && mydb_drop_leftovers(db, DUE_KEYS, err);
}

bool mydb_complete_swap(Mydb *db, Error *err)
{
    if (!db->swap_is_complete)
        db->swap_is_complete = mydb_create_due_views(db, err) &&
                               mydb_drop_leftovers(db, MYDB_RETIRED, err) && add_due_keys(db, err);
    return db->swap_is_complete;
}

bool mydb_seed_swap(Mydb *db, const CursorRow *cursor, Error *err)
{
    /* An earlier attempt at the swap may have left these. */
    static const char *const leftovers[] = {MYDB_STAGED "cursor", MYDB_STAGED "schema",
                                            MYDB_STAGED "empty_", MYDB_STAGED_VIEWS, STAGED_KEYS};
    const SeedPlan *plan = db->seed;
    Swap swap = {.db = db};
    Arena arena = {0};
    CursorRow stored, staged = *cursor;
    bool ok = mydb_read_cursor(&db->target, !cursor->schema, &arena, &stored, err) &&
              (stored.generation == cursor->generation - 1 || refuse_moved_cursor(err)) &&
              mydb_list_tables(db, "%", &arena, &swap.existing, err);

    if (!cursor->schema)
        staged.schema = stored.schema;
    for (size_t i = 0; ok && i < swap.existing.count; i++)
        for (size_t k = 0; ok && k < ARRAY_LEN(leftovers); k++)
            if (text_starts_with(swap.existing.items[i], leftovers[k]))
                ok = mydb_run(db, err, "DROP TABLE %N", swap.existing.items[i]);
    db->swap_is_complete = false;
    ok = ok && mydb_stage_cursor(db, MYDB_STAGED, &staged, err) &&
         plan_swap(&swap, plan, &arena, err) && stage_foreign_keys(&swap, plan, &arena, err) &&
         hold_triggers(&swap, plan, &arena, err) &&
         mydb_ddl(db, NULL, err, "RENAME TABLE %s", buffer_text(&swap.forward)) &&
         confirm_swap(&swap, cursor->generation, &arena, err) &&
         forget_triggers(&swap, plan, err) && mydb_complete_swap(db, err);
    map_free(&swap.retired);
    map_free(&swap.copied);
    buffer_free(&swap.forward);
    buffer_free(&swap.back);
    arena_free(&arena);
    return ok;
}
