#include "replay/query/state.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/names.h"
#include "replay/query/cascades.h"
#include "replay/query/constraints.h"

struct State {
    Overlays *overlays; /* NULL for a side of a pair that shares them */
    Target *scratch;    /* NULL if the overlays cover every table */
    const Schema *schema;
    TableFilter filter;
    const Schema *scratch_schema; /* the part that scratch has */
    Arena arena;
};

struct StatePair {
    Query *query;
    Overlays *shared; /* from the earlier point to the later, if they have one full */
    bool runs_backward;
    State *states[2];
    TablePair *tables;
    size_t table_count;
};

/* What all overlays of a query may hold. The rest is for the rows that differ, and their order. */
static size_t overlay_bytes(const Query *query)
{
    return budget_total_bytes(query->memory_bytes) / 8 * 3;
}

Names state_names_with_table(Names globs, const Table *table, Arena *arena)
{
    Buffer glob = {0};

    for (const char *c = names_of_table(table, arena); *c; c++) {
        if (strchr("*?[\\", *c))
            buffer_putc(&glob, '\\');
        buffer_putc(&glob, *c);
    }
    globs = names_with(globs, buffer_text(&glob), arena);
    buffer_free(&glob);
    return globs;
}

/* Adds the tables of schema that are wanted and have no overlay, and for each that is there, those
 * that MySQL cascades into it and those that may be its partitions. True if it added any. */
static bool add_needed(const Link *full, const Schema *schema, const TableFilter *wanted,
                       const Overlays *overlays, TableFilter *needed, Arena *arena)
{
    size_t count = needed->include.count;

    for (const Table *table = schema->tables; table < schema->tables + schema->table_count;
         table++) {
        if (filter_takes(wanted, table->schema, table->name) && !overlays_cover(overlays, table))
            needed->include = state_names_with_table(needed->include, table, arena);
        if (!needed->include.count || !filter_takes(needed, table->schema, table->name))
            continue;
        for (size_t i = 0; i < schema->table_count; i++)
            if (overlays_may_be_child(full, table, &schema->tables[i]))
                needed->include =
                    state_names_with_table(needed->include, &schema->tables[i], arena);
        for (size_t i = 0; i < table->foreign_key_count; i++) {
            const ForeignKey *key = &table->foreign_keys[i];
            const Table *parent = schema_table(schema, "", key->parent_table);

            if (parent && cascades_unrecorded(table, key))
                needed->include = state_names_with_table(needed->include, parent, arena);
        }
    }
    return needed->include.count > count;
}

/* The filter for the scratch copy. With no overlay at all it still takes what the user's does, so
 * that replay meets a table that no manifest describes. */
static TableFilter scratch_filter(const Query *query, const ChainPoint *point,
                                  const TableFilter *wanted, const Overlays *overlays, Arena *arena)
{
    const Link *const *links = query->chain->links;
    TableFilter needed = {0};

    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = point->full; i < point->limit.end; i++)
            if (i == point->full || links[i]->schema != links[i - 1]->schema)
                grew |= add_needed(links[point->full], links[i]->schema, wanted, overlays, &needed,
                                   arena);
    }
    if (!overlays_cover_none(overlays) || !needed.include.count)
        return needed;
    for (size_t i = point->full; i < point->limit.end; i++) {
        const Schema *schema = links[i]->schema;

        for (size_t j = 0;
             (i == point->full || schema != links[i - 1]->schema) && j < schema->table_count; j++)
            if (filter_takes(&needed, schema->tables[j].schema, schema->tables[j].name) &&
                !filter_takes(wanted, schema->tables[j].schema, schema->tables[j].name))
                return needed;
    }
    return *wanted;
}

static bool build_scratch(State *state, Query *query, const ChainPoint *point,
                          const TableFilter *filter, Error *err)
{
    const Link *tail = query->chain->links[query->chain->link_count - 1];
    ReplayOptions options = {.filter = *filter, .until = point->until};
    ReplayOutcome outcome;
    Cursor cursor;

    /* The writer may have added links since the query read the chain. */
    if (options.until.kind == UNTIL_END)
        options.until = (Until){.kind = UNTIL_LINK, .text = tail->id};
    state->scratch = target_open_scratch(err);
    bool ok = state->scratch && query_replay(query, state->scratch, &options, &outcome, err) &&
              cursor_read(state->scratch, true, &state->arena, &cursor, err);
    if (!ok) {
        /* Replay's own hints are about a standby. */
        if (err->kind == ERROR_REFUSED || err->kind == ERROR_DIVERGED || err->kind == ERROR_GAP)
            error_hint(err, "name a point before that link or from the next full on, or leave the "
                            "table out with --exclude-table");
        return false;
    }
    for (size_t i = 0; i < cursor.proof.unproven.count; i++) {
        const Unproven *unproven = &cursor.proof.unproven.items[i];
        size_t count = query->told_unproven.count;

        query->told_unproven = names_with(query->told_unproven, unproven->table, &query->arena);
        if (query->told_unproven.count > count)
            log_warn("the rows of %s are unproven: %s", unproven->table, unproven->reason);
    }
    state->scratch_schema = cursor_schema(&cursor, &state->arena, err);
    state->schema = cursor_whole_schema(&cursor, &state->arena, err);
    return state->scratch_schema && state->schema;
}

/* Smart compaction leaves no sign where all that it did was cancel an insert with a later delete.
 * The log warns of that where it stops, but it reads past the earlier point of a pair. */
static void warn_if_compacted(const Query *query, const ChainPoint *point)
{
    const Chain *chain = query->chain;
    const Link *link = chain->links[point->limit.end - 1];
    Position position = point->limit.position;

    if (link->is_full || link->encrypted || !chain_link_is_merged(chain, point->limit.end - 1) ||
        position_compare(link->start, position) != ORDER_BEFORE ||
        position_compare(position, link->end) != ORDER_BEFORE)
        return;
    log_warn("%s lies inside the compacted link %.8s; if that was smart compaction, a row that the "
             "link inserts and later deletes may be missing",
             position_format(position).text, link->id);
}

/* overlays may be those of a later point. */
static State *open_state(Query *query, const ChainPoint *point, const TableFilter *filter,
                         const Overlays *overlays, Error *err)
{
    State *state = mem_alloc(1, sizeof *state);

    state->filter = *filter;
    state->schema = query->chain->links[point->limit.end - 1]->schema;
    if (!overlays_cover_all(overlays)) {
        TableFilter needed = scratch_filter(query, point, filter, overlays, &state->arena);

        if ((needed.include.count || overlays_cover_none(overlays)) &&
            !build_scratch(state, query, point, &needed, err)) {
            state_free(state);
            return NULL;
        }
    }
    return state;
}

static State *open_whole_state(Query *query, const ChainPoint *point, const TableFilter *filter,
                               size_t budget_bytes, Error *err)
{
    Overlays *overlays = overlays_read(
        query, &(OverlayRequest){.point = point, .filter = filter, .budget_bytes = budget_bytes},
        err);
    State *state = overlays ? open_state(query, point, filter, overlays, err) : NULL;

    if (state)
        state->overlays = overlays;
    else
        overlays_free(overlays);
    return state;
}

State *state_open(Query *query, const ChainPoint *point, const TableFilter *filter, Error *err)
{
    return open_whole_state(query, point, filter, overlay_bytes(query), err);
}

void state_free(State *state)
{
    if (!state)
        return;
    overlays_free(state->overlays);
    target_close(state->scratch);
    arena_free(&state->arena);
    free(state);
}

const Schema *state_schema(const State *state)
{
    return state->schema;
}

static bool scan_own_rows(State *state, const Table *table, RowVisitor visit, void *context,
                          Error *err)
{
    if (state->overlays && overlays_cover(state->overlays, table))
        return overlays_scan(state->overlays, table, visit, context, err);

    const Table *copy =
        state->scratch ? schema_table(state->scratch_schema, table->schema, table->name) : NULL;
    if (!copy)
        return FAIL(err, ERROR_REFUSED, "leave it out with --exclude-table",
                    "the chain does not hold the rows of table %s at that point", table->name);
    return target_read_all(state->scratch, copy, visit, context, err);
}

/* Whether child is a partition of parent, or inherits from it, and the filter leaves it out. */
static bool is_unchosen_child(const State *state, const Table *child, const Table *parent)
{
    return child->parent && text_equal(child->parent, parent->name) &&
           !filter_takes(&state->filter, child->schema, child->name);
}

/* Passes a child's rows on in its parent's columns. */
typedef struct {
    const Table *parent;
    const int *places;
    Cell *row;
    RowVisitor visit;
    void *context;
} Inherited;

static bool visit_inherited(void *context, const Cell *row, Error *err)
{
    const Inherited *as = context;

    for (size_t i = 0; i < as->parent->column_count; i++)
        as->row[i] = as->places[i] < 0 ? (Cell){0} : row[as->places[i]];
    return as->visit(as->context, as->row, err);
}

bool state_scan(State *state, const Table *table, RowVisitor visit, void *context, Error *err)
{
    const Schema *copied = state->scratch_schema;
    const Table **family = NULL;
    size_t count = 0;
    bool ok = scan_own_rows(state, table, visit, context, err);

    /* The list grows while it is walked, as a partition may have partitions. */
    ARRAY_PUSH(family, count, table);
    for (size_t next = 0; ok && copied && next < count; next++) {
        for (size_t i = 0; ok && i < copied->table_count; i++) {
            const Table *child = &copied->tables[i];

            if (!is_unchosen_child(state, child, family[next]))
                continue;
            int *places = arena_alloc(&state->arena, table->column_count, sizeof *places);
            for (size_t j = 0; j < table->column_count; j++)
                places[j] = table_column(child, table->columns[j].name);
            Inherited as = {table, places,
                            arena_alloc(&state->arena, table->column_count, sizeof(Cell)), visit,
                            context};
            ok = scan_own_rows(state, child, visit_inherited, &as, err);
            ARRAY_PUSH(family, count, child);
        }
    }
    free((void *)family);
    return ok;
}

static void pair_tables(StatePair *pair, const TableFilter *filter)
{
    for (Side side = SIDE_OLD; side <= SIDE_NEW; side++) {
        const Schema *own = pair->states[side]->schema, *other = pair->states[!side]->schema;

        for (const Table *table = own->tables; table < own->tables + own->table_count; table++) {
            TablePair tables;

            tables.sides[side] = table;
            tables.sides[!side] = schema_table(other, table->schema, table->name);
            if (filter_takes(filter, table->schema, table->name) &&
                (side == SIDE_OLD || !tables.sides[SIDE_OLD]))
                ARRAY_PUSH(pair->tables, pair->table_count, tables);
        }
    }
}

StatePair *state_pair_open(Query *query, const ChainPoint points[2], const TableFilter *filter,
                           const Map *only, Error *err)
{
    StatePair *pair = mem_alloc(1, sizeof *pair);
    bool backward = !point_is_at_or_before(&points[SIDE_OLD], &points[SIDE_NEW]), ok = true;

    *pair = (StatePair){.query = query, .runs_backward = backward};
    /* With two fulls, each side starts from its own. That also shows what no link records. */
    if (points[SIDE_OLD].full == points[SIDE_NEW].full) {
        pair->shared = overlays_read(query,
                                     &(OverlayRequest){.since = &points[backward],
                                                       .point = &points[!backward],
                                                       .filter = filter,
                                                       .only = only,
                                                       .budget_bytes = overlay_bytes(query)},
                                     err);
        ok = pair->shared != NULL;
    }
    for (Side side = SIDE_OLD; ok && side <= SIDE_NEW; side++) {
        pair->states[side] =
            pair->shared
                ? open_state(query, &points[side], filter, pair->shared, err)
                : open_whole_state(query, &points[side], filter, overlay_bytes(query) / 2, err);
        ok = pair->states[side] != NULL;
    }
    if (!ok) {
        state_pair_free(pair);
        return NULL;
    }
    if (pair->shared && overlays_cover_all(pair->shared))
        warn_if_compacted(query, &points[backward]);
    pair_tables(pair, filter);
    return pair;
}

void state_pair_free(StatePair *pair)
{
    if (!pair)
        return;
    overlays_free(pair->shared);
    state_free(pair->states[SIDE_OLD]);
    state_free(pair->states[SIDE_NEW]);
    free(pair->tables);
    free(pair);
}

const Schema *state_pair_schema(const StatePair *pair, Side side)
{
    return pair->states[side]->schema;
}

const TablePair *state_pair_tables(const StatePair *pair, size_t *count)
{
    *count = pair->table_count;
    return pair->tables;
}

/* Fills in what both sides compare and pair their rows by. */
static void shape_sides(TablePair tables, Shape shapes[2], Arena *arena)
{
    const Table *old = tables.sides[SIDE_OLD], *new = tables.sides[SIDE_NEW];

    for (Side side = SIDE_OLD; side <= SIDE_NEW; side++)
        shapes[side] = (Shape){.width = tables.sides[side] ? tables.sides[side]->column_count : 0};
    if (!old || !new)
        return;

    ColumnList old_key = constraints_row_key(old, arena), new_key = constraints_row_key(new, arena);
    uint16_t *places[4];
    size_t shared = 0, in_key = 0;
    for (size_t i = 0; i < ARRAY_LEN(places); i++)
        places[i] = arena_alloc(arena, old->column_count + 1, sizeof **places);
    for (size_t i = 0; i < old->column_count; i++) {
        int other = table_column(new, old->columns[i].name);

        if (other < 0 || *old->columns[i].generated || *new->columns[other].generated)
            continue;
        places[0][shared] = (uint16_t)i;
        places[1][shared++] = (uint16_t)other;
        if (column_list_find(old_key, i) >= 0 && column_list_find(new_key, (size_t)other) >= 0) {
            places[2][in_key] = (uint16_t)i;
            places[3][in_key++] = (uint16_t)other;
        }
    }
    bool same_key = in_key && in_key == old_key.count && in_key == new_key.count;
    for (Side side = SIDE_OLD; side <= SIDE_NEW; side++) {
        shapes[side].compared = (ColumnList){places[side], shared};
        shapes[side].key =
            same_key ? (ColumnList){places[2 + side], in_key} : shapes[side].compared;
    }
}

/* Where rows go on their way into a Join. */
typedef struct {
    Join *join;
    Side side; /* of a row, or of a change's before */
} Intake;

static bool take_row(void *context, const Cell *row, Error *err)
{
    const Intake *intake = context;

    return join_add(intake->join, intake->side, row, err);
}

static bool take_change(void *context, RowChange change, Error *err)
{
    const Intake *intake = context;

    return (!change.before || join_add(intake->join, intake->side, change.before, err)) &&
           (!change.after || join_add(intake->join, !intake->side, change.after, err));
}

bool state_pair_visit(StatePair *pair, TablePair tables, ChangeVisitor visit, void *context,
                      Error *err)
{
    const Table *either = table_pair_either(tables);
    Arena arena = {0};
    Shape shapes[2];
    bool ok = true;

    const State *state = pair->states[tables.sides[SIDE_NEW] ? SIDE_NEW : SIDE_OLD];
    for (size_t i = 0; state->scratch_schema && i < state->scratch_schema->table_count; i++)
        if (is_unchosen_child(state, &state->scratch_schema->tables[i], either))
            log_warn("left out: the rows that %s has in %s; take that with --table too",
                     either->name, state->scratch_schema->tables[i].name);
    shape_sides(tables, shapes, &arena);
    Intake intake = {join_new(shapes[SIDE_OLD], shapes[SIDE_NEW],
                              budget_total_bytes(pair->query->memory_bytes) / 5),
                     pair->runs_backward ? SIDE_NEW : SIDE_OLD};
    if (pair->shared && overlays_cover(pair->shared, either)) {
        ok = overlays_visit_changes(pair->shared, either, take_change, &intake, err);
    } else {
        for (intake.side = SIDE_OLD; ok && intake.side <= SIDE_NEW; intake.side++)
            ok = !tables.sides[intake.side] ||
                 scan_own_rows(pair->states[intake.side], tables.sides[intake.side], take_row,
                               &intake, err);
    }
    ok = ok && join_visit(intake.join, visit, context, err);
    join_free(intake.join);
    arena_free(&arena);
    return ok;
}
