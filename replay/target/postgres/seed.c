/* A seed is one transaction, so a kill leaves nothing. Tables are made bare, filled by COPY FREEZE
 * and indexed afterwards. A reseed does that in a schema of its own, and takes the locks that stop
 * readers only for the swap at the end. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/postgres/rows/copy.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/sequences.h"
#include "replay/target/postgres/schema/tables.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/postgres/schema/views.h"

struct Seed {
    SeedPlan plan;
    Ddl ddl;
    Copy copy;
    char *copying; /* its table, or NULL */
    Buffer copied_columns;
};

/* Sorting an index in memory is much quicker, and only one is built at a time. */
static const char open_seed[] = "BEGIN; SELECT set_config(name, '256MB', true) FROM pg_settings"
                                " WHERE name = 'maintenance_work_mem' AND source = 'default'";

static bool open_staging(Ddl *ddl, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *name = ddl_fit_name(ddl, pg_format(pg, "tailrace_seed_%s", pg->home));

    ddl->table_space = arena_strdup(&ddl->memory, name);
    return ddl_run(ddl, err, "CREATE SCHEMA %s", pg_name(pg, name));
}

bool pg_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    Postgres *pg = pg_enter(target);

    pg_forget_transaction(pg);
    pg->seed = mem_alloc(1, sizeof *pg->seed);
    *pg->seed = (Seed){.plan = *plan, .ddl.pg = pg, .copy = {.pg = pg, .freeze = true}};
    Ddl *ddl = &pg->seed->ddl;
    bool ok = session_script(&pg->session, open_seed, err) && pg_announce_seed(pg, err) &&
              ddl_begin(ddl, plan->schema, err) && (!plan->replaces || open_staging(ddl, err)) &&
              pg_types_define(ddl, plan->replaces, plan->schema, err);
    for (size_t i = 0; ok && i < plan->schema->table_count; i++)
        ok = pg_table_create(ddl, &plan->schema->tables[i], err);
    if (!ok)
        pg_rollback(target);
    return ok;
}

static bool end_copy(Postgres *pg, Error *err)
{
    char *table = pg->seed->copying;

    pg->seed->copying = NULL;
    bool ok = !table || pg_copy_end(&pg->seed->copy, err) || WRAP(err, "table %s", table);
    free(table);
    return ok;
}

static bool check_seeding(const Postgres *pg, Error *err)
{
    return pg->seed || refuse_ended(&pg->target, "seed", err);
}

/* No target has drifted yet: the full itself is at fault. */
static bool blame_full(Error *err)
{
    return err->kind == ERROR_DIVERGED && refuse_full(err->message, err);
}

bool pg_seed_rows(Target *target, const RowSet *inserts, Error *err)
{
    Postgres *pg = pg_enter(target);
    Binding binding = {.table = inserts->table};
    Slice columns = {(const char *)inserts->set.places, inserts->set.count * sizeof(uint16_t)};

    if (!stop_check(err) || !check_seeding(pg, err))
        return false;
    Seed *seed = pg->seed;
    /* Binding asks the server, which takes nothing during a COPY, unless the table is known. */
    bool goes_on = seed->copying && text_equal(seed->copying, inserts->table->name) &&
                   slice_equal(buffer_slice(&seed->copied_columns), columns) &&
                   map_get(&pg->relations, slice_of(ddl_table(&seed->ddl, inserts->table)));
    if (!goes_on && !end_copy(pg, err))
        return blame_full(err);
    if (!pg_bind_as(pg, ddl_table(&seed->ddl, inserts->table), &binding, err) ||
        !pg_binding_has(&binding, inserts->set, err) || !pg_admit(&binding, inserts, err))
        return false;
    if (!goes_on) {
        seed->copying = mem_strdup(inserts->table->name);
        buffer_truncate(&seed->copied_columns, 0);
        buffer_append(&seed->copied_columns, columns.data, columns.size);
    }
    return pg_copy_rows(&seed->copy, &binding, inserts, err) ||
           WRAP(err, "table %s", seed->copying);
}

static bool empty_hand_made(Postgres *pg, const Schema *emptied, Error *err)
{
    for (size_t i = 0; emptied && i < emptied->table_count; i++) {
        RowSet clear = {.table = &emptied->tables[i], .op = ROWS_CLEAR};
        Fault fault = {0};
        bool exists;

        if (!pg_relation_exists(pg, pg_table_name(pg, clear.table), &exists, err) ||
            (exists && !pg_write(&pg->target, &clear, 1, &fault, err)))
            return false;
        if (fault.kind != FAULT_NONE)
            return FAIL(err, ERROR_REFUSED, "empty it by hand", "table %s: %s", clear.table->name,
                        fault.detail);
    }
    return pg_ready_for_ddl(pg, err);
}

static void add_names(Ddl *ddl, const Schema *schema, const char **names, size_t *count)
{
    for (size_t i = 0; i < schema->table_count; i++)
        names[(*count)++] = ddl_table(ddl, &schema->tables[i]);
    for (size_t i = 0; i < schema->view_count; i++)
        names[(*count)++] = ddl_relation(ddl, schema->views[i].schema, schema->views[i].name);
}

static bool drop_replaced(Ddl *ddl, const SeedPlan *plan, Answer *aside, Error *err)
{
    const Schema *old = plan->replaces, *new = plan->schema;
    size_t room = old->table_count + old->view_count + new->table_count + new->view_count;
    size_t count = 0;
    const char **names = arena_alloc(&ddl->pg->session.scratch, room, sizeof *names);

    add_names(ddl, old, names, &count);
    add_names(ddl, new, names, &count);
    if (!pg_views_set_aside(ddl, (Names){names, count}, aside, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!pg_held_forget(ddl->pg, names[i], NULL, err) ||
            !ddl_run(ddl, err, "DROP TABLE IF EXISTS %s CASCADE", names[i]))
            return false;
    return true;
}

static bool swap_in(Ddl *ddl, const SeedPlan *plan, Answer *aside, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *staging = ddl->table_space;

    ddl->table_space = NULL;
    if (!drop_replaced(ddl, plan, aside, err))
        return false;
    for (size_t i = 0; i < plan->schema->table_count; i++) {
        const Table *table = &plan->schema->tables[i];

        if (!ddl_run(ddl, err, "ALTER TABLE %s SET SCHEMA %s",
                     pg_qualified(pg, staging, table->name),
                     pg_name(pg, pg_space(pg, table->schema))))
            return WRAP(err, "table %s", table->name);
    }
    return ddl_run(ddl, err, "DROP SCHEMA %s", pg_name(pg, staging));
}

static bool complete(Ddl *ddl, const SeedPlan *plan, Error *err)
{
    const Schema *schema = plan->schema;
    Answer aside = {0};

    for (size_t i = 0; i < schema->table_count; i++)
        if (!pg_keys_add(ddl, &schema->tables[i], KEYS_SEEDED, err))
            return WRAP(err, "table %s", schema->tables[i].name);
    if (!empty_hand_made(ddl->pg, plan->emptied, err) ||
        (plan->replaces && !swap_in(ddl, plan, &aside, err)) || !pg_types_settle(ddl, err) ||
        !pg_sequences_define(ddl, plan->sequences, SEQUENCES_RESET, err))
        return false;
    for (size_t i = 0; i < schema->table_count; i++)
        if (!pg_table_furnish(ddl, &schema->tables[i], err))
            return WRAP(err, "table %s", schema->tables[i].name);
    if (!pg_sequences_attach(ddl, schema, plan->sequences, err))
        return false;
    if (ddl->pg->replica && !pg_foreign_keys_add(ddl, schema, KEYS_NOT_VALID, err))
        return false;
    return pg_views_create(ddl, plan->replaces, schema, &aside, err);
}

bool pg_seed_commit(Target *target, const CursorRow *cursor, Error *err)
{
    Postgres *pg = pg_enter(target);

    if (check_seeding(pg, err) && end_copy(pg, err) &&
        complete(&pg->seed->ddl, &pg->seed->plan, err) && pg_write_cursor(target, cursor, err))
        return pg_commit(target, err);
    pg_rollback(target);
    return blame_full(err);
}

void pg_seed_abort(Postgres *pg)
{
    if (pg->seed)
        pg_copy_abandon(&pg->seed->copy);
}

void pg_seed_free(Postgres *pg)
{
    if (!pg->seed)
        return;
    ddl_free(&pg->seed->ddl);
    buffer_free(&pg->seed->copy.unsent);
    buffer_free(&pg->seed->copied_columns);
    free(pg->seed->copying);
    free(pg->seed);
    pg->seed = NULL;
}
