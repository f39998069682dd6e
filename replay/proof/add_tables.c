#include "replay/proof/add_tables.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/cursor/locate.h"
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

/* The tables that only a new filter takes. */
typedef struct {
    Target *target;
    const Cursor *cursor;
    const TableFilter *filter;
    const Schema *schema; /* the whole one, at the cursor */
    const Link *link;     /* the one whose records are being read */
    Position snapshot;    /* of the full before it */
    Arena *arena;

    const Chain *chain; /* NULL if the filter is no wider */
    Names added;
    Names by_hand;               /* those of them that no manifest describes */
    Table *outdated, *hand_made; /* malloc'd; see begin_with and ExpectedOptions */
    size_t outdated_count, hand_made_count;
} Additions;

static bool is_added(const Additions *plan, const char *schema, const char *name)
{
    return filter_takes(plan->filter, schema, name) &&
           !filter_takes(&plan->cursor->policy.filter, schema, name);
}

static bool check_empty(Target *target, const Table *found, const char *name, Error *err)
{
    bool has_rows = false;

    return target->ops->read(target, found, (ColumnList){0}, NULL, 1, row_note_found, &has_rows,
                             err) &&
           (!has_rows ||
            FAIL(err, ERROR_REFUSED, "empty that table, or rename it",
                 "table %s is to be added, and the target has rows under that name", name));
}

/* A table that is in the way may be one that the standby followed before. Any other rows under its
 * name are somebody else's. */
static bool plan_described(Additions *plan, const Table *table, Error *err)
{
    const CursorPolicy *policy = &plan->cursor->policy;
    const char *name = names_of_table(table, plan->arena);
    const Table *found;

    plan->added = names_with(plan->added, name, plan->arena);
    if (!plan->target->ops->describe(plan->target, table->schema, table->name, table->dialect,
                                     plan->arena, &found, err))
        return false;
    if (!found || !names_contain(policy->unfollowed, name))
        return !found || check_empty(plan->target, found, name, err);
    if (!text_equal(policy->unfollowed_digest, plan->cursor->schema.digest))
        ARRAY_PUSH(plan->outdated, plan->outdated_count, *found);
    return true;
}

/* Only the records tell of a table that no manifest describes. */
static bool plan_undescribed(void *context, const Record *record, Error *err)
{
    Additions *plan = context;
    Dialect dialect = plan->schema->dialect;
    const char *schema = dialect == DIALECT_POSTGRES ? record->schema : "";
    const Table *found;

    if (!*record->table || schema_table(plan->link->schema, schema, record->table) ||
        position_compare(record->position, plan->cursor->place.commit) == ORDER_AFTER ||
        position_compare(record->position, plan->snapshot) == ORDER_BEFORE ||
        !is_added(plan, schema, record->table) ||
        schema_table(&(Schema){.dialect = dialect,
                               .tables = plan->hand_made,
                               .table_count = plan->hand_made_count},
                     schema, record->table))
        return true;

    const char *name = names_qualify(schema, record->table, plan->arena);
    if (schema_table(plan->schema, schema, record->table))
        return FAIL(err, ERROR_REFUSED, HINT_HEAL,
                    "table %s has earlier rows from before any manifest described it", name);
    if (!plan->target->ops->describe(plan->target, schema, record->table, dialect, plan->arena,
                                     &found, err))
        return false;
    if (!found)
        return FAIL(err, ERROR_REFUSED,
                    "create the table in the target as the source has it, or leave it out",
                    "the chain has earlier rows for table %s, which its manifests do not describe",
                    name);
    plan->added = names_with(plan->added, name, plan->arena);
    plan->by_hand = names_with(plan->by_hand, name, plan->arena);
    ARRAY_PUSH(plan->hand_made, plan->hand_made_count, *found);
    return check_empty(plan->target, found, name, err);
}

/* Call additions_free even after a failure. */
static bool plan_additions(const ReplayParts *parts, const Cursor *cursor,
                           const TableFilter *filter, size_t memory_bytes, Arena *arena,
                           Additions *plan, Error *err)
{
    const Schema *schema = cursor_whole_schema(cursor, arena, err);
    size_t full = 0;

    *plan = (Additions){.target = parts->target,
                        .cursor = cursor,
                        .filter = filter,
                        .schema = schema,
                        .arena = arena};
    if (!schema || !filter_may_be_wider(filter, &cursor->policy.filter))
        return schema;
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (is_added(plan, t->schema, t->name) && !plan_described(plan, t, err))
            return false;

    const Chain *chain = plan->chain = expected_load_chain(parts->cache, cursor, err);
    if (!chain || !preflight_trust(chain, cursor, err))
        return false;

    const ChainSource source = {parts->store, parts->keyring, chain,
                                budget_fetch_bytes(memory_bytes)};
    const Limit limit = locate_limit(chain, cursor);
    if (!limit_choose_full(&limit, chain, &full, err))
        return plan->added.count == 0;
    plan->snapshot = chain->links[full]->end;
    for (size_t i = full + 1; i < limit.end; i++) {
        plan->link = chain->links[i];
        if (!records_visit(&source, i, i + 1, plan_undescribed, plan, err))
            return false;
    }
    return plan->added.count == 0 || cursor_schema_is_settled(cursor) ||
           FAIL(err, ERROR_REFUSED, "follow without the new table flags first, then with them",
                "the target stands inside a schema change, where %s cannot be added",
                plan->added.items[0]);
}

static void additions_free(Additions *plan)
{
    free(plan->outdated);
    free(plan->hand_made);
}

bool add_tables_check(const ReplayParts *parts, const Cursor *cursor, const TableFilter *filter,
                      size_t memory_bytes, Error *err)
{
    Arena arena = {0};
    Additions plan;
    bool ok = plan_additions(parts, cursor, filter, memory_bytes, &arena, &plan, err);

    additions_free(&plan);
    arena_free(&arena);
    return ok;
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

static bool load_table(Standby *standby, const Expected *expected, const Table *table,
                       Cursor *cursor, Error *err)
{
    const char *name = names_of_table(table, &standby->arena);
    const RowSource rows = expected_rows(expected, table);
    const CompareOptions options = {.memory_bytes = expected->memory_bytes,
                                    .progress = standby->observer.progress,
                                    .progress_context = standby->observer.context};
    Difference loaded;

    if (!repair_table(standby->target, table, &rows, &options, &loaded, err))
        return false;
    row_counts_set(cursor->proof.counts, name, (int64_t)loaded.rows, &standby->arena);
    log_info("added table %s, with %" PRIu64 " row%s", name, loaded.rows, text_plural(loaded.rows));
    return true;
}

static bool add_and_commit(Standby *standby, const ReplayParts *parts, const ReplayOptions *options,
                           const Additions *plan, Cursor *cursor, Error *err)
{
    const ExpectedOptions wanted = {.parts = parts,
                                    .chain = plan->chain,
                                    .cursor = cursor,
                                    .tables = plan->added,
                                    .hand_made = {.dialect = plan->schema->dialect,
                                                  .tables = plan->hand_made,
                                                  .table_count = plan->hand_made_count,
                                                  .digest = ""},
                                    .memory_bytes = options->memory_bytes,
                                    .observer = standby->observer,
                                    .refuses_doubts = !options->accept_inferred};
    const Schema *schema = NULL;
    Expected expected;
    bool ok = expected_open(&wanted, &expected, err);

    if (ok) {
        take_state(&expected.copy.cursor, plan->added, cursor, &standby->arena);
        cursor->schema.hand_made =
            names_with_all(cursor->schema.hand_made, plan->by_hand, &standby->arena);
        schema = cursor_schema(cursor, plan->arena, err);
    }
    ok = schema && begin_with(standby->target, cursor, plan->added, plan->outdated,
                              plan->outdated_count, plan->arena, err);
    for (size_t i = 0; ok && i < schema->table_count; i++)
        ok = !names_contain(plan->added, names_of_table(&schema->tables[i], plan->arena)) ||
             load_table(standby, &expected, &schema->tables[i], cursor, err);
    for (size_t i = 0; ok && i < plan->hand_made_count; i++)
        ok = load_table(standby, &expected, &plan->hand_made[i], cursor, err);
    ok = ok && standby_commit(standby, cursor, NULL, err);
    expected_close(&expected);
    return ok || WRAP(err, "adding table %s", plan->added.items[0]);
}

bool add_tables_and_commit(Standby *standby, const ReplayParts *parts, const ReplayOptions *options,
                           Cursor *cursor, Error *err)
{
    Additions plan = {0};
    Arena arena = {0};
    Cursor stored;
    bool ok = standby_read_schema(standby, &arena, &stored, err) &&
              plan_additions(parts, &stored, &cursor->policy.filter, options->memory_bytes, &arena,
                             &plan, err);

    if (plan.chain)
        standby->chain = plan.chain;
    if (ok) {
        cursor_note_unfollowed(cursor, &stored.policy.filter, plan.schema, &standby->arena);
        cursor->schema.text = stored.schema.text;
        ok = plan.added.count ? add_and_commit(standby, parts, options, &plan, cursor, err)
                              : standby_store(standby, cursor, err);
        cursor->schema.text = NULL;
    }
    additions_free(&plan);
    arena_free(&arena);
    return ok;
}
