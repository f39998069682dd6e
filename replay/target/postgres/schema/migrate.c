/* Takes the database from one schema to another, within a savepoint. First everything that goes
 * is dropped, from every table; then columns change; last, whatever is missing is added, which
 * also brings back what had to make way. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/diff.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/annotations.h"
#include "replay/target/postgres/schema/keys.h"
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
} Change;

typedef struct {
    Ddl ddl;
    const Schema *from, *to;
    Change *changes;
    size_t change_count;
    const char **disturbed; /* relations whose views must make way */
    size_t disturbed_count;
    Answer aside; /* those views */
    size_t place; /* of the table at hand, in to */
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
    bool disturbs_views = false;

    if (change.from)
        change.steps = diff_tables(change.from, to, &ddl->memory);
    for (size_t i = 0; i < change.steps.count; i++) {
        const Step *step = &change.steps.items[i];
        bool converted;

        if (!is_converted(ddl, &change, step, &converted, err))
            return false;
        change.retypes |= converted;
        disturbs_views |= step->kind == STEP_DROP_COLUMN || step->kind == STEP_DROP_PRIMARY_KEY;
    }
    for (size_t i = 0; change.from && i < to->column_count; i++)
        change.uses_retired |= pg_type_is_retired(ddl, to, &to->columns[i]);
    if (disturbs_views || change.retypes || change.uses_retired)
        disturb(m, ddl_table(ddl, to));
    if (!change.from || change.steps.count || change.uses_retired ||
        !pg_table_same_annotations(change.from, to))
        ARRAY_PUSH(m->changes, m->change_count, change);
    return true;
}

static bool is_dropped(const Migration *m, const Table *old)
{
    return !schema_table(m->to, old->schema, old->name);
}

static bool plan(Migration *m, Error *err)
{
    for (size_t i = 0; i < m->to->table_count; i++)
        if (!plan_table(m, &m->to->tables[i], err))
            return false;
    for (size_t i = 0; i < m->from->table_count; i++)
        if (is_dropped(m, &m->from->tables[i]))
            disturb(m, ddl_table(&m->ddl, &m->from->tables[i]));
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
             !ddl_run(ddl, err, "DROP TABLE IF EXISTS %s CASCADE", ddl_table(ddl, old))))
            return WRAP(err, "dropping table %s", old->name);
    }
    return true;
}

static bool drop_column(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    return ddl_run(ddl, err, "ALTER TABLE %s DROP IF EXISTS %s CASCADE", ddl_table(ddl, table),
                   pg_name(ddl->pg, column->name));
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
    bool ok = pg_table_drop_policies(ddl, change->from, err) &&
              (!change->uses_retired || drop_expressions(ddl, change->from, err));
    for (size_t i = 0; ok && i < change->steps.count; i++)
        ok = drop_step(ddl, change->from, &change->steps.items[i], err);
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
    bool done;

    if (!pg_type_sql(ddl, table, column, &type, err) ||
        !pg_collation_sql(ddl, table, column, &collation, err))
        return false;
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

static bool resets_default(const Step *step)
{
    return step->kind == STEP_CHANGE_TYPE || step->kind == STEP_CHANGE_DEFAULT ||
           (step->old_column && step->column->type.auto_increment);
}

static bool convert_columns(Ddl *ddl, const Change *change, Error *err)
{
    for (size_t i = 0; i < change->steps.count; i++) {
        const Step *step = &change->steps.items[i];
        bool converted;

        if (!resets_default(step) || *step->column->generated)
            continue;
        if (!is_converted(ddl, change, step, &converted, err) ||
            !pg_column_drop_default(ddl, change->to, step->column, err) ||
            (converted && !convert_column(ddl, change->to, step->column, err)))
            return WRAP(err, "column %s", step->column->name);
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
    return ddl_run(ddl, err, "ALTER TABLE %s ALTER %s %s NOT NULL", ddl_table(ddl, change->to),
                   pg_name(ddl->pg, step->column->name),
                   step->kind == STEP_SET_NOT_NULL ? "SET" : "DROP");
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
        if (resets_default(&steps[i]))
            ok = pg_column_drop_default(ddl, to, steps[i].column, err) &&
                 pg_column_set_default(ddl, to, steps[i].column, err);
    return ok;
}

static bool add_keys(Ddl *ddl, const Change *change, Error *err)
{
    return pg_keys_add(ddl, change->to, KEYS_MIGRATED, err) &&
           (!change->from || pg_table_annotate(ddl, change->from, change->to, err));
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
    return pg_views_set_aside(&m->ddl, (Names){m->disturbed, m->disturbed_count}, &m->aside, err) &&
           drop_tables_and_foreign_keys(m, err) && run_phase(m, drop_parts, err);
}

static bool add_what_is_missing(Migration *m, Sequences sequences, Error *err)
{
    Ddl *ddl = &m->ddl;

    if (!pg_sequences_define(ddl, sequences, SEQUENCES_KEPT, err) ||
        !run_phase(m, add_columns, err) || !run_phase(m, add_keys, err))
        return false;
    if (ddl->pg->replica && !pg_foreign_keys_add(ddl, m->to, KEYS_NOT_VALID, err))
        return false;
    return pg_views_create(ddl, m->from, m->to, &m->aside, err);
}

static bool run(Migration *m, Sequences sequences, Error *err)
{
    Ddl *ddl = &m->ddl;

    if (!ddl_begin(ddl, m->to, err) || !pg_types_define(ddl, m->from, m->to, err) || !plan(m, err))
        return false;
    return drop_what_goes(m, err) && run_phase(m, convert_columns, err) &&
           pg_types_settle(ddl, err) && add_what_is_missing(m, sequences, err);
}

bool pg_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                Fault *fault, Error *err)
{
    Postgres *pg = pg_enter(target);
    Migration m = {.ddl.pg = pg, .from = from, .to = to};

    *fault = (Fault){0};
    if (!pg_ready_for_ddl(pg, err) || !session_script(&pg->session, "SAVEPOINT migrate", err))
        return false;
    bool ok = run(&m, sequences, err);
    if (!ok && pg_take_fault(pg, m.place, err, fault))
        ok = session_script(&pg->session, "ROLLBACK TO migrate", err);
    pg_relations_forget(pg);
    ddl_free(&m.ddl);
    free(m.changes);
    free(m.disturbed);
    return ok && session_script(&pg->session, "RELEASE migrate; SET CONSTRAINTS ALL DEFERRED", err);
}
