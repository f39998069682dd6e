#include "replay/proof/add_tables.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/hints.h"
#include "replay/names.h"
#include "replay/preflight.h"
#include "replay/proof/repair.h"
#include "replay/rows/row.h"

static bool migrate(Target *target, const Cursor *cursor, const Schema *from, const Schema *to,
                    Arena *arena, Error *err)
{
    Sequences sequences;
    Fault fault = {0};

    if (!sequences_parse(cursor->schema.sequences, arena, &sequences, err) ||
        !target->ops->migrate(target, from, to, sequences, &fault, err))
        return false;
    return fault.kind == FAULT_NONE ||
           FAIL(err, ERROR_DIVERGED, HINT_DRIFT, "the rows of %s break a constraint: %s",
                to->tables[fault.set].name, fault.detail);
}

static const Schema *without(const Schema *schema, Names tables, Arena *arena)
{
    return filter_schema(&(TableFilter){.exclude = tables}, schema, arena);
}

/* outdated are tables that the target has in some older shape. They are dropped first. */
static bool begin_with(Target *target, const Cursor *cursor, Names missing, const Table *outdated,
                       size_t outdated_count, Arena *arena, Error *err)
{
    const Schema *schema = cursor_schema(cursor, arena, err);

    if (!schema || (!target->ddl_commits && !target->ops->begin(target, TX_WRITE, err)))
        return false;

    const Schema *present = without(schema, missing, arena);
    if (outdated_count) {
        Schema all = *present;
        Table *tables = arena_alloc(arena, present->table_count + outdated_count, sizeof *tables);

        for (size_t i = 0; i < present->table_count + outdated_count; i++)
            tables[i] = i < outdated_count ? outdated[i] : present->tables[i - outdated_count];
        all.tables = tables;
        all.table_count += outdated_count;
        if (!migrate(target, cursor, &all, present, arena, err))
            return false;
    }
    return (missing.count == 0 || migrate(target, cursor, present, schema, arena, err)) &&
           (!target->ddl_commits || target->ops->begin(target, TX_WRITE, err));
}

bool add_tables_begin(Target *target, const Cursor *cursor, Names missing, Arena *arena, Error *err)
{
    return begin_with(target, cursor, missing, NULL, 0, arena, err);
}

/* What a change of filter does to the tables of a schema. */
typedef struct {
    Names added;
    Table *outdated;
    size_t outdated_count;
} Additions;

/* A table that is in the way may be one that the standby followed before. Any other rows under its
 * name are somebody else's. */
static bool plan_addition(Target *target, const Cursor *cursor, const Table *table, Arena *arena,
                          Additions *plan, Error *err)
{
    const char *name = names_of_table(table, arena);
    const Table *found;
    bool has_rows = false;

    plan->added = names_with(plan->added, name, arena);
    if (!target->ops->describe(target, table->schema, table->name, table->dialect, arena, &found,
                               err))
        return false;
    if (found && names_contain(cursor->policy.unfollowed, name)) {
        if (!text_equal(cursor->policy.unfollowed_digest, cursor->schema.digest))
            plan->outdated[plan->outdated_count++] = *found;
        return true;
    }
    if (found &&
        !target->ops->read(target, found, (ColumnList){0}, NULL, 1, row_note_found, &has_rows, err))
        return false;
    return !has_rows ||
           FAIL(err, ERROR_REFUSED, "rename, drop or empty that table",
                "table %s is to be added, and the target has rows under that name", name);
}

/* The added tables bring along what their own links have left in the scratch copy's cursor. */
static void take_state(const Cursor *copy, Names added, Cursor *cursor, Arena *arena)
{
    CursorSchema *schema = &cursor->schema;

    schema->altered = names_with_all(schema->altered, copy->schema.altered, arena);
    schema->retired_columns =
        names_with_all(schema->retired_columns, copy->schema.retired_columns, arena);
    cursor->health.warnings = names_with_all(cursor->health.warnings, copy->health.warnings, arena);
    for (size_t i = 0; i < added.count; i++) {
        const char *name = added.items[i];
        const Unproven *unproven = cursor_find_unproven(copy, name);

        cursor->policy.unfollowed = names_without(cursor->policy.unfollowed, name, arena);
        if (unproven)
            cursor_mark_unproven(cursor, name, unproven->since, unproven->reason, arena);
        if (names_contain(copy->schema.relaxed, name))
            schema->relaxed = names_with(schema->relaxed, name, arena);
    }
}

static bool load_tables(Standby *standby, const Expected *expected, Names added, Cursor *cursor,
                        Arena *arena, Error *err)
{
    const Schema *schema = cursor_schema(cursor, arena, err);
    const CompareOptions options = {.memory_bytes = expected->memory_bytes,
                                    .progress = standby->observer.progress,
                                    .progress_context = standby->observer.context};

    for (size_t i = 0; schema && i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        const char *name = names_of_table(table, arena);
        Difference loaded;

        if (!names_contain(added, name))
            continue;

        const RowSource rows = expected_rows(expected, table);
        if (!repair_table(standby->target, table, &rows, &options, &loaded, err))
            return false;
        row_counts_set(cursor->proof.counts, name, (int64_t)loaded.rows, &standby->arena);
        log_info("added table %s, with %" PRIu64 " row%s", name, loaded.rows,
                 text_plural(loaded.rows));
    }
    return schema;
}

static bool add_and_commit(Standby *standby, const ReplayParts *parts, const ReplayOptions *options,
                           const Additions *plan, Cursor *cursor, Arena *arena, Error *err)
{
    ExpectedOptions wanted = {.parts = parts,
                              .cursor = cursor,
                              .tables = plan->added,
                              .memory_bytes = options->memory_bytes,
                              .observer = standby->observer,
                              .refuses_doubts = !options->accept_inferred};
    Expected expected = {0};

    if (!cursor_schema_is_settled(cursor))
        return FAIL(err, ERROR_REFUSED, "follow without the new table flags first, then with them",
                    "the target stands inside a schema change, where %s cannot be added",
                    plan->added.items[0]);
    standby->chain = wanted.chain = expected_load_chain(parts->cache, cursor, err);

    bool ok = wanted.chain && preflight_trust(wanted.chain, cursor, err) &&
              expected_open(&wanted, &expected, err);
    if (ok)
        take_state(&expected.copy.cursor, plan->added, cursor, &standby->arena);
    ok = ok &&
         begin_with(standby->target, cursor, plan->added, plan->outdated, plan->outdated_count,
                    arena, err) &&
         load_tables(standby, &expected, plan->added, cursor, arena, err) &&
         standby_commit(standby, cursor, NULL, err);
    expected_close(&expected);
    return ok || WRAP(err, "adding table %s", plan->added.items[0]);
}

bool add_tables_and_commit(Standby *standby, const ReplayParts *parts, const ReplayOptions *options,
                           Cursor *cursor, Error *err)
{
    const TableFilter *kept = &standby->cursor.policy.filter, *next = &cursor->policy.filter;
    Additions plan = {0};
    Arena arena = {0};
    Cursor stored;
    const Schema *schema = standby_read_schema(standby, &arena, &stored, err)
                               ? cursor_whole_schema(&stored, &arena, err)
                               : NULL;
    bool ok = schema;

    plan.outdated = arena_alloc(&arena, ok ? schema->table_count : 0, sizeof *plan.outdated);
    for (size_t i = 0; ok && i < schema->table_count; i++) {
        const Table *t = &schema->tables[i];

        if (filter_takes(next, t->schema, t->name) && !filter_takes(kept, t->schema, t->name))
            ok = plan_addition(standby->target, cursor, t, &arena, &plan, err);
    }
    if (ok) {
        cursor_note_unfollowed(cursor, kept, schema, &standby->arena);
        cursor->schema.text = stored.schema.text;
        ok = plan.added.count ? add_and_commit(standby, parts, options, &plan, cursor, &arena, err)
                              : standby_store(standby, cursor, err);
        cursor->schema.text = NULL;
    }
    arena_free(&arena);
    return ok;
}
