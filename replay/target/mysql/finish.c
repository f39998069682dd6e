/* Readying the database for writers. Foreign keys wait until then, since MySQL lets few columns and
 * indexes change under one. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "replay/target/common/counters.h"
#include "replay/target/common/sql.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/traits.h"

/* The table of schema that defines this stored key, or NULL. */
static const Table *owner_of(const Mydb *db, const Schema *schema, const char *table,
                             const char *key)
{
    for (size_t t = 0; t < schema->table_count; t++) {
        const Table *owner = &schema->tables[t];

        if (!mydb_table_is_among(db, (Names){&table, 1}, owner->name))
            continue;
        for (size_t k = 0; k < owner->foreign_key_count; k++)
            if (mydb_find_name((Names){&key, 1}, owner->foreign_keys[k].name))
                return owner;
    }
    return NULL;
}

bool mydb_drop_foreign_keys(Mydb *db, const Schema *schema, Error *err)
{
    Arena arena = {0};
    Names rows;
    bool ok = mydb_query(db, &arena, &rows, err,
                         "SELECT table_name, constraint_name"
                         " FROM information_schema.referential_constraints"
                         " WHERE constraint_schema = database()");

    for (size_t i = 0; ok && i < rows.count; i += 2) {
        const char *key = rows.items[i + 1];
        const Table *owner = owner_of(db, schema, rows.items[i], key);

        if (owner)
            ok = mydb_run(db, err, "ALTER TABLE %N DROP FOREIGN KEY %N", owner->name, key);
    }
    arena_free(&arena);
    return ok;
}

static bool try_foreign_key(Mydb *db, const Table *table, const ForeignKey *key, const char *name,
                            Error *err)
{
    Buffer clause = {0};

    sql_bare_foreign_key(key, name, &clause);
    bool ok = mydb_run(db, err, "ALTER TABLE %N ADD %s", table->name, buffer_text(&clause));
    buffer_free(&clause);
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

        if (mydb_find_name(stored, key->name))
            continue;
        if (!foreign_key_parent(schema, table, key)) {
            log_warn("table %s: foreign key %s is left out: the target has no table %s",
                     table->name, key->name, key->parent_table);
            continue;
        }
        if (try_foreign_key(db, table, key, key->name, err) ||
            (err->kind == ERROR_REFUSED &&
             try_foreign_key(db, table, key, mydb_distinct_name(key->name, arena), err)))
            continue;
        if (err->kind != ERROR_REFUSED)
            return false;
        log_warn("table %s: foreign key %s is left out: %s", table->name, key->name,
                 mysql_error(db->handle));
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
    return wanted <= next ||
           mydb_run(db, err, "ALTER TABLE %N AUTO_INCREMENT = %s", table->name, out->next);
}

bool mydb_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                 Arena *arena, SequenceMoves *out, Error *err)
{
    Mydb *db = mydb_of(target);
    SequenceMove *moves = arena_alloc(arena, schema->table_count, sizeof *moves);
    bool has_follower;

    *out = (SequenceMoves){.items = moves};
    if (!mydb_check_not_lost(db, err) || !mydb_is_locked(target, &has_follower, err))
        return false;
    if (!has_follower && !mydb_sweep(db, err))
        return false;
    /* Or else MySQL shows each counter as it was up to a day ago. */
    if (!db->is_mariadb && !mydb_run(db, err, "SET SESSION information_schema_stats_expiry = 0"))
        return false;
    for (size_t i = 0; i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        const Column *column = mydb_counter(table);

        if (!add_foreign_keys(db, schema, table, arena, err) ||
            (column &&
             !move_counter(db, table, column, sequences, margin, arena, &moves[out->count++], err)))
            return WRAP(err, "table %s", table->name);
    }
    return mydb_resume(db, err);
}
