/* Takes the database from one schema to another, within a savepoint. First everything that goes
 * is dropped, from every table; then columns change; last, whatever is missing is added, which
 * also brings back what had to make way. Parents change before their children, which then have
 * little left to do. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/lock_wait.h"
#include "replay/target/common/views.h"
#include "replay/target/diff.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/annotations.h"
#include "replay/target/postgres/schema/dependents.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/parents.h"
#include "replay/target/postgres/schema/sequences.h"
#include "replay/target/postgres/schema/tables.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/postgres/schema/views.h"

typedef struct {
    const Table *from; /* NULL for a new table */
    const Table *to;
    Steps steps;
    bool retypes;      /* a column is converted */
    bool uses_retired; /* a column's enum or domain is replaced */
    bool resets_policies;
} Change;

typedef struct {
    Ddl ddl;
    const Schema *from, *to;
    Sequences sequences;
    Change *changes;
    size_t change_count;
    const char **disturbed; /* relations whose views must make way */
    size_t disturbed_count;
    Answer aside;          /* those views */
    const char **reshaped; /* tables that lose something, or are converted */
    size_t reshaped_count;
    Dependents dependents; /* theirs */
    size_t place;          /* of the table at hand, in to */
} Migration;

typedef bool (*Phase)(Ddl *ddl, const Change *change, Error *err);

/* Whether the column's SQL type changes; a label or a counter alone does not do that. */
static bool is_converted(Ddl *ddl, const Change *change, const Step *step, bool *out, Error *err)
{
    const char *old, *new;

    *out = false;
    if (step->kind != STEP_CHANGE_TYPE)
        return true;
    if (!pg_type_sql(ddl, change->from, step->old_column, &old, err) ||
        !pg_type_sql(ddl, change->to, step->column, &new, err))
        return false;
    *out = !text_equal(old, new) ||
           !text_equal(step->old_column->type.collation, step->column->type.collation);
    return true;
}

static void disturb(Migration *m, const char *quoted_relation)
{
    ARRAY_PUSH(m->disturbed, m->disturbed_count, quoted_relation);
}

static bool plan_table(Migration *m, const Table *to, Error *err)
{
    Ddl *ddl = &m->ddl;
    Change change = {.from = schema_table(m->from, to->schema, to->name), .to = to};
    bool disturbs_views = false, loses_key = false;

    if (change.from)
        change.steps = diff_tables(change.from, to, &ddl->memory);
    for (size_t i = 0; i < change.steps.count; i++) {
        const Step *step = &change.steps.items[i];
        bool converted;

        if (!is_converted(ddl, &change, step, &converted, err))
            return false;
        change.retypes |= converted;
        disturbs_views |= step->kind == STEP_DROP_COLUMN || step->kind == STEP_DROP_PRIMARY_KEY;
        loses_key |= step->kind == STEP_DROP_INDEX && step->index->unique;
    }
    for (size_t i = 0; change.from && i < to->column_count; i++)
        change.uses_retired |= pg_type_is_retired(ddl, to, &to->columns[i]);
    disturbs_views |= change.retypes || change.uses_retired;
    if (disturbs_views)
        disturb(m, ddl_table(ddl, to));
    if (disturbs_views || loses_key)
        ARRAY_PUSH(m->reshaped, m->reshaped_count, ddl_table(ddl, to));
    change.resets_policies =
        change.from && (disturbs_views || !pg_table_same_security(change.from, to));
    if (!change.from || change.steps.count || change.uses_retired ||
        !pg_table_same_annotations(change.from, to))
        ARRAY_PUSH(m->changes, m->change_count, change);
    return true;
}

static bool is_dropped(const Migration *m, const Table *old)
{
    return !schema_table(m->to, old->schema, old->name);
}

/* How many ancestors the table has. */
static size_t depth_of(const Schema *schema, const Table *table)
{
    size_t depth = 0;

    for (; table && table->parent && depth < schema->table_count; depth++)
        table = schema_table(schema, table->schema, table->parent);
    return depth;
}

static bool plan(Migration *m, Error *err)
{
    for (size_t depth = 0, planned = 0; planned < m->to->table_count; depth++) {
        for (const Table *t = m->to->tables; t < m->to->tables + m->to->table_count; t++) {
            if (depth_of(m->to, t) != depth)
                continue;
            if (!plan_table(m, t, err))
                return false;
            planned++;
        }
    }
    for (const Table *t = m->from->tables; t < m->from->tables + m->from->table_count; t++) {
        if (!is_dropped(m, t))
            continue;
        disturb(m, ddl_table(&m->ddl, t));
        /* A partition takes along the foreign keys that point at its parent. */
        if (t->parent)
            ARRAY_PUSH(m->reshaped, m->reshaped_count, ddl_relation(&m->ddl, t->schema, t->parent));
    }
    for (size_t i = 0; i < m->from->view_count; i++) {
        const View *old = &m->from->views[i];
        const char *quoted = ddl_relation(&m->ddl, old->schema, old->name);
        const View *new = pg_view_named(&m->ddl, m->to, quoted);

        if (!new || new->materialized != old->materialized ||
            !text_equal(new->definition, old->definition))
            disturb(m, quoted);
    }
    return true;
}

static bool is_rewritten(const Migration *m, const char *table)
{
    for (size_t i = 0; i < m->change_count; i++)
        if (text_equal(m->changes[i].to->name, table))
            return m->changes[i].retypes || m->changes[i].uses_retired;
    return false;
}

/* The two ends of a foreign key cannot change type one after the other. */
static bool drop_tables_and_foreign_keys(Migration *m, Error *err)
{
    Ddl *ddl = &m->ddl;

    for (size_t t = 0; t < m->from->table_count; t++) {
        const Table *old = &m->from->tables[t];

        for (size_t i = 0; !is_dropped(m, old) && i < old->foreign_key_count; i++)
            if ((is_rewritten(m, old->name) ||
                 is_rewritten(m, old->foreign_keys[i].parent_table)) &&
                !pg_foreign_key_drop(ddl, old, &old->foreign_keys[i], err))
                return false;
        if (is_dropped(m, old) &&
            (!pg_held_forget(ddl->pg, ddl_table(ddl, old), NULL, err) ||
             !pg_sequences_release(ddl, m->sequences, old, err) ||
             !ddl_run(ddl, err, "DROP TABLE IF EXISTS %s CASCADE", ddl_table(ddl, old))))
            return WRAP(err, "dropping table %s", old->name);
    }
    return true;
}

static bool drop_column(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    ColumnOrigin origin;

    return pg_column_find(ddl, table, column, &origin, err) &&
           (origin != COLUMN_OWN || ddl_run(ddl, err, "ALTER TABLE %s DROP %s CASCADE",
                                            ddl_table(ddl, table), pg_name(ddl->pg, column->name)));
}

static bool drop_step(Ddl *ddl, const Table *from, const Step *step, Error *err)
{
    switch (step->kind) {
    case STEP_DROP_FOREIGN_KEY:
        return pg_foreign_key_drop(ddl, from, step->foreign_key, err);
    case STEP_DROP_CHECK:
    case STEP_DROP_EXCLUSION:
        return pg_check_drop(ddl, from, step->check, err);
    case STEP_DROP_INDEX:
    case STEP_DROP_PRIMARY_KEY:
        return pg_index_drop(ddl, from, step->index, err);
    case STEP_DROP_COLUMN:
        return drop_column(ddl, from, step->column, err);
    default:
        return true;
    }
}

/* A generated column blocks the conversion of those that it reads, and is simply computed again.
 * Which those are is judged by their names in its text, so some make way without need. */
static bool makes_way(const Change *change, const Column *column)
{
    for (size_t i = 0; *column->generated && change->retypes && i < change->steps.count; i++) {
        const Step *step = &change->steps.items[i];

        if (step->kind == STEP_CHANGE_TYPE &&
            (step->column == column || strchr(step->column->name, '"') ||
             strcasestr(column->generated, step->column->name)))
            return true;
    }
    return *column->generated && change->uses_retired;
}

static bool has_expression(const Index *index)
{
    for (size_t i = 0; i < index->part_count; i++)
        if (*index->parts[i].expr)
            return true;
    return *index->predicate;
}

/* Their constants have the retired type. */
static bool drop_expressions(Ddl *ddl, const Table *table, Error *err)
{
    bool ok = true;

    for (size_t i = 0; ok && i < table->check_count; i++)
        ok = pg_check_drop(ddl, table, &table->checks[i], err);
    for (size_t i = 0; ok && i < table->exclusion_count; i++)
        ok = pg_check_drop(ddl, table, &table->exclusions[i], err);
    for (size_t i = 0; ok && i < table->index_count; i++)
        ok = !has_expression(&table->indexes[i]) ||
             pg_index_drop(ddl, table, &table->indexes[i], err);
    return ok;
}

static bool drop_parts(Ddl *ddl, const Change *change, Error *err)
{
    if (!change->from)
        return true;
    bool ok = !change->uses_retired || drop_expressions(ddl, change->from, err);
    ddl->drops_for_good = true;
    ok = ok && (!change->resets_policies || pg_table_drop_policies(ddl, change->from, err));
    for (size_t i = 0; ok && i < change->steps.count; i++)
        ok = drop_step(ddl, change->from, &change->steps.items[i], err);
    ddl->drops_for_good = false;
    for (size_t i = 0; ok && i < change->to->column_count; i++)
        if (makes_way(change, &change->to->columns[i]))
            ok = drop_column(ddl, change->to, &change->to->columns[i], err);
    return ok;
}

/* The server's own conversion is the one that the source used, if it has one. Otherwise the value
 * goes through its text, in a way that rejects what is too long rather than cutting it. */
static bool convert_column(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *name = pg_name(pg, column->name), *type, *collation;
    ColumnOrigin origin;
    bool done;

    if (!pg_type_sql(ddl, table, column, &type, err) ||
        !pg_collation_sql(ddl, table, column, &collation, err) ||
        !pg_column_find(ddl, table, column, &origin, err))
        return false;
    if (origin == COLUMN_INHERITED)
        return true;
    const char *sql = pg_format(pg, "ALTER TABLE %s ALTER %s TYPE %s%s", ddl_table(ddl, table),
                                name, type, collation);
    if (!ddl_try(ddl, sql, &done, err))
        return false;
    if (done || !session_failed_with(&pg->session, SQLSTATE_DATATYPE_MISMATCH))
        return done;
    Answer bare;
    return session_query(&pg->session, "SELECT format_type(to_regtype($1), -1)", PG_ARGS(type),
                         &bare, err) &&
           ddl_run(ddl, err, "%s USING %s::text::%s", sql, name, answer_at(&bare, 0, 0));
}

/* A chain says only that a column has a counter. The one that the table has may be a serial or an
 * identity, with a step of its own, so it stays when the column widens. */
static bool keeps_counter(const Change *change, const Step *step)
{
    return change->to->dialect == DIALECT_POSTGRES && step->old_column &&
           step->old_column->type.auto_increment && step->column->type.auto_increment &&
           !step->column->nullable;
}

static bool resets_default(const Change *change, const Step *step)
{
    return !keeps_counter(change, step) &&
           (step->kind == STEP_CHANGE_TYPE || step->kind == STEP_CHANGE_DEFAULT ||
            (step->old_column && step->column->type.auto_increment));
}

/* An identity's sequence widens with its column, but a serial's does not. */
static bool widen_sequence(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    Answer widen;

    return session_query(&ddl->pg->session,
                         "SELECT format('ALTER SEQUENCE %s AS %s', seqrelid::regclass,"
                         " atttypid::regtype) FROM pg_sequence, pg_attribute"
                         " WHERE seqrelid = pg_get_serial_sequence($1, $2)::regclass"
                         " AND attrelid = $1::regclass AND attname = $2"
                         " AND attlen > (SELECT typlen FROM pg_type WHERE oid = seqtypid)",
                         PG_ARGS(ddl_table(ddl, table), column->name), &widen, err) &&
           (widen.count == 0 || ddl_run(ddl, err, "%s", answer_at(&widen, 0, 0)));
}

/* Every default goes before any column is converted, since a parent converts its children's too. */
static bool drop_defaults(Ddl *ddl, const Change *change, Error *err)
{
    for (const Step *s = change->steps.items; s < change->steps.items + change->steps.count; s++)
        if (resets_default(change, s) && !pg_column_drop_default(ddl, change->to, s->column, err))
            return WRAP(err, "column %s", s->column->name);
    return true;
}

static bool convert_columns(Ddl *ddl, const Change *change, Error *err)
{
    for (const Step *s = change->steps.items; s < change->steps.items + change->steps.count; s++) {
        bool converted;

        if (s->kind != STEP_CHANGE_TYPE || *s->column->generated)
            continue;
        if (!is_converted(ddl, change, s, &converted, err) ||
            (converted && !convert_column(ddl, change->to, s->column, err)) ||
            (keeps_counter(change, s) && !widen_sequence(ddl, change->to, s->column, err)))
            return WRAP(err, "column %s", s->column->name);
    }
    return true;
}

/* One that is there already was made by hand, or by the program that we took over from. */
static bool add_table(Ddl *ddl, const Table *table, Error *err)
{
    bool exists;

    if (!pg_relation_exists(ddl->pg, ddl_table(ddl, table), &exists, err))
        return false;
    if (!exists)
        return pg_table_create(ddl, table, err) && pg_table_furnish(ddl, table, err);
    for (size_t i = 0; i < table->column_count; i++)
        if (!pg_column_add(ddl, table, &table->columns[i], err))
            return false;
    return true;
}

static bool add_step(Ddl *ddl, const Change *change, const Step *step, Error *err)
{
    if (step->kind == STEP_ADD_COLUMN)
        return pg_column_add(ddl, change->to, step->column, err);
    if ((step->kind != STEP_SET_NOT_NULL && step->kind != STEP_DROP_NOT_NULL) ||
        makes_way(change, step->column))
        return true;
    const char *sql = pg_format(ddl->pg, "ALTER TABLE %s ALTER %s %s NOT NULL",
                                ddl_table(ddl, change->to), pg_name(ddl->pg, step->column->name),
                                step->kind == STEP_SET_NOT_NULL ? "SET" : "DROP");
    bool done;
    /* A column stays NOT NULL while its parent's is, or a key that the chain does not show. */
    return ddl_try(ddl, sql, &done, err) &&
           (done || ((change->to->parent || change->to->is_parent) &&
                     session_failed_with(&ddl->pg->session, SQLSTATE_INVALID_TABLE_DEFINITION)));
}

static bool add_columns(Ddl *ddl, const Change *change, Error *err)
{
    const Table *to = change->to;
    const Step *steps = change->steps.items;
    bool ok = true;

    if (!change->from)
        return add_table(ddl, to, err);
    for (size_t i = 0; ok && i < change->steps.count; i++)
        ok = add_step(ddl, change, &steps[i], err);
    for (size_t i = 0; ok && i < to->column_count; i++)
        if (makes_way(change, &to->columns[i]))
            ok = pg_column_add(ddl, to, &to->columns[i], err);
    for (size_t i = 0; ok && i < change->steps.count; i++)
        if (resets_default(change, &steps[i]))
            ok = pg_column_drop_default(ddl, to, steps[i].column, err) &&
                 pg_column_set_default(ddl, to, steps[i].column, err);
    return ok;
}

static bool add_keys(Ddl *ddl, const Change *change, Error *err)
{
    return pg_keys_add(ddl, change->to, KEYS_MIGRATED, err) &&
           (!change->from || pg_table_annotate(ddl, change->from, change->to, err)) &&
           (!change->resets_policies || pg_table_set_policies(ddl, change->to, err));
}

static bool run_phase(Migration *m, Phase phase, Error *err)
{
    for (size_t i = 0; i < m->change_count; i++) {
        m->place = (size_t)(m->changes[i].to - m->to->tables);
        if (!phase(&m->ddl, &m->changes[i], err))
            return WRAP(err, "table %s", m->changes[i].to->name);
    }
    return true;
}

static bool drop_what_goes(Migration *m, Error *err)
{
    Ddl *ddl = &m->ddl;
    bool converts = false;

    for (size_t i = 0; i < m->change_count; i++)
        converts |= m->changes[i].retypes || m->changes[i].uses_retired;
    return pg_views_set_aside(ddl, (Names){m->disturbed, m->disturbed_count}, &m->aside, err) &&
           pg_dependents_note(ddl, (Names){m->reshaped, m->reshaped_count}, &m->dependents, err) &&
           (!converts || pg_dependents_make_way(ddl, &m->dependents, err)) &&
           pg_parents_unlink(ddl, m->from, m->to, err) && drop_tables_and_foreign_keys(m, err) &&
           run_phase(m, drop_parts, err) && run_phase(m, drop_defaults, err);
}

static bool add_what_is_missing(Migration *m, Error *err)
{
    Ddl *ddl = &m->ddl;

    /* The dependents come before the chain's keys, of which they know more, and again after them,
     * since a foreign key may need one. */
    if (!pg_sequences_define(ddl, m->sequences, SEQUENCES_KEPT, err) ||
        !run_phase(m, add_columns, err) ||
        !pg_dependents_restore(ddl, &m->dependents, false, err) || !run_phase(m, add_keys, err) ||
        !pg_parents_link(ddl, m->from, m->to, err) ||
        !pg_dependents_restore(ddl, &m->dependents, true, err))
        return false;
    if (ddl->pg->replica && !pg_foreign_keys_add(ddl, m->to, KEYS_NOT_VALID, err))
        return false;
    return pg_views_create(ddl, m->from, m->to, &m->aside, err);
}

static bool run(Migration *m, Error *err)
{
    Ddl *ddl = &m->ddl;

    if (!ddl_begin(ddl, m->to, err) || !pg_types_define(ddl, m->from, m->to, err) || !plan(m, err))
        return false;
    return drop_what_goes(m, err) && run_phase(m, convert_columns, err) &&
           pg_types_settle(ddl, err) && add_what_is_missing(m, err);
}

typedef struct {
    const char **items;
    size_t count;
} NameList;

typedef struct {
    NameList written, altered, rebuilt; /* as in TableLocks */
} LockPlan;

static void plan_table_locks(Ddl *ddl, const Table *old, const Table *new, LockPlan *plan)
{
    Steps steps = diff_tables(old, new, &ddl->memory);
    NameList *list =
        pg_table_same_annotations(old, new) && steps.count == 0 ? NULL : &plan->written;

    if (!pg_table_same_security(old, new) || !pg_same_parent(old, new))
        list = &plan->altered;
    bool is_rebuilt = old->parent && !pg_same_parent(old, new);
    for (const Step *s = steps.items; s < steps.items + steps.count; s++) {
        is_rebuilt |= s->kind == STEP_DROP_COLUMN || s->kind == STEP_CHANGE_TYPE ||
                      s->kind == STEP_DROP_PRIMARY_KEY || s->kind == STEP_DROP_FOREIGN_KEY ||
                      (s->kind == STEP_DROP_INDEX && (s->index->unique || old->parent));
        /* Readers go on while a plain index is built, or a foreign key is added. */
        if (s->kind != STEP_ADD_FOREIGN_KEY &&
            (s->kind != STEP_ADD_INDEX || s->index->is_constraint))
            list = &plan->altered;
    }
    if (is_rebuilt)
        list = &plan->rebuilt;
    if (list)
        ARRAY_PUSH(list->items, list->count, ddl_table(ddl, old));
}

static void plan_locks(Ddl *ddl, const Schema *from, const Schema *to, LockPlan *plan)
{
    for (const Table *old = from->tables; old < from->tables + from->table_count; old++) {
        const Table *new = schema_table(to, old->schema, old->name);

        if (new)
            plan_table_locks(ddl, old, new, plan);
        else
            ARRAY_PUSH(plan->rebuilt.items, plan->rebuilt.count, ddl_table(ddl, old));
    }
    for (const Table *new = to->tables; new < to->tables + to->table_count; new ++) {
        const Table *old = schema_table(from, new->schema, new->name);

        if (new->parent && !(old && pg_same_parent(old, new)))
            ARRAY_PUSH(plan->written.items, plan->written.count,
                       ddl_relation(ddl, new->schema, new->parent));
        for (size_t i = old ? old->foreign_key_count : 0; i < new->foreign_key_count; i++)
            ARRAY_PUSH(plan->written.items, plan->written.count,
                       ddl_relation(ddl, new->schema, new->foreign_keys[i].parent_table));
    }
    for (const View *old = from->views; old < from->views + from->view_count; old++)
        if (!views_contain(to, old))
            ARRAY_PUSH(plan->rebuilt.items, plan->rebuilt.count,
                       ddl_relation(ddl, old->schema, old->name));
}

static bool take_locks(Ddl *ddl, const Schema *from, const Schema *const *stages, size_t count,
                       Error *err)
{
    LockPlan plan = {0};

    for (size_t i = 0; i < count; i++)
        plan_locks(ddl, i ? stages[i - 1] : from, stages[i], &plan);
    bool ok = pg_take_locks(ddl->pg,
                            (TableLocks){.written = {plan.written.items, plan.written.count},
                                         .altered = {plan.altered.items, plan.altered.count},
                                         .rebuilt = {plan.rebuilt.items, plan.rebuilt.count}},
                            err);
    free(plan.written.items);
    free(plan.altered.items);
    free(plan.rebuilt.items);
    return ok;
}

bool pg_lock_tables(Target *target, const Schema *from, const Schema *const *stages, size_t count,
                    Error *err)
{
    Ddl ddl = {.pg = pg_enter(target)};
    bool ok = take_locks(&ddl, from, stages, count, err);

    ddl_free(&ddl);
    return ok;
}

bool pg_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                Fault *fault, Error *err)
{
    Postgres *pg = pg_enter(target);
    Migration m = {.ddl.pg = pg, .from = from, .to = to, .sequences = sequences};

    *fault = (Fault){0};
    /* A lock that was not foreseen must not hold readers up either. The step is then tried again.
     */
    bool ok =
        pg_ready_for_ddl(pg, err) && take_locks(&m.ddl, from, &to, 1, err) &&
        session_script(
            &pg->session,
            pg_format(pg, "SAVEPOINT migrate; SET LOCAL lock_timeout = %d", LOCK_ATTEMPT_MS), err);
    if (ok && !run(&m, err))
        ok = pg_take_fault(pg, m.place, err, fault) &&
             session_script(&pg->session, "ROLLBACK TO migrate", err);
    pg_relations_forget(pg);
    ddl_free(&m.ddl);
    free(m.changes);
    free(m.disturbed);
    free(m.reshaped);
    return ok &&
           session_script(
               &pg->session,
               "RELEASE migrate; SET LOCAL lock_timeout = 0; SET CONSTRAINTS ALL DEFERRED", err);
}
