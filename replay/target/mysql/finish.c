/* Readying the database for writers: what was left out is tried again, and what was held back goes
 * in. Foreign keys wait until then, since MySQL lets few columns and indexes change under one. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "replay/target/common/counters.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/sql.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/notes.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/triggers.h"
#include "replay/target/mysql/views.h"

static bool try_foreign_key(Mydb *db, const Table *table, const ForeignKey *key, const char *name,
                            Error *err)
{
    ForeignKey plain = *key;
    Buffer clause = {0};

    /* RESTRICT is MariaDB's default, and its ALTER TABLE turns a spelled-out one into NO ACTION. */
    if (db->is_mariadb && key->on_delete == FK_RESTRICT)
        plain.on_delete = FK_NO_ACTION;
    if (db->is_mariadb && key->on_update == FK_RESTRICT)
        plain.on_update = FK_NO_ACTION;
    sql_bare_foreign_key(&plain, name, &clause);
    bool ok =
        mydb_ddl(db, table->name, err, "ALTER TABLE %N ADD %s", table->name, buffer_text(&clause));
    buffer_free(&clause);
    return ok;
}

/* With foreign_key_checks off the server adds a key without looking at the rows. That is right for
 * a MySQL source, which enforces its keys whatever old rows it holds. In PostgreSQL, a row without
 * its parent shows a key that is NOT VALID or NOT ENFORCED. */
static bool find_orphans(Mydb *db, const Table *table, const ForeignKey *key, Arena *arena,
                         bool *found, Error *err)
{
    Names row = {0};
    bool ok = table->dialect == DIALECT_MYSQL ||
              mydb_query(db, arena, &row, err, "%s", sql_orphan_query(table, key, arena)) ||
              err->kind == ERROR_REFUSED;

    *found = row.count > 0;
    return ok;
}

static bool add_foreign_keys(Mydb *db, const Schema *schema, const Table *table, Arena *arena,
                             Error *err)
{
    Names stored;

    if (table->foreign_key_count == 0)
        return true;
    if (!mydb_list_constraints(db, table->name, "FOREIGN KEY", arena, &stored, err))
        return false;
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const ForeignKey *key = &table->foreign_keys[i];
        const char *obstacle =
            layout_foreign_key_obstacle(&mydb_abilities, schema, table, key, arena);
        bool ok, is_broken = false;

        if (mydb_find_name(stored, key->name))
            continue;
        if (!obstacle && !find_orphans(db, table, key, arena, &is_broken, err))
            return false;
        if (obstacle || is_broken)
            ok = mydb_note_left_out(db, "foreign key", table, key->name,
                                    obstacle ? obstacle : BROKEN_BY_ROWS, err);
        else if (try_foreign_key(db, table, key, key->name, err) ||
                 (err->kind == ERROR_REFUSED &&
                  try_foreign_key(db, table, key, mydb_distinct_name(key->name, arena), err)))
            ok = mydb_erase_note(db, "foreign key",
                                 arena_printf(arena, "%s.%s", table->name, key->name), err);
        else
            ok = err->kind == ERROR_REFUSED &&
                 mydb_note_refusal(db, "foreign key", table, key->name, err);
        if (!ok)
            return false;
    }
    return true;
}

/* Tries again each check and index that is missing, and drops those that only replay needed. */
static bool complete_table(Mydb *db, const Table *table, bool is_promoted, Arena *arena, Error *err)
{
    MydbLayout layout;
    MydbPart *missing;
    size_t count;
    Names indexes;

    if (!mydb_layout(db, table, arena, &layout, err))
        return err->kind == ERROR_REFUSED;
    if (!mydb_missing_parts(db, table, &layout, arena, &missing, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        Fault fault = {0};

        if (!mydb_alter(db, table, table->name, "", &missing[i], 1, &fault, err) ||
            (fault.kind && !mydb_note_left_out(db, mydb_part_kind(&missing[i]), table,
                                               missing[i].name, BROKEN_BY_ROWS, err)))
            return false;
    }

    /* A counter needs an index from the start, but by now it may have the source's own. The index
     * that finds rows without a key stays after a restore, which may yet be followed. */
    const char *spare[] = {layout.counter_is_indexed && *layout.counter_column ? "tailrace_counter"
                                                                               : NULL,
                           is_promoted && !table->primary_key ? "tailrace_find" : NULL};
    for (size_t i = 0; i < ARRAY_LEN(spare); i++) {
        if (spare[i] && !mydb_list_parts(db, table->name, "index", arena, &indexes, err))
            return false;
        if (spare[i] && names_contain(indexes, spare[i]) &&
            !mydb_ddl(db, table->name, err, "ALTER TABLE %N DROP INDEX %N", table->name,
                      spare[i]) &&
            err->kind != ERROR_REFUSED)
            return false;
    }
    return true;
}

/* The counter may be past the data already, and ALTER TABLE would move it back. */
static bool move_counter(Mydb *db, const Table *table, const Column *column, Sequences sequences,
                         int64_t margin, Arena *arena, SequenceMove *out, Error *err)
{
    Names found;

    if (!mydb_query(db, arena, &found, err,
                    "SELECT greatest(coalesce(max(%N), 0), 0), (SELECT auto_increment"
                    " FROM information_schema.tables" MYDB_THIS_TABLE ") FROM %N",
                    column->name, table->name, table->name))
        return false;
    uint64_t highest = strtoull(found.items[0], NULL, 10);
    uint64_t next = strtoull(found.items[1], NULL, 10);
    uint64_t wanted;
    if (highest < INT64_MAX)
        wanted = (uint64_t)counter_next_value(table, column, sequences, (int64_t)highest, margin);
    else if (__builtin_add_overflow(highest, (uint64_t)margin + 1, &wanted))
        wanted = UINT64_MAX;
    *out = counter_move(table, column, MAX(wanted, next), arena);
    return wanted <= next || mydb_ddl(db, table->name, err, "ALTER TABLE %N AUTO_INCREMENT = %s",
                                      table->name, out->next);
}

bool mydb_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                 Arena *arena, SequenceMoves *out, Error *err)
{
    Mydb *db = mydb_of(target);
    SequenceMove *moves = arena_alloc(arena, schema->table_count, sizeof *moves);
    CursorRow cursor;
    bool has_follower;

    *out = (SequenceMoves){.items = moves};
    if (!mydb_check_not_lost(db, err) || !mydb_is_locked(target, &has_follower, err) ||
        !mydb_read_cursor(target, false, arena, &cursor, err))
        return false;
    if (!has_follower && !mydb_complete_swap(db, err))
        return false;

    /* A foreign key needs the index of its parent, which may be among the missing. */
    for (size_t i = 0; i < schema->table_count; i++)
        if (!complete_table(db, &schema->tables[i], cursor.promoted, arena, err))
            return false;
    for (size_t i = 0; i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        const Column *column = mydb_counter(table);

        if (!add_foreign_keys(db, schema, table, arena, err) ||
            (column &&
             !move_counter(db, table, column, sequences, margin, arena, &moves[out->count++], err)))
            return WRAP(err, "table %s", table->name);
    }
    return mydb_create_views(db, schema, schema, err) && mydb_put_back_triggers(db, NULL, err) &&
           mydb_resume(db, err);
}
