/* The seed's operations: staging the tables, loading and indexing them, and giving up. */
#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/tables.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/postgres/seed/seed.h"

/* Making or dropping a table takes about ten locks until the commit, and a server by default has
 * room for a few thousand. */
enum { TABLES_PER_STEP = 50 };

#define SQLSTATE_OUT_OF_MEMORY "53200" /* a full lock table too */

/* Types are shared with the live tables, so they are made where they belong. A prepared table has
 * its own already. */
static bool define_types(Seed *seed, Error *err)
{
    const SeedPlan *plan = seed->plan;
    Ddl *ddl = &seed->ddl;
    Schema made = *plan->schema;
    Table *tables = arena_alloc(&ddl->memory, made.table_count, sizeof *tables);

    made.tables = tables;
    made.table_count = 0;
    for (size_t i = 0; i < plan->schema->table_count; i++)
        if (plan->replaces || !seed_plan_keeps(plan, i))
            tables[made.table_count++] = plan->schema->tables[i];
    if (!pg_types_define(ddl, plan->replaces, &made, err) ||
        !pg_journal_add_all(seed, ENTRY_TYPE,
                            "SELECT format('%s.%I', typnamespace::regnamespace, typname), ''"
                            " FROM pg_type WHERE typtype IN ('e', 'd')"
                            " AND xmin::text::bigint = txid_current() % (1::bigint << 32)"
                            " AND typname !~ '^tailrace_type_' ORDER BY oid",
                            PG_NO_ARGS, err))
        return false;
    for (size_t i = 0; i < ddl->retired_count; i++)
        if (!pg_journal_add(seed, ENTRY_RETIRED,
                            pg_qualified(ddl->pg, ddl->retired[i].space, ddl->retired[i].alias),
                            ddl->retired[i].name, err))
            return false;
    /* The last transaction may be another process's, so it reads them from the journal. */
    ddl->retired_count = 0;
    return true;
}

static bool stage_table(Seed *seed, const Table *table, bool is_kept, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Postgres *pg = ddl->pg;
    const char *space = pg_name(pg, pg_space(pg, table->schema));
    const char *staged = pg_seed_select(seed, table), *staging = pg_name(pg, ddl->table_space);
    const char *live = pg_qualified(pg, pg_space(pg, table->schema), table->name);
    bool name_is_taken = false;

    if (!pg_seed_make_staging(seed, pg_space(pg, table->schema), err))
        return false;
    if (is_kept && !seed->plan->replaces)
        return pg_prepared_stage(seed, table, err) || WRAP(err, "table %s", table->name);
    if (seed->plan->replaces && !pg_relation_exists(pg, live, &name_is_taken, err))
        return false;
    /* Made in its own schema first, a table gets that schema's default privileges. */
    if (!name_is_taken)
        ddl->table_space = NULL;
    if (!pg_table_create(ddl, table, err) ||
        (!name_is_taken && !seed->in_place &&
         !ddl_run(ddl, err, "ALTER TABLE %s SET SCHEMA %s", live, staging)))
        return false;
    return pg_journal_add(seed, is_kept ? ENTRY_ROWS : ENTRY_CREATED, staged, space, err);
}

static bool stage(Seed *seed, Error *err)
{
    const SeedPlan *plan = seed->plan;
    Postgres *pg = seed->ddl.pg;
    Answer may_stage;

    if (!pg_seed_open_step(seed, err) ||
        !session_query(&pg->session, "SELECT has_database_privilege(current_database(), 'CREATE')",
                       PG_NO_ARGS, &may_stage, err))
        return false;
    seed->in_place = !answer_is_true(&may_stage, 0, 0);
    if (seed->in_place && plan->replaces)
        return FAIL(err, ERROR_REFUSED, "GRANT CREATE ON DATABASE to this role",
                    "a reseed loads into a schema of its own, which this role may not create");
    if (seed->in_place)
        log_info("this role lacks CREATE on the database, so the seed is one transaction on one "
                 "connection, and starts over if it is interrupted");
    if (!pg_journal_create(seed, err) || !define_types(seed, err))
        return false;
    for (size_t i = 0; i < plan->schema->table_count; i++) {
        /* Waiting for a reader of a prepared table must not hold up those of another. */
        if ((i % TABLES_PER_STEP == 0 || (plan->kept && !plan->replaces)) &&
            !(pg_seed_commit_step(seed, err) && pg_seed_open_step(seed, err)))
            return false;
        pg_enter(&pg->target);
        if (!stage_table(seed, &plan->schema->tables[i], seed_plan_keeps(plan, i), err))
            return false;
    }
    return pg_prepared_hide_readers(seed, err) &&
           pg_journal_add(seed, ENTRY_IDENTITY, seed_plan_identity(plan), "", err) &&
           pg_seed_commit_step(seed, err);
}

/* No target has drifted yet: the full itself is at fault. */
static bool blame_full(Error *err)
{
    return err->kind == ERROR_DIVERGED && refuse_full(err->message, err);
}

/* The server's lock table has max_locks_per_transaction places for each connection that it allows,
 * and one transaction may use them all. A table is locked with its row type, its TOAST table, and
 * each of its indexes, constraints, defaults and sequences. */
static void hint_at_lock_table(Postgres *pg, const SeedPlan *plan, Error *err)
{
    const Schema *schemas[] = {plan->schema, plan->replaces};
    size_t locks = 0;
    Answer needed;

    for (size_t side = 0; side < ARRAY_LEN(schemas) && schemas[side]; side++)
        for (size_t i = 0; i < schemas[side]->table_count; i++) {
            const Table *table = &schemas[side]->tables[i];

            locks +=
                8 + 2 * (table->index_count + table->check_count) + 5 * table->foreign_key_count;
            for (size_t k = 0; k < table->column_count; k++)
                locks += table->columns[k].default_kind != DEFAULT_NONE;
        }
    if (session_query(&pg->session,
                      "SELECT greatest($1::bigint / current_setting('max_connections')::int + 1,"
                      " 2 * current_setting('max_locks_per_transaction')::int)",
                      PG_ARGS(pg_format(pg, "%zu", locks)), &needed, &(Error){0}))
        error_hint(err,
                   "run ALTER SYSTEM SET max_locks_per_transaction = %s and restart the server; "
                   "the seed then goes on",
                   answer_at(&needed, 0, 0));
}

/* Rolls back after a failure of seed_begin or seed_commit. */
static bool break_off(Postgres *pg, const SeedPlan *plan, Error *err)
{
    bool lacks_locks = session_failed_with(&pg->session, SQLSTATE_OUT_OF_MEMORY);

    pg_rollback(&pg->target);
    if (lacks_locks && plan)
        hint_at_lock_table(pg, plan, err);
    return blame_full(err);
}

bool pg_seed_begin(Target *target, const SeedPlan *plan, Error *err)
{
    Postgres *pg = pg_enter(target);

    return pg_seed_discard(target, err) &&
           (stage(pg_seed_new(pg, plan), err) || break_off(pg, plan, err));
}

bool pg_seed_resume(Target *target, const SeedPlan *plan, Arena *arena, Names *saved, Error *err)
{
    Postgres *pg = pg_enter(target);
    Seed *seed = pg_seed_new(pg, plan);
    Answer identity = {0}, notes = {0};
    bool exists;

    *saved = (Names){0};
    bool ok = pg_relation_exists(pg, seed->journal, &exists, err) &&
              (!exists || pg_journal_read(seed, ENTRY_IDENTITY, plan->identity, &identity, err));
    /* The lock waits for any commit that a killed process had already sent. */
    if (ok && identity.count > 0)
        ok = pg_seed_open_step(seed, err) &&
             (!pg->locked || ddl_run(&seed->ddl, err, "LOCK %s IN SHARE MODE", seed->journal)) &&
             pg_journal_read(seed, ENTRY_SAVED, NULL, &notes, err) &&
             pg_seed_commit_step(seed, err);
    if (!ok || notes.count == 0) {
        pg_rollback(target);
        return ok;
    }
    const char **names = arena_alloc(arena, notes.count, sizeof *names);
    for (size_t row = 0; row < notes.count; row++)
        names[row] = arena_strdup(arena, answer_at(&notes, row, ENTRY_NAME));
    *saved = (Names){names, notes.count};
    return true;
}

/* Every operation on an open seed starts so. It ends the COPY, unless that is of table. */
static bool enter_seed(Postgres *pg, const Table *table, Error *err)
{
    Seed *seed = pg->seed;

    if (!seed)
        refuse_ended(&pg->target, "seed", err);
    if (!seed || !stop_check(err))
        return false;
    const Table *copying = seed->copying;
    if (!copying || copying == table)
        return true;
    seed->copying = NULL;
    return pg_copy_end(&seed->copy, err) || WRAP(err, "table %s", copying->name) || blame_full(err);
}

bool pg_seed_rows(Target *target, const RowSet *inserts, Error *err)
{
    Postgres *pg = pg_enter(target);
    Binding binding = {.table = inserts->table};
    Slice columns = {(const char *)inserts->set.places, inserts->set.count * sizeof(uint16_t)};
    bool same_columns = pg->seed && slice_equal(buffer_slice(&pg->seed->copied_columns), columns);

    if (!enter_seed(pg, same_columns ? inserts->table : NULL, err))
        return false;
    Seed *seed = pg->seed;
    /* During a COPY the server takes nothing else. But the transaction is then open, and the table
     * is known, so neither of these asks it anything. */
    if (!pg_seed_open_step(seed, err) ||
        !pg_bind_as(pg, pg_seed_select(seed, inserts->table), &binding, err) ||
        !pg_binding_has(&binding, inserts->set, err) || !pg_admit(&binding, inserts, err))
        return false;
    seed->copying = inserts->table;
    buffer_truncate(&seed->copied_columns, 0);
    buffer_append(&seed->copied_columns, columns.data, columns.size);
    return pg_copy_rows(&seed->copy, &binding, inserts, err) ||
           WRAP(err, "table %s", inserts->table->name) || blame_full(err);
}

bool pg_seed_save(Target *target, const char *note, Error *err)
{
    Postgres *pg = pg_enter(target);

    if (!enter_seed(pg, NULL, err) || !pg_seed_open_step(pg->seed, err))
        return false;
    Seed *seed = pg->seed;
    /* If the journal is another seed's by now, kind is NULL and the entry is refused. */
    const char *sql =
        pg_format(pg,
                  "INSERT INTO %s (kind, name) VALUES ((SELECT '" ENTRY_SAVED "' FROM %s"
                  " WHERE kind = '" ENTRY_IDENTITY "' AND name = %s), %s); %s",
                  seed->journal, seed->journal, pg_literal(pg, seed_plan_identity(seed->plan)),
                  pg_literal(pg, note), seed->in_place ? "" : "COMMIT");
    if (session_script(&pg->session, sql, err))
        return true;
    return session_failed_with(&pg->session, SQLSTATE_BROKEN_CONSTRAINT) && refuse_shared_seed(err);
}

static bool index_table(Seed *seed, const Table *table, Error *err)
{
    Ddl *ddl = &seed->ddl;
    const char *staged = pg_seed_select(seed, table);
    Answer done, created;

    /* The lock waits for a killed process's server, which may still be building these. */
    if (!pg_seed_open_step(seed, err) ||
        !ddl_run(ddl, err, "LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE", staged) ||
        !pg_journal_read(seed, ENTRY_INDEXED, staged, &done, err) ||
        !pg_journal_read(seed, ENTRY_CREATED, staged, &created, err))
        return false;
    if (done.count > 0)
        return pg_seed_commit_step(seed, err);
    bool ok = created.count == 0 ? pg_journal_run(seed, ENTRY_INDEX, staged, err)
                                 : pg_keys_add(ddl, table, KEYS_SEEDED, err) &&
                                       pg_additions_index(seed, table, err);
    Binding binding = {.table = table};
    pg_relations_forget(ddl->pg);
    /* Analysing a partitioned table would read partitions that are still being loaded. */
    return ok && pg_bind_as(ddl->pg, staged, &binding, err) &&
           (binding.relation->partitioned || ddl_run(ddl, err, "ANALYZE %s", staged)) &&
           pg_journal_add(seed, ENTRY_INDEXED, staged, "", err) && pg_seed_commit_step(seed, err);
}

bool pg_seed_index(Target *target, const Table *table, Error *err)
{
    Postgres *pg = pg_enter(target);

    return enter_seed(pg, NULL, err) && (index_table(pg->seed, table, err) ||
                                         WRAP(err, "table %s", table->name) || blame_full(err));
}

/* Commits the rows that were not saved, and indexes the tables that nobody has. */
static bool finish_loading(Seed *seed, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    const Schema *schema = seed->plan->schema;
    Answer indexed;

    if (!pg_seed_open_step(seed, err) ||
        !pg_journal_read(seed, ENTRY_INDEXED, NULL, &indexed, err) ||
        !pg_seed_commit_step(seed, err))
        return false;
    for (size_t i = 0; indexed.count < schema->table_count && i < schema->table_count; i++)
        if (!pg_seed_index(&pg->target, &schema->tables[i], err))
            return false;
    return true;
}

bool pg_seed_commit(Target *target, const CursorRow *cursor, Error *err)
{
    Postgres *pg = pg_enter(target);
    const SeedPlan *plan = pg->seed ? pg->seed->plan : NULL;

    if (enter_seed(pg, NULL, err) && finish_loading(pg->seed, err) &&
        pg_seed_publish(pg->seed, err) && pg_write_cursor(target, cursor, err))
        return pg_commit(target, err);
    return break_off(pg, plan, err);
}

/* What cannot be undone, such as a type that somebody has used since, stays. */
static bool undo_types(Seed *seed, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Answer made, retired;
    bool done;

    if (!pg_journal_read(seed, ENTRY_TYPE, NULL, &made, err) ||
        !pg_journal_read(seed, ENTRY_RETIRED, NULL, &retired, err))
        return false;
    /* Backwards, so that a domain goes before its base. */
    for (size_t row = made.count; row-- > 0;)
        if (!ddl_try(ddl, pg_format(ddl->pg, "DROP TYPE %s", answer_at(&made, row, ENTRY_NAME)),
                     &done, err))
            return false;
    for (size_t row = 0; row < retired.count; row++)
        if (!ddl_try(ddl,
                     pg_format(ddl->pg, "ALTER TYPE %s RENAME TO %s",
                               answer_at(&retired, row, ENTRY_NAME),
                               pg_name(ddl->pg, answer_at(&retired, row, ENTRY_DETAIL))),
                     &done, err))
            return false;
    return true;
}

static bool drop_staged(Seed *seed, const char *kind, Error *err)
{
    Answer tables;

    if (!pg_journal_read(seed, kind, NULL, &tables, err))
        return false;
    for (size_t row = 0; row < tables.count; row++)
        if (!ddl_run(&seed->ddl, err, "DROP TABLE IF EXISTS %s CASCADE",
                     answer_at(&tables, row, ENTRY_NAME)) ||
            ((row + 1) % TABLES_PER_STEP == 0 &&
             !(pg_seed_commit_step(seed, err) && pg_seed_open_step(seed, err))))
            return false;
    return true;
}

/* The identity goes first, so that a seed that is half discarded is never resumed. Every later
 * step can be repeated. */
static bool discard(Seed *seed, Error *err)
{
    return ddl_run(&seed->ddl, err, "DELETE FROM %s WHERE kind = '" ENTRY_IDENTITY "'",
                   seed->journal) &&
           pg_prepared_undo(seed, err) && pg_seed_open_step(seed, err) &&
           drop_staged(seed, ENTRY_CREATED, err) && drop_staged(seed, ENTRY_ROWS, err) &&
           undo_types(seed, err) && pg_journal_drop(seed, err) && pg_seed_commit_step(seed, err);
}

bool pg_seed_discard(Target *target, Error *err)
{
    Postgres *pg = pg_enter(target);
    Seed *seed = pg_seed_new(pg, NULL);
    bool exists;
    bool ok = pg_relation_exists(pg, seed->journal, &exists, err) &&
              (!exists || discard(seed, err) || WRAP(err, "clearing away an unfinished seed"));

    pg_rollback(target);
    return ok;
}
