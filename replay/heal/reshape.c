#include "replay/heal/reshape.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/schema/evolve.h"
#include "replay/schema/relax.h"
#include "replay/schema/widen.h"
#include "replay/target/diff.h"

/* A table or column that another has replaced is repaired where it is, under its own name. */
static bool is_plain(const Rename *rename, const Schema *now, const Schema *to)
{
    const Table *table = schema_table(now, rename->schema, rename->table);
    const Table *next = schema_table(to, rename->schema, rename->table);

    if (!table || text_starts_with(rename->to, REPLACED_PREFIX))
        return false;
    switch (rename->kind) {
    case RENAME_TABLE:
        return !next && !schema_table(now, rename->schema, rename->to);
    case RENAME_COLUMN:
        return next && table_column(table, rename->from) >= 0 &&
               table_column(next, rename->from) < 0 && table_column(table, rename->to) < 0;
    default:
        return table_column(table, rename->column) >= 0;
    }
}

/* The old rows get a new column's values from the full, so the target is not asked to compute them.
 * It may not be able to. */
static const Schema *without_computed_fills(const Schema *loose, const Schema *held, Arena *arena)
{
    Schema *result = arena_copy(arena, loose, 1, sizeof *loose);
    Table *tables = arena_copy(arena, loose->tables, loose->table_count, sizeof *tables);

    result->tables = tables;
    for (Table *table = tables; table < tables + loose->table_count; table++) {
        const Table *old = schema_table(held, table->schema, table->name);
        Column *columns = arena_copy(arena, table->columns, table->column_count, sizeof *columns);

        table->columns = columns;
        for (Column *column = columns; old && column < columns + table->column_count; column++) {
            if (table_column(old, column->name) >= 0 || !column_is_computed(column, table->dialect))
                continue;
            column->nullable = true;
            column->default_kind = DEFAULT_NONE;
            column->default_text = "";
            column->type.auto_increment = false;
        }
    }
    return result;
}

bool reshape_plan(Cursor *cursor, const Link *full, const Parents *parents, Arena *arena,
                  Reshape *out, Error *err)
{
    const Schema *whole = cursor_whole_schema(cursor, arena, err);

    *out = (Reshape){.full = full};
    if (!whole || !sequences_parse(full->sequences, arena, &out->sequences, err))
        return false;

    SchemaChange change = {.before = whole, .after = full->schema, .filter = cursor->policy.filter};
    Verdicts verdicts = verdicts_find(&change, arena);
    out->held = relax_schema(cursor_followed(cursor, whole, arena), cursor->schema.relaxed, arena);
    cursor->policy.filter = verdicts.filter;
    bool has_other_parents = !parents_equal(&cursor->schema.parents, parents);
    cursor->schema.parents = *parents;
    out->to = cursor_followed(cursor, full->schema, arena);
    out->renamed = out->held;
    for (size_t i = 0; i < verdicts.renames.count; i++) {
        const Rename *rename = &verdicts.renames.items[i];

        if (!is_plain(rename, out->renamed, out->to))
            continue;
        out->renames = renames_with(out->renames, *rename, arena);
        out->renamed = renames_apply(out->renamed, (Renames){rename, 1}, arena);
    }
    out->loose = without_computed_fills(evolve_plan(out->renamed, out->to, NULL, NULL, arena).loose,
                                        out->renamed, arena);
    out->is_needed = has_other_parents || cursor->schema.relaxed.count ||
                     !text_equal(cursor_schema_digest(full->schema, arena), cursor->schema.digest);
    return true;
}

bool reshape_keeps(const Reshape *reshape, const Table *table)
{
    const Table *held = schema_table(reshape->held, table->schema, table->name);

    return held && diff_same_table(held, table);
}

static bool loses_values(const Reshape *reshape, const Table *held, const Table *to, Arena *arena)
{
    for (const Column *old = held->columns; old < held->columns + held->column_count; old++) {
        int place = table_column(to, old->name);
        Type both;

        if (place >= 0 && !diff_same_type(&old->type, &to->columns[place].type) &&
            (reshape->empties_retyped ||
             !widen_types(&old->type, &to->columns[place].type, arena, &both)))
            return true;
    }
    return false;
}

/* A new table must not take over rows that someone else put under its name. */
static bool check_name_is_free(Target *target, const Table *table, const Cursor *cursor,
                               Arena *arena, Error *err)
{
    const char *name = names_of_table(table, arena);
    const Table *found;
    bool has_rows = false;

    if (names_contain(cursor->schema.hand_made, name))
        return true;
    if (!target->ops->describe(target, table->schema, table->name, table->dialect, arena, &found,
                               err) ||
        (found && !target->ops->has_rows(target, found, &has_rows, err)))
        return false;
    return !has_rows ||
           FAIL(err, ERROR_REFUSED, "rename or empty that table",
                "the full has a new table %s, and the target has rows under that name", name);
}

bool reshape_loosen(const Reshape *reshape, Standby *standby, Cursor *cursor, Error *err)
{
    Target *target = standby->target;
    Arena *arena = &standby->arena;
    const Schema *now = reshape->held, *to = reshape->to;
    Fault fault = {0};

    for (size_t i = 0; i < reshape->renames.count; i++) {
        const Rename *rename = &reshape->renames.items[i];

        if (!target->ops->rename(target, now, rename, false, err))
            return WRAP(err, "renaming %s to %s", rename->from, rename->to);
        seen_ids_rename(cursor->schema.seen_ids, now, rename, arena);
        now = renames_apply(now, (Renames){rename, 1}, arena);
    }
    if (target->ops->lock_tables &&
        !target->ops->lock_tables(target, now, (const Schema *[]){reshape->loose, to}, 2, err))
        return false;
    for (const Table *table = to->tables; table < to->tables + to->table_count; table++) {
        const Table *held = schema_table(now, table->schema, table->name);
        const char *name = names_of_table(table, arena);

        if (!held && !check_name_is_free(target, table, cursor, arena, err))
            return false;
        if (held && loses_values(reshape, held, table, arena) &&
            !target->ops->write(target, &(RowSet){.table = held, .op = ROWS_CLEAR}, 1, &fault, err))
            return false;
        cursor->schema.hand_made = names_without(cursor->schema.hand_made, name, arena);
    }
    if (!target->ops->migrate(target, now, reshape->loose, reshape->sequences, &fault, err))
        return false;
    return fault.kind == FAULT_NONE || FAIL(err, ERROR_REFUSED, "add --reseed --yes",
                                            "the rows of %s do not fit the full's definition: %s",
                                            reshape->loose->tables[fault.set].name, fault.detail);
}

bool reshape_tighten(const Reshape *reshape, Standby *standby, Cursor *cursor, Error *err)
{
    Target *target = standby->target;
    Names *relaxed = &cursor->schema.relaxed;

    /* The writer reads the catalog a moment after its snapshot, so even a full's rows may break a
     * constraint that it lists. That one waits for the links after it. */
    for (*relaxed = (Names){0};;) {
        const Schema *to = relax_schema(reshape->to, *relaxed, &standby->arena);
        Fault fault = {0};

        if (!target->ops->migrate(target, reshape->loose, to, reshape->sequences, &fault, err))
            return false;
        if (fault.kind == FAULT_NONE)
            return true;

        const char *name = names_of_table(&to->tables[fault.set], &standby->arena);
        if (names_contain(*relaxed, name))
            return FAIL(err, ERROR_REFUSED, "add --reseed --yes",
                        "the full's rows of %s do not fit its definition: %s", name, fault.detail);
        log_warn("the constraints of %s wait until its rows fit them: %s", name, fault.detail);
        *relaxed = names_with(*relaxed, name, &standby->arena);
    }
}
