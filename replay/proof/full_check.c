#include "replay/proof/full_check.h"

#include <inttypes.h>

#include "base/text.h"
#include "replay/cursor/locate.h"
#include "replay/names.h"

static int64_t rows_in_full(const Link *full, const Table *table)
{
    const TableData *data = full_table_data(full, table);

    return data ? (int64_t)data->row_count : 0;
}

/* A warning says that rows may be wrong, but not whose. */
static bool has_doubts_in_warnings(const Cursor *cursor)
{
    Names warnings = cursor->health.warnings;

    return warnings.count > names_contain(warnings, WARNING_REDACTED);
}

FullCheck full_check_plan(const Cursor *cursor, const Link *full, ProveLevel level, Meeting meeting,
                          Arena *arena)
{
    const Schema *schema = filter_schema(&cursor->policy.filter, full->schema, arena);
    const Link *own = parents_own_rows(&cursor->schema.parents, full, arena);
    Names odd_parents = parents_miscounted(&cursor->schema.parents, full, arena);
    const char **due = arena_alloc(arena, schema->table_count, sizeof *due);
    const char **miscounted = arena_alloc(arena, schema->table_count, sizeof *miscounted);
    const char **uncounted = arena_alloc(arena, schema->table_count, sizeof *uncounted);
    FullCheck check = {.full = full,
                       .due.items = due,
                       .miscounted.items = miscounted,
                       .uncounted.items = uncounted,
                       .takes_all = level == PROVE_ALL ||
                                    (level != PROVE_NONE && has_doubts_in_warnings(cursor))};

    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++) {
        const char *name = names_of_table(t, arena);
        const RowCount *count = row_counts_find(cursor->proof.counts, name);
        bool differs =
            meeting != ROWS_PAST_SNAPSHOT && count && count->rows != rows_in_full(own, t);

        if (differs)
            miscounted[check.miscounted.count++] = name;
        if (level == PROVE_NONE)
            continue;
        if (check.takes_all || differs || names_contain(odd_parents, name) ||
            cursor_find_unproven(cursor, name) || names_contain(cursor->proof.due, name))
            due[check.due.count++] = name;
        else if (!count && meeting == ROWS_WAIT_AT_SNAPSHOT)
            due[check.due.count++] = uncounted[check.uncounted.count++] = name;
    }
    return check;
}

void full_check_note(const FullCheck *check, Meeting meeting, Cursor *cursor, Arena *arena)
{
    const Link *full = parents_own_rows(&cursor->schema.parents, check->full, arena);
    const Schema *schema = full->schema;
    CursorProof *proof = &cursor->proof;

    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++) {
        const char *name = names_of_table(t, arena);
        const RowCount *count = row_counts_find(proof->counts, name);

        if (count && names_contain(check->miscounted, name) && !cursor_find_unproven(cursor, name))
            cursor_mark_unproven(
                cursor, name, full->id,
                arena_printf(arena, "it had %" PRId64 " rows where full %.8s has %" PRId64,
                             count->rows, full->id, rows_in_full(full, t)),
                arena);
        /* Replay counts on from here while the table is being compared. */
        if (!count && meeting == ROWS_WAIT_AT_SNAPSHOT && names_contain(check->due, name))
            row_counts_set(proof->counts, name, rows_in_full(full, t), arena);
    }
    /* A table whose rows were passed over, and that the full lacks, is gone at the source too. */
    for (size_t i = 0; i < cursor->schema.passed_over.count; i++) {
        const char *name = cursor->schema.passed_over.items[i];
        bool is_in_full = false;

        for (size_t k = 0; k < schema->table_count; k++)
            is_in_full |= text_equal(names_of_table(&schema->tables[k], arena), name);
        if (!is_in_full)
            cursor_mark_proven(cursor, name, arena);
    }
    proof->ahead = (FullMark){0};
    proof->passed = (FullMark){full->id, full->created_ns};
    proof->due = check->due;
    proof->warnings_due = check->takes_all ? (int64_t)cursor->health.warnings.count : 0;
    if (check->due.count == 0 && meeting != ROWS_PAST_SNAPSHOT)
        proof->proven_at = proof->passed;
}

static size_t index_of(const Chain *chain, const char *id)
{
    size_t index = chain->first_read;

    while (index < chain->link_count && !text_equal(chain->links[index]->id, id))
        index++;
    return index;
}

const Link *full_check_find(const Chain *chain, FullMark mark)
{
    size_t index = mark.created_ns ? index_of(chain, mark.id) : chain->link_count;

    return index < chain->link_count ? chain->links[index] : NULL;
}

static bool is_unchecked(const Link *link, const Cursor *cursor)
{
    return link->is_full && link->created_ns > cursor->proof.passed.created_ns &&
           !text_equal(link->id, cursor->place.link_id) &&
           position_compare(link->end, cursor->place.floor.position) != ORDER_NONE;
}

const Link *full_check_ahead(const Chain *chain, const Cursor *cursor, size_t next)
{
    if (next > chain->first_read && is_unchecked(chain->links[next - 1], cursor))
        return chain->links[next - 1];
    return full_check_find(chain, cursor->proof.ahead);
}

bool full_check_floor_is_past(Floor floor, const Link *full)
{
    Order order = position_compare(floor.position, full->end);

    if (order == ORDER_SAME)
        return floor.inclusive && !transactions_floor_after_full(full->end).inclusive;
    return order != ORDER_BEFORE;
}

bool full_check_stands_at(const Chain *chain, const Cursor *cursor, const Link *full)
{
    size_t own;

    if (!cursor_schema_is_settled(cursor) || full_check_floor_is_past(cursor->place.floor, full) ||
        !text_equal(full->schema->digest, cursor->schema.digest) ||
        !locate_link(chain, cursor, &own))
        return false;
    /* Tables may have traded names since, which leaves the schema as it was. */
    for (size_t i = index_of(chain, full->id) + 1; i <= own; i++)
        if (chain->links[i]->delta_count || chain->links[i]->schema != full->schema)
            return false;
    return true;
}

const Link *full_check_reached(const Chain *chain, size_t end, const Cursor *cursor)
{
    const CursorPlace *place = &cursor->place;
    const Link *full = full_check_find(chain, cursor->proof.ahead);
    size_t own;

    if (!cursor_schema_is_settled(cursor))
        return NULL;
    if (full && full_check_floor_is_past(place->floor, full))
        return full;
    if (place->link_unfinished)
        return NULL;
    /* Nothing at all may have happened between the last link and the full after it. */
    if (!full && locate_link(chain, cursor, &own) && own + 1 < end &&
        is_unchecked(chain->links[own + 1], cursor))
        full = chain->links[own + 1];
    /* Rows at the snapshot under a later schema are compared once a commit has taken them past it.
     */
    return full && position_at_or_before(full->end, place->end) &&
                   full_check_stands_at(chain, cursor, full)
               ? full
               : NULL;
}
