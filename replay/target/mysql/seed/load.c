/* The seed's operations: staging the tables, loading and indexing them, and giving up. */
#include <mysqld_error.h>
#include <stdio.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/refusals.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/notes.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/seed/seed.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"
#include "replay/target/mysql/write.h"

/* The detail of an ENTRY_KEPT: the clauses that add the indexes that were dropped for the load. */
#define JOURNAL_COLUMNS \
    "(kind VARCHAR(16), name VARCHAR(160), detail LONGTEXT NOT NULL, PRIMARY KEY (kind, name))"

NumberedName mydb_numbered(const char *prefix, size_t number)
{
    NumberedName name;

    snprintf(name.text, sizeof name.text, "%s%zu", prefix, number);
    return name;
}

bool mydb_journal_read(Mydb *db, const char *kind, Arena *arena, Names *out, Error *err)
{
    return mydb_query(db, arena, out, err, "SELECT name FROM " MYDB_JOURNAL " WHERE kind = %S",
                      kind);
}

static bool journal_add(Mydb *db, const char *kind, const char *name, const char *detail,
                        Error *err)
{
    return mydb_run(db, err, "INSERT INTO " MYDB_JOURNAL " VALUES (%S, %S, %S)", kind, name,
                    detail);
}

/* A table of the seed, under the name that it has until the swap. */
typedef struct {
    const Table *table;
    const Table *former; /* as the target has it now, if this is a reseed and it has it */
    NumberedName name;
    MydbLayout layout;
    size_t check_count; /* its checks come first among the parts */
    Arena arena;
} Staged;

static bool check_seeding(const Mydb *db, Error *err)
{
    if (!db->seed)
        refuse_ended(&db->target, "seed", err);
    return db->seed;
}

static bool find_place(const Mydb *db, const Table *table, size_t *out, Error *err)
{
    if (!stop_check(err) || !check_seeding(db, err))
        return false;
    const Schema *schema = db->seed->schema;
    const Table *found = schema_table(schema, table->schema, table->name);

    *out = found ? (size_t)(found - schema->tables) : 0;
    return found || FAIL(err, ERROR_FAILED, NULL, "table %s is not part of the seed", table->name);
}

static bool lay_out(Mydb *db, size_t place, Staged *staged, Error *err)
{
    const MydbLayout *layout = &staged->layout;
    const Table *table = &db->seed->schema->tables[place];

    *staged = (Staged){.table = table, .name = mydb_numbered(MYDB_STAGED, place)};
    if (db->seed->replaces)
        staged->former = schema_table(db->seed->replaces, table->schema, table->name);
    if (!stop_check(err) || !mydb_layout(db, table, &staged->arena, &staged->layout, err))
        return false;
    while (staged->check_count < layout->part_count &&
           layout->parts[staged->check_count].kind == PART_CHECK)
        staged->check_count++;
    return true;
}

/* A chain does not say which checks are NOT VALID, and so broken by rows that the source holds.
 * MariaDB can load past its checks, which spares the copy of the table that adding one costs. MySQL
 * cannot, and gets them afterwards. */
static bool create_table(Mydb *db, const Staged *staged, Error *err)
{
    notes_log(staged->layout.notes, NULL);
    return mydb_create_table(db, staged->table, &staged->layout, "", staged->name.text, err) &&
           mydb_alter(db, staged->table, staged->name.text, "", staged->layout.parts,
                      db->is_mariadb ? staged->check_count : 0, &(Fault){0}, err);
}

/* LIKE copies all but the foreign keys, the triggers and the counter. Ordinary indexes are quicker
 * to build once the rows are in, so they go, unless the server needs one for the counter. */
static bool copy_table(Mydb *db, Staged *staged, Error *err)
{
    const char *name = staged->name.text;
    Definitions live, copied;
    Buffer drops = {0}, dropped = {0};

    if (!mydb_run(db, err, "CREATE TABLE %N LIKE %N", name, staged->table->name) ||
        !mydb_definitions(db, staged->table->name, &staged->arena, &live, err) ||
        (live.next_id &&
         !mydb_run(db, err, "ALTER TABLE %N AUTO_INCREMENT = %s", name, live.next_id)) ||
        (staged->former && !mydb_migrate_empty(db, name, staged->former, staged->table, err)) ||
        !mydb_definitions(db, name, &staged->arena, &copied, err))
        return WRAP(err, "table %s", staged->table->name);
    for (const Definition *index = copied.items; index < copied.items + copied.count; index++) {
        if (index->kind != DEFINED_INDEX)
            continue;
        mydb_format(&drops, "%sDROP INDEX %N", drops.size ? ", " : "", index->name);
        buffer_printf(&dropped, "%s%s", dropped.size ? ", ADD " : "ADD ", index->sql);
    }
    bool ok = drops.size == 0 || mydb_run(db, err, "ALTER TABLE %N %s", name, buffer_text(&drops));
    ok = (ok || err->kind == ERROR_REFUSED) &&
         journal_add(db, ENTRY_KEPT, name, ok ? buffer_text(&dropped) : "", err);
    buffer_free(&drops);
    buffer_free(&dropped);
    return ok;
}

static bool open_seed(Mydb *db, const SeedPlan *plan, Error *err)
{
    db->seed = plan;
    return !db->is_mariadb || mydb_run(db, err, "SET SESSION check_constraint_checks = 0");
}

void mydb_seed_leave(Mydb *db)
{
    /* A session that may still skip checks must not go on to replay. */
    if (db->seed && db->is_mariadb &&
        !mydb_run(db, &(Error){0}, "SET SESSION check_constraint_checks = 1"))
        mydb_close_connection(db);
    db->seed = NULL;
}

bool mydb_seed_discard(Target *target, Error *err)
{
    Mydb *db = mydb_of(target);

    mydb_rollback(target);
    /* The journal goes first, so that a seed that is half discarded is never resumed. */
    return mydb_drop_leftovers(db, MYDB_JOURNAL, err) && mydb_drop_leftovers(db, MYDB_STAGED, err);
}

bool mydb_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    Mydb *db = mydb_of(target);
    bool ok =
        mydb_check_names(db, plan->schema, err) && mydb_seed_discard(target, err) &&
        mydb_drop_leftovers(db, MYDB_RETIRED, err) && open_seed(db, plan, err) &&
        mydb_run(db, err, "CREATE TABLE " MYDB_JOURNAL " " JOURNAL_COLUMNS MYDB_OWN_TABLE_OPTIONS);

    for (size_t i = 0; ok && i < plan->schema->table_count; i++) {
        Staged staged;

        ok = lay_out(db, i, &staged, err) &&
             (seed_plan_keeps(plan, i) ? copy_table(db, &staged, err)
                                       : create_table(db, &staged, err));
        arena_free(&staged.arena);
    }
    ok = ok && journal_add(db, ENTRY_IDENTITY, seed_plan_identity(plan), "", err);
    if (!ok)
        mydb_rollback(target);
    return ok;
}

bool mydb_seed_resume(Target *target, const SeedPlan *plan, Arena *arena, Names *saved, Error *err)
{
    Mydb *db = mydb_of(target);
    Names identity;

    *saved = (Names){0};
    if (!mydb_journal_read(db, ENTRY_IDENTITY, arena, &identity, err))
        return db->last_error == ER_NO_SUCH_TABLE;
    /* The lock waits for any commit that a killed process had already sent. */
    if (names_contain(identity, seed_plan_identity(plan)) &&
        !mydb_query(db, arena, saved, err,
                    "SELECT name FROM " MYDB_JOURNAL " WHERE kind = '" ENTRY_SAVED "' %s",
                    db->locked ? "LOCK IN SHARE MODE" : ""))
        return false;
    if (saved->count == 0 || open_seed(db, plan, err))
        return true;
    *saved = (Names){0};
    mydb_rollback(target);
    return false;
}

static bool open_step(Mydb *db, Error *err)
{
    return db->transaction == MYDB_OUTSIDE ? mydb_begin(&db->target, TX_WRITE, err)
                                           : mydb_check_not_lost(db, err);
}

bool mydb_seed_rows(Target *target, const RowSet *inserts, Error *err)
{
    Mydb *db = mydb_of(target);
    Fault fault = {0};
    MydbBatch batch = {.db = db, .fault = &fault};
    size_t place;
    bool ok = find_place(db, inserts->table, &place, err) && open_step(db, err) &&
              mydb_add_set(&batch, inserts, 0, mydb_numbered(MYDB_STAGED, place).text, err) &&
              mydb_batch_flush(&batch, err) && check_seeded_rows(inserts->table, &fault, err);

    mydb_batch_free(&batch);
    if (!ok)
        mydb_rollback(target);
    return ok;
}

bool mydb_seed_save(Target *target, const char *note, Error *err)
{
    Mydb *db = mydb_of(target);

    if (!check_seeding(db, err) || !open_step(db, err))
        return false;
    /* It adds no row if the journal is another seed's by now. */
    bool sent =
        mydb_run(db, err,
                 "INSERT INTO " MYDB_JOURNAL " SELECT '" ENTRY_SAVED "', %S, '' FROM " MYDB_JOURNAL
                 " WHERE kind = '" ENTRY_IDENTITY "' AND name = %S",
                 note, seed_plan_identity(db->seed));
    if (sent && mysql_affected_rows(db->handle) == 1)
        return mydb_commit(target, err);
    if (sent || db->last_error == ER_DUP_ENTRY)
        refuse_shared_seed(err);
    mydb_rollback(target);
    return false;
}

/* Leaves out each check that the rows break. */
static bool settle_checks(Mydb *db, Staged *staged, Definitions defined, bool is_kept, Error *err)
{
    const char *name = staged->name.text;
    Names found;

    for (const Definition *check = defined.items; check < defined.items + defined.count; check++) {
        if (check->kind != DEFINED_CHECK || !db->is_mariadb)
            continue;
        if (!mydb_allow_multi_statements(db, false, err) ||
            !mydb_query(db, &staged->arena, &found, err, "SELECT 1 FROM %N WHERE NOT %s LIMIT 1",
                        name, check->body + strlen("CHECK ")))
            return false;
        if (found.count > 0 &&
            !(mydb_note_left_out(db, "check", staged->table, check->name, BROKEN_BY_ROWS, err) &&
              mydb_run(db, err, "ALTER TABLE %N DROP CONSTRAINT %N", name, check->name)))
            return false;
    }
    if (db->is_mariadb || is_kept || staged->check_count == 0)
        return true;
    if (!mydb_list_constraints(db, name, "CHECK", &staged->arena, &found, err))
        return false;
    for (const MydbPart *check = staged->layout.parts;
         check < staged->layout.parts + staged->check_count; check++) {
        Fault fault = {0};

        if (!mydb_find_name(found, check->name) &&
            (!mydb_alter(db, staged->table, name, "", check, 1, &fault, err) ||
             (fault.kind &&
              !mydb_note_left_out(db, "check", staged->table, check->name, BROKEN_BY_ROWS, err))))
            return false;
    }
    return true;
}

static bool is_defined(Definitions defined, const char *name)
{
    for (size_t i = 0; i < defined.count; i++)
        if (mydb_find_name((Names){&defined.items[i].name, 1}, name))
            return true;
    return false;
}

/* What the live table has beyond the chain's definitions is the operator's. */
static bool add_operators_parts(Mydb *db, Staged *staged, Error *err)
{
    const char *table = staged->table->name;
    MydbLayout former = {0};
    Definitions live, defined;

    if (!db->seed->replaces)
        return true;
    if (!mydb_definitions(db, table, &staged->arena, &live, err) ||
        !mydb_definitions(db, staged->name.text, &staged->arena, &defined, err) ||
        (staged->former && !mydb_layout(db, staged->former, &staged->arena, &former, err)))
        return false;
    for (const Definition *part = live.items; part < live.items + live.count; part++) {
        if (part->kind == DEFINED_FOREIGN_KEY || text_starts_with(part->name, "tailrace_") ||
            is_defined(defined, part->name) || mydb_layout_has_part(&former, part->name) ||
            mydb_layout_has_part(&staged->layout, part->name))
            continue;
        if (mydb_allow_multi_statements(db, false, err) &&
            mydb_run(db, err, "ALTER TABLE %N ADD %s", staged->name.text, part->sql))
            continue;
        if (err->kind != ERROR_REFUSED)
            return false;
        log_warn("table %s: your %s does not fit the new table, and goes with the old one: %s",
                 table, part->sql, db->last_message);
    }
    return true;
}

/* Each ALTER TABLE is all or nothing, but may have been done just before a kill. */
static bool add_indexes(Mydb *db, Staged *staged, Error *err)
{
    const char *name = staged->name.text;
    MydbPart *missing = arena_alloc(&staged->arena, staged->layout.part_count, sizeof *missing);
    size_t count = 0;
    Fault fault = {0};
    Definitions defined;
    Names kept;

    if (!mydb_query(db, &staged->arena, &kept, err,
                    "SELECT detail FROM " MYDB_JOURNAL " WHERE kind = '" ENTRY_KEPT
                    "' AND name = %S",
                    name) ||
        !mydb_definitions(db, name, &staged->arena, &defined, err) ||
        !settle_checks(db, staged, defined, kept.count > 0, err))
        return false;
    if (kept.count > 0) {
        const MydbPart *last =
            staged->layout.part_count ? &staged->layout.parts[staged->layout.part_count - 1] : NULL;
        bool is_due = *kept.items[0];

        for (size_t i = 0; i < defined.count; i++)
            is_due &= defined.items[i].kind != DEFINED_INDEX;
        if (is_due && !(mydb_alter(db, staged->table, name, kept.items[0], NULL, 0, &fault, err) &&
                        check_seeded_rows(staged->table, &fault, err)))
            return false;
        /* A table with no key needs our index to find its rows by. It may have it already. */
        return !last || !last->is_ours ||
               mydb_run(db, err, "ALTER TABLE %N ADD INDEX %N %s", name, last->name, last->body) ||
               err->kind == ERROR_REFUSED;
    }
    for (size_t i = staged->check_count; i < staged->layout.part_count; i++)
        if (!is_defined(defined, staged->layout.parts[i].name))
            missing[count++] = staged->layout.parts[i];
    return mydb_alter(db, staged->table, name, "", missing, count, &fault, err) &&
           check_seeded_rows(staged->table, &fault, err) && add_operators_parts(db, staged, err);
}

static bool index_table(Mydb *db, size_t place, Error *err)
{
    /* The server goes on with an ALTER TABLE whose client was killed. This lock outlasts it. */
    static const char lock[] = "concat(" MYDB_LOCK_NAME ", '/%zu')";
    char lock_name[sizeof lock + sizeof(NumberedName)];
    Staged staged;
    Names answer = {0};

    snprintf(lock_name, sizeof lock_name, lock, place);
    bool ok = lay_out(db, place, &staged, err) &&
              (db->transaction == MYDB_OUTSIDE || mydb_commit(&db->target, err));
    while (ok && !names_contain(answer, "1"))
        ok = stop_check(err) &&
             mydb_query(db, &staged.arena, &answer, err, "SELECT get_lock(%s, 5)", lock_name);
    ok = ok &&
         mydb_query(db, &staged.arena, &answer, err,
                    "SELECT 1 FROM " MYDB_JOURNAL " WHERE kind = '" ENTRY_INDEXED "' AND name = %S",
                    staged.name.text);
    if (ok && answer.count == 0)
        ok = add_indexes(db, &staged, err) &&
             mydb_query(db, &staged.arena, &answer, err, "ANALYZE TABLE %N", staged.name.text) &&
             journal_add(db, ENTRY_INDEXED, staged.name.text, "", err);
    arena_free(&staged.arena);
    return mydb_run(db, ok ? err : &(Error){0}, "DO release_lock(%s)", lock_name) && ok;
}

bool mydb_seed_index(Target *target, const Table *table, Error *err)
{
    size_t place;

    return find_place(mydb_of(target), table, &place, err) &&
           index_table(mydb_of(target), place, err);
}

bool mydb_seed_commit(Target *target, const CursorRow *cursor, Error *err)
{
    Mydb *db = mydb_of(target);
    Arena arena = {0};
    Names identity, indexed;
    bool ok = check_seeding(db, err) &&
              (db->transaction == MYDB_OUTSIDE || mydb_commit(target, err)) &&
              mydb_journal_read(db, ENTRY_IDENTITY, &arena, &identity, err) &&
              (names_contain(identity, seed_plan_identity(db->seed)) || refuse_shared_seed(err)) &&
              mydb_journal_read(db, ENTRY_INDEXED, &arena, &indexed, err);

    for (size_t i = 0;
         ok && indexed.count < db->seed->schema->table_count && i < db->seed->schema->table_count;
         i++)
        ok = index_table(db, i, err);
    ok = ok && mydb_seed_swap(db, cursor, err);
    arena_free(&arena);
    mydb_rollback(target);
    return ok;
}
