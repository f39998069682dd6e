/* The transaction that shows a seed to readers. It moves the staged tables into place, over those
 * that a reseed replaces, and makes what needs them there: defaults, sequences, policies, foreign
 * keys and views. If it fails, all that was loaded is still staged. */
#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/views.h"
#include "replay/target/diff.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/parents.h"
#include "replay/target/postgres/schema/sequences.h"
#include "replay/target/postgres/schema/tables.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/postgres/schema/views.h"
#include "replay/target/postgres/seed/seed.h"

enum { SNAPSHOT_WAIT_MS = 30000, SNAPSHOT_POLL_MS = 20 };

/* The plan's tables, by what becomes of them. */
typedef struct {
    Schema created;  /* made by the seed */
    Schema refilled; /* kept by a reseed, which replaces their rows */
    Schema former;   /* those same tables as they are defined now */
    Schema dropped;  /* the tables of plan->replaces that are not kept */
    bool reshapes;   /* a refilled table's definition changes */
} Roles;

static Schema empty_schema(const Schema *like, size_t room, Arena *arena)
{
    return (Schema){.dialect = like->dialect,
                    .prepared = like->prepared,
                    .tables = arena_alloc(arena, room, sizeof(Table)),
                    .digest = ""};
}

static void add_table(Schema *schema, const Table *table)
{
    ((Table *)schema->tables)[schema->table_count++] = *table;
}

static bool sort_tables(Seed *seed, Roles *roles, Error *err)
{
    const Schema *new = seed->plan->schema, *old = seed->plan->replaces;
    Arena *arena = &seed->ddl.memory;
    Answer created, refilled;
    Map role_of = {0};

    *roles = (Roles){.created = empty_schema(new, new->table_count, arena),
                     .refilled = empty_schema(new, new->table_count, arena),
                     .former = empty_schema(new, new->table_count, arena),
                     .dropped = empty_schema(new, old ? old->table_count : 0, arena)};
    if (!pg_journal_read(seed, ENTRY_CREATED, NULL, &created, err) ||
        !pg_journal_read(seed, ENTRY_ROWS, NULL, &refilled, err))
        return false;
    for (size_t row = 0; row < created.count; row++)
        map_put(&role_of, slice_of(answer_at(&created, row, ENTRY_NAME)), &roles->created);
    for (size_t row = 0; row < refilled.count; row++)
        map_put(&role_of, slice_of(answer_at(&refilled, row, ENTRY_NAME)), &roles->refilled);
    for (const Table *table = new->tables; table < new->tables + new->table_count; table++) {
        Schema *role = map_get(&role_of, slice_of(pg_seed_select(seed, table)));

        if (role)
            add_table(role, table);
        if (role == &roles->refilled) {
            const Table *former = schema_table(old, table->schema, table->name);

            add_table(&roles->former, former ? former : table);
            roles->reshapes |= former && !diff_same_table(former, table);
        }
    }
    for (size_t i = 0; old && i < old->table_count; i++)
        if (map_get(&role_of, slice_of(pg_seed_select(seed, &old->tables[i]))) != &roles->refilled)
            add_table(&roles->dropped, &old->tables[i]);
    map_free(&role_of);
    seed->ddl.table_space = NULL;
    return true;
}

/* A snapshot that was taken during the load would find the new tables half full. So, like CREATE
 * INDEX CONCURRENTLY, this waits for the transactions that have one. */
static bool outwait_snapshots(Seed *seed, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    int64_t start_ms = clock_real_ms();
    Answer old, left;

    if (!session_query(
            &pg->session,
            pg_format(pg,
                      "SELECT array_agg(virtualxid) FROM pg_locks JOIN pg_stat_activity USING (pid)"
                      " WHERE locktype = 'virtualxid' AND virtualxid = virtualtransaction"
                      " AND datname = current_database() AND usesysid IS NOT NULL"
                      " AND pid <> pg_backend_pid() AND age(backend_xmin) >="
                      " (SELECT min(age(xmin)) FROM %s WHERE kind = '" ENTRY_SAVED "')",
                      seed->journal),
            PG_NO_ARGS, &old, err))
        return false;
    for (bool told = false; *answer_at(&old, 0, 0);) {
        if (!session_query(&pg->session,
                           "SELECT pid FROM pg_locks WHERE virtualxid = ANY ($1::text[])"
                           " AND virtualxid = virtualtransaction",
                           PG_ARGS(answer_at(&old, 0, 0)), &left, err))
            return false;
        int64_t waited_ms = clock_real_ms() - start_ms;
        if (left.count == 0)
            break;
        if (waited_ms >= SNAPSHOT_WAIT_MS) {
            log_warn("process %s still has a snapshot from before the seed was whole: until its "
                     "transaction ends, it may see only some rows of a table it has not yet read",
                     answer_at(&left, 0, 0));
            break;
        }
        if (waited_ms >= 1000 && !told)
            log_info("the seed is loaded, and waits for the older transaction of process %s",
                     answer_at(&left, 0, 0));
        told = waited_ms >= 1000;
        poll(&(struct pollfd){.fd = stop_fd(), .events = POLLIN}, 1, SNAPSHOT_POLL_MS);
        if (!stop_check(err))
            return false;
    }
    return true;
}

/* Readers are not stopped by this, and see the old rows until the commit. */
static bool clear_tables(Postgres *pg, const Schema *schema, Error *err)
{
    for (size_t i = 0; schema && i < schema->table_count; i++) {
        Binding binding = {.table = &schema->tables[i]};
        bool exists;

        if (!pg_relation_exists(pg, pg_table_name(pg, binding.table), &exists, err))
            return false;
        if (exists &&
            !(pg_bind(pg, &binding, 1, err) && pg_mute(pg, &binding, 1, err) &&
              session_script(&pg->session,
                             pg_format(pg, "DELETE FROM %s %s",
                                       binding.relation->partitioned && !binding.table->is_parent
                                           ? ""
                                           : "ONLY",
                                       binding.relation->quoted),
                             err)))
            return WRAP(err, "emptying table %s", binding.table->name);
    }
    return true;
}

/* The operator may have given a column another type that holds the same values. */
static bool refill_table(Seed *seed, const Table *table, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    Binding live = {.table = table}, staged = {.table = table};
    Buffer names = {0}, values = {0};
    bool ok = pg_bind(pg, &live, 1, err) && pg_mute(pg, &live, 1, err) &&
              pg_bind_as(pg, pg_seed_select(seed, table), &staged, err);

    seed->ddl.table_space = NULL;
    for (uint16_t i = 0; ok && i < table->column_count; i++) {
        const char *comma = names.size ? ", " : "";

        if (*table->columns[i].generated)
            continue;
        ok = pg_binding_has(&live, (ColumnList){&i, 1}, err);
        if (!ok)
            break;
        buffer_printf(&names, "%s%s", comma, live.attributes[i]->quoted);
        buffer_printf(&values, "%s%s", comma, live.attributes[i]->quoted);
        if (!text_equal(live.attributes[i]->type, staged.attributes[i]->type))
            buffer_printf(&values, "::text::%s", live.attributes[i]->type);
    }
    const char *columns = names.size ? pg_format(pg, "(%s)", buffer_text(&names)) : "";
    ok = ok &&
         ((live.relation->partitioned && table->is_parent) ||
          (ddl_run(&seed->ddl, err, "INSERT INTO %s %s SELECT %s FROM %s", live.relation->quoted,
                   columns, buffer_text(&values), staged.relation->quoted) &&
           ddl_run(&seed->ddl, err, "ANALYZE %s", live.relation->quoted)));
    buffer_free(&names);
    buffer_free(&values);
    return ok || WRAP(err, "table %s", table->name);
}

/* Fills those whose definition changes, or those whose definition does not. */
static bool refill_tables(Seed *seed, const Roles *roles, bool changed, Error *err)
{
    for (size_t i = 0; i < roles->refilled.table_count; i++)
        if (changed != diff_same_table(&roles->former.tables[i], &roles->refilled.tables[i]) &&
            !refill_table(seed, &roles->refilled.tables[i], err))
            return false;
    return pg_ready_for_ddl(seed->ddl.pg, err);
}

/* The quoted names of all that a reseed drops. In a prepared target the views are the operator's,
 * and stay unless the source has changed them. */
static Names list_replaced(Seed *seed, const Roles *roles)
{
    Ddl *ddl = &seed->ddl;
    const Schema *tables[] = {&roles->dropped, &roles->created};
    const Schema *views[] = {seed->plan->replaces, seed->plan->schema};
    const char **names = arena_alloc(&ddl->memory,
                                     tables[0]->table_count + tables[1]->table_count +
                                         views[0]->view_count + views[1]->view_count,
                                     sizeof *names);
    size_t count = 0;

    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < tables[side]->table_count; i++)
            names[count++] = arena_strdup(&ddl->memory, ddl_table(ddl, &tables[side]->tables[i]));
        for (const View *view = views[side]->views;
             view < views[side]->views + views[side]->view_count; view++)
            if (!seed->plan->schema->prepared || !views_contain(views[1 - side], view))
                names[count++] =
                    arena_strdup(&ddl->memory, ddl_relation(ddl, view->schema, view->name));
    }
    return (Names){names, count};
}

/* What a reseed can do before it stops any reader. */
static bool prepare_swap(Seed *seed, const Roles *roles, Error *err)
{
    Postgres *pg = seed->ddl.pg;
    bool ok = clear_tables(pg, seed->plan->emptied, err) &&
              clear_tables(pg, &roles->refilled, err) && refill_tables(seed, roles, false, err);

    /* The operator may have made an index since the table was indexed. */
    for (size_t i = 0; ok && i < roles->created.table_count; i++)
        ok = pg_additions_index(seed, &roles->created.tables[i], err);
    seed->ddl.table_space = NULL;
    return ok;
}

/* Takes the locks, and drops what goes. views and additions get what is to be made again. */
static bool drop_replaced(Seed *seed, const Roles *roles, Answer *views, Answer *additions,
                          Error *err)
{
    Ddl *ddl = &seed->ddl;
    Names replaced = list_replaced(seed, roles);
    size_t count = replaced.count;
    const char **disturbed =
        arena_alloc(&ddl->memory, count + roles->refilled.table_count, sizeof *disturbed);

    memcpy((void *)disturbed, (const void *)replaced.items, count * sizeof *disturbed);
    for (size_t i = 0; i < roles->refilled.table_count; i++)
        if (!diff_same_table(&roles->former.tables[i], &roles->refilled.tables[i]))
            disturbed[count++] = ddl_table(ddl, &roles->refilled.tables[i]);
    if (!pg_take_locks(ddl->pg, (TableLocks){.rebuilt = {disturbed, count}}, err) ||
        !pg_additions_read(seed, replaced, additions, err) ||
        !pg_views_set_aside(ddl, (Names){disturbed, count}, views, err))
        return false;
    /* pg_migrate frees the scratch memory that they are in. */
    views->values = answer_copy_cells(views, &ddl->memory).items;
    additions->values = answer_copy_cells(additions, &ddl->memory).items;
    /* Of what is held until promote, the chain's foreign keys are the new schema's to name. */
    for (size_t i = 0; i < roles->dropped.table_count; i++) {
        const Table *table = &roles->dropped.tables[i];
        bool stays = schema_table(seed->plan->schema, table->schema, table->name);

        if (!stays && !pg_held_forget(ddl->pg, ddl_table(ddl, table), NULL, err))
            return false;
        for (size_t k = 0; stays && k < table->foreign_key_count; k++)
            if (!pg_held_forget(ddl->pg, ddl_table(ddl, table),
                                pg_foreign_key_name(ddl, &table->foreign_keys[k]), err))
                return false;
    }
    for (size_t i = 0; i < replaced.count; i++)
        if (!ddl_run(ddl, err, "DROP TABLE IF EXISTS %s CASCADE", replaced.items[i]))
            return false;
    return true;
}

/* An index has its name in its table's schema, where something else may have that name. It then
 * gets the name that schema/keys.c gives it in that case. */
static bool rename_clashing_indexes(Seed *seed, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Postgres *pg = ddl->pg;
    Answer clashes;

    if (!session_query(&pg->session,
                       pg_format(pg,
                                 "SELECT i.oid::regclass, t.relname || '/' || i.relname FROM %s j"
                                 " JOIN pg_class i ON i.relnamespace = to_regnamespace(j.name)"
                                 " JOIN pg_index ON indexrelid = i.oid"
                                 " JOIN pg_class t ON t.oid = indrelid"
                                 " WHERE kind = '" ENTRY_SCHEMA "' AND indrelid <> $1::regclass"
                                 " AND to_regclass(j.detail || '.' || quote_ident(i.relname))"
                                 " IS NOT NULL",
                                 seed->journal),
                       PG_ARGS(seed->journal), &clashes, err))
        return false;
    for (size_t row = 0; row < clashes.count; row++)
        if (!ddl_run(ddl, err, "ALTER INDEX %s RENAME TO %s", answer_at(&clashes, row, 0),
                     pg_name(pg, ddl_hashed_name(ddl, answer_at(&clashes, row, 1)))))
            return false;
    return true;
}

static bool read_retired_types(Seed *seed, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Answer types;

    if (!session_query(&ddl->pg->session,
                       pg_format(ddl->pg,
                                 "SELECT nspname, detail, typname FROM %s JOIN pg_type t"
                                 " ON t.oid = to_regtype(CASE kind WHEN '" ENTRY_RETIRED "'"
                                 " THEN name END) JOIN pg_namespace n ON n.oid = typnamespace"
                                 " ORDER BY step",
                                 seed->journal),
                       PG_NO_ARGS, &types, err))
        return false;
    Names cells = answer_copy_cells(&types, &ddl->memory);
    for (size_t i = 0; i < cells.count; i += types.width)
        ARRAY_PUSH(ddl->retired, ddl->retired_count,
                   (Retired){cells.items[i], cells.items[i + 1], cells.items[i + 2]});
    return true;
}

bool pg_seed_publish(Seed *seed, Error *err)
{
    Ddl *ddl = &seed->ddl;
    Postgres *pg = ddl->pg;
    const SeedPlan *plan = seed->plan;
    Answer views = {0}, additions = {0}, identity;
    Roles roles;

    if ((!seed->in_place && !outwait_snapshots(seed, err)) || !pg_seed_open_step(seed, err) ||
        !session_script(&pg->session, "SET LOCAL synchronous_commit TO DEFAULT", err) ||
        !pg_journal_read(seed, ENTRY_IDENTITY, seed_plan_identity(plan), &identity, err) ||
        !(identity.count > 0 || refuse_shared_seed(err)) || !sort_tables(seed, &roles, err))
        return false;
    if (plan->replaces &&
        !(prepare_swap(seed, &roles, err) && drop_replaced(seed, &roles, &views, &additions, err)))
        return false;
    if (!read_retired_types(seed, err) || !rename_clashing_indexes(seed, err) ||
        !pg_prepared_return(seed, err) || !pg_journal_move_out(seed, ENTRY_CREATED, err) ||
        !pg_types_settle(ddl, err))
        return false;
    /* These tables are empty now, so no change of definition can fail for their rows. */
    if (roles.reshapes &&
        !(pg_migrate(&pg->target, &roles.former, &roles.refilled, plan->sequences, &(Fault){0},
                     err) &&
          ddl_begin(ddl, plan->schema, err) && refill_tables(seed, &roles, true, err)))
        return false;
    for (size_t i = 0; i < roles.refilled.table_count; i++)
        if (!ddl_run(ddl, err, "DROP TABLE %s", pg_seed_select(seed, &roles.refilled.tables[i])))
            return false;
    ddl->table_space = NULL;
    if (!pg_journal_drop(seed, err) ||
        !pg_sequences_define(ddl, plan->sequences, SEQUENCES_RESET, err))
        return false;
    for (size_t i = 0; i < roles.created.table_count; i++)
        if (!pg_table_furnish(ddl, &roles.created.tables[i], err))
            return WRAP(err, "table %s", roles.created.tables[i].name);
    return pg_parents_link(ddl, NULL, plan->schema, err) &&
           pg_sequences_attach(ddl, &roles.created, plan->sequences, err) &&
           (!pg->replica || pg_foreign_keys_add(ddl, plan->schema, KEYS_NOT_VALID, err)) &&
           pg_views_create(ddl, plan->replaces, plan->schema, &views, err) &&
           (!plan->schema->prepared || pg_views_refresh(ddl, plan->schema, err)) &&
           pg_additions_restore(seed, &additions, err);
}
