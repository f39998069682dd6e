#include "replay/schema/settle.h"

#include "replay/names.h"
#include "replay/schema/evolve.h"
#include "replay/schema/relax.h"
#include "replay/target/diff.h"

typedef struct {
    Target *target;
    Sequences sequences;
    const Schema *has;
    Arena *arena;
    Names *notes;
} Settling;

static void *with_item(const void *items, size_t *count, const void *item, size_t size,
                       Arena *arena)
{
    char *all = arena_alloc(arena, *count + 1, size);

    if (*count)
        memcpy(all, items, *count * size);
    memcpy(all + *count * size, item, size);
    ++*count;
    return all;
}

/* Takes step in table, and returns what it puts back, for a message. NULL if the step would take
 * something away. */
static const char *put_back(Table *table, const Step *step, Arena *arena)
{
    Column *columns = arena_copy(arena, table->columns, table->column_count, sizeof *columns);
    bool is_of_column = step->kind == STEP_CHANGE_DEFAULT || step->kind == STEP_SET_NOT_NULL ||
                        step->kind == STEP_ADD_COLUMN;
    int place = is_of_column ? table_column(table, step->column->name) : -1;

    table->columns = columns;
    switch (step->kind) {
    case STEP_CHANGE_DEFAULT:
        columns[place].default_kind = step->column->default_kind;
        columns[place].default_text = step->column->default_text;
        columns[place].default_dialect = step->column->default_dialect;
        columns[place].type.auto_increment = step->column->type.auto_increment;
        return arena_printf(arena, "the default of %s", step->column->name);
    case STEP_SET_NOT_NULL:
        columns[place].nullable = false;
        return arena_printf(arena, "NOT NULL on %s", step->column->name);
    case STEP_ADD_COLUMN:
        if (place >= 0 || !*step->column->generated)
            return NULL;
        table->columns =
            with_item(columns, &table->column_count, step->column, sizeof(Column), arena);
        return arena_printf(arena, "the generated column %s", step->column->name);
    case STEP_ADD_PRIMARY_KEY:
        table->primary_key = step->index;
        return "the primary key";
    case STEP_ADD_INDEX:
        table->indexes =
            with_item(table->indexes, &table->index_count, step->index, sizeof(Index), arena);
        return arena_printf(arena, "the index %s", step->index->name);
    case STEP_ADD_EXCLUSION:
        table->exclusions = with_item(table->exclusions, &table->exclusion_count, step->check,
                                      sizeof(Check), arena);
        return arena_printf(arena, "the exclusion %s", step->check->name);
    case STEP_ADD_CHECK:
        table->checks =
            with_item(table->checks, &table->check_count, step->check, sizeof(Check), arena);
        return arena_printf(arena, "the check %s", step->check->name);
    case STEP_ADD_FOREIGN_KEY:
        table->foreign_keys = with_item(table->foreign_keys, &table->foreign_key_count,
                                        step->foreign_key, sizeof(ForeignKey), arena);
        return arena_printf(arena, "the foreign key %s", step->foreign_key->name);
    default:
        return NULL;
    }
}

static void note(Settling *s, const char *text)
{
    *s->notes = names_with(*s->notes, text, s->arena);
}

/* One step at a time, so that a rule which the rows break costs no other. */
static bool try_step(Settling *s, size_t place, const Step *step, Error *err)
{
    Schema *to = arena_copy(s->arena, s->has, 1, sizeof *to);
    Table *tables = arena_copy(s->arena, to->tables, to->table_count, sizeof *tables);
    const char *table = names_of_table(&tables[place], s->arena);
    const char *what = put_back(&tables[place], step, s->arena);
    Fault fault = {0};

    if (step->kind == STEP_DROP_COLUMN)
        note(s, arena_printf(s->arena,
                             "%s keeps the column %s, which the source may have added "
                             "only later",
                             table, step->column->name));
    if (step->kind == STEP_CHANGE_TYPE)
        note(s, arena_printf(s->arena,
                             "%s.%s keeps the wider type that the source may have given "
                             "it only later",
                             table, step->column->name));
    if (!what)
        return true;
    to->tables = tables;
    relax_orphan_keys(tables, to->table_count, s->arena);
    if (!s->target->ops->migrate(s->target, s->has, to, s->sequences, &fault, err))
        return false;
    if (fault.kind == FAULT_NONE) {
        s->has = to;
        return true;
    }
    note(s, arena_printf(s->arena, "%s lacks %s, which its rows do not allow: %s", table, what,
                         fault.detail));
    return s->target->ops->migrate(s->target, s->has, s->has, s->sequences, &fault, err);
}

/* Foreign keys come in a round of their own, after the unique keys that they point at. */
static bool restore_rules(Settling *s, const Schema *wanted, bool foreign_keys, Error *err)
{
    for (size_t place = 0; place < s->has->table_count; place++) {
        const Table *has = &s->has->tables[place];
        const Table *table = schema_table(wanted, has->schema, has->name);
        Steps steps = table ? diff_tables(has, table, s->arena) : (Steps){0};

        if (!table)
            note(s, arena_printf(s->arena,
                                 "the table %s is there, with only its primary key, "
                                 "though the source may have made it only later",
                                 names_of_table(has, s->arena)));
        for (const Step *step = steps.items; step < steps.items + steps.count; step++)
            if ((step->kind == STEP_ADD_FOREIGN_KEY) == foreign_keys &&
                !try_step(s, place, step, err))
                return false;
    }
    return true;
}

/* The source may have had these rules already. Enforcing one that it had not would refuse writes
 * that it took, so they are only named. */
static void note_new_rules(Settling *s, const Schema *next)
{
    for (const Table *has = s->has->tables; has < s->has->tables + s->has->table_count; has++) {
        const Table *table = schema_table(next, has->schema, has->name);
        Steps steps = table ? diff_tables(has, table, s->arena) : (Steps){0};

        for (const Step *step = steps.items; step < steps.items + steps.count; step++) {
            Table unused = *has;
            const char *what =
                step->kind >= STEP_SET_NOT_NULL ? put_back(&unused, step, s->arena) : NULL;

            if (what)
                note(s, arena_printf(s->arena,
                                     "%s lacks %s, which the source added at about this point",
                                     names_of_table(has, s->arena), what));
        }
    }
}

const Schema *settle_schema(Target *target, const Cursor *cursor, Arena *arena, Names *notes,
                            Error *err)
{
    const CursorSchema *state = &cursor->schema;
    Settling s = {target, .has = cursor_schema(cursor, arena, err), .arena = arena, .notes = notes};
    Cursor before = *cursor, after = *cursor;
    bool is_half_made = *state->next_text;

    if (!s.has || !sequences_parse(state->sequences, arena, &s.sequences, err))
        return NULL;
    /* A follower that goes on expects the constraints that wait to be off still. */
    if (!is_half_made && !(cursor->promoted && state->relaxed.count))
        return s.has;

    if (cursor->promoted)
        before.schema.relaxed = after.schema.relaxed = (Names){0};
    after.schema.renames_made = 0;
    after.schema.text = is_half_made ? state->next_text : state->text;
    const Schema *old = cursor_schema(&before, arena, err);
    const Schema *next = old ? cursor_schema(&after, arena, err) : NULL;
    if (!next)
        return NULL;
    if (is_half_made)
        s.has =
            relax_schema(evolve_plan(s.has, next, NULL, NULL, arena).loose, state->relaxed, arena);
    /* Where DDL commits, a kill may have cut the loosening short. */
    Fault fault = {0};
    if (is_half_made && target->ddl_commits && !state->tightening &&
        !target->ops->migrate(target, old, s.has, s.sequences, &fault, err))
        return NULL;
    /* Once the link's rows are all in, it is the new schema that they belong to. */
    const Schema *wanted = state->tightening ? next : old;
    if (state->tightening) {
        if (!target->ops->migrate(target, s.has, next, s.sequences, &fault, err))
            return NULL;
        if (fault.kind == FAULT_NONE)
            return next;
    }
    if (!restore_rules(&s, wanted, false, err) || !restore_rules(&s, wanted, true, err))
        return NULL;
    if (is_half_made && !state->tightening)
        note_new_rules(&s, next);
    return s.has;
}
