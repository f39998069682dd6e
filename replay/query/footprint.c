#include "replay/query/footprint.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/log/txlog.h"
#include "replay/names.h"
#include "replay/query/cascades.h"
#include "replay/query/constraints.h"
#include "replay/query/search.h"
#include "replay/rows/identity.h"

#define HINT_SUMMARY "tailrace changes STORE --summary lists the transactions"

/* What a kept key costs beside its bytes: its slots in a growing map, and its share of a Move. */
enum { KEY_OVERHEAD_BYTES = 150 };

typedef struct {
    Query *query;
    const TableFilter *filter;
    Footprint *footprint; /* of the open transaction, until it is found */
    TxLog *log;
    Position wanted;
    HeldPosition begin, previous;
    enum { SEEKING, FOUND, PASSED } state;
    const Link *rewritten; /* the link that holds that position, if smart compaction rewrote it */
    size_t kept_bytes;
    Buffer keys[2];
} Finder;

ColumnList footprint_key_columns(const Table *table, Arena *arena)
{
    ColumnList key = constraints_row_key(table, arena);

    return key.count ? key : identity_of(table, arena).stored;
}

bool footprint_key(const Cell *row, ColumnList key, Buffer *out)
{
    buffer_truncate(out, 0);
    if (!row || !row_has(row, key))
        return false;
    row_pack(row, key, out);
    return true;
}

RowChange footprint_read(const Record *record, const Table *table, Arena *arena)
{
    Values values = image_read(record, table, arena);
    Cell *before = arena_alloc(arena, table->column_count + 1, sizeof *before);
    Cell *after = arena_alloc(arena, table->column_count + 1, sizeof *after);

    for (const Value *value = values.items; value < values.items + values.count; value++) {
        int place = table_column(table, value->column);

        if (place < 0)
            continue;
        before[place] = value->before;
        after[place] = value->after.state == CELL_ABSENT ? value->before : value->after;
    }
    return (RowChange){record->kind == RECORD_INSERT ? NULL : before,
                       record->kind == RECORD_DELETE ? NULL : after};
}

static TableFootprint *add_table(Footprint *footprint, const Table *table)
{
    Arena arena = {0};
    Slice name = slice_of(names_of_table(table, &arena));
    TableFootprint *found = map_get(&footprint->by_name, name);

    if (!found) {
        found = arena_alloc(&footprint->arena, 1, sizeof *found);
        *found = (TableFootprint){.table = table, .names_all = true};
        map_put(&footprint->by_name, name, found);
        ARRAY_PUSH(footprint->tables, footprint->table_count, found);
    }
    arena_free(&arena);
    return found;
}

static void note_move(Footprint *footprint, TableFootprint *table, Slice from, Slice to)
{
    Move *move = map_get(&table->by_new_key, from);

    if (move) {
        map_put(&table->by_new_key, from, move->same_new);
    } else {
        move = arena_alloc(&footprint->arena, 1, sizeof *move);
        *move = (Move){.same_old = map_get(&table->by_old_key, from), .earlier = table->last_move};
        map_put(&table->by_old_key, from, move);
        table->last_move = move;
    }
    move->same_new = map_get(&table->by_new_key, to);
    map_put(&table->by_new_key, to, move);
}

static void note_change(Finder *f, size_t link, const Record *record)
{
    Footprint *footprint = f->footprint;
    const Schema *schema = search_schema_of(f->query->chain, link, record->schema, record->table);
    const Table *described = schema_table(schema, record->schema, record->table);
    Arena arena = {0};

    if (!described) {
        if (!footprint->undescribed && filter_takes(f->filter, record->schema, record->table))
            footprint->undescribed = arena_strdup(&footprint->arena, record->table);
        return;
    }
    TableFootprint *table = add_table(footprint, described);
    Names reached = cascades_reach(schema, record, &arena);
    for (size_t i = 0; i < reached.count; i++)
        add_table(footprint, schema_table(schema, "", reached.items[i]))->names_all = false;
    if (record->kind == RECORD_TRUNCATE) {
        table->names_all = false;
        arena_free(&arena);
        return;
    }

    ColumnList key = footprint_key_columns(table->table, &arena);
    RowChange change = footprint_read(record, table->table, &arena);
    bool has_old = footprint_key(change.before, key, &f->keys[0]);
    bool has_new = footprint_key(change.after, key, &f->keys[1]);
    Slice old = buffer_slice(&f->keys[0]), new = buffer_slice(&f->keys[1]);
    bool moves = has_old && has_new && !slice_equal(old, new);
    bool fits = f->kept_bytes < budget_total_bytes(f->query->memory_bytes) / 8;

    table->names_all &=
        fits && has_old == (change.before != NULL) && has_new == (change.after != NULL);
    footprint->lost_moves |= moves && !fits;
    if (fits)
        f->kept_bytes += (moves ? 4 : 1) * (KEY_OVERHEAD_BYTES + old.size + new.size);
    if (fits && has_old)
        map_put(&table->keys, old, table);
    if (fits && has_new)
        map_put(&table->keys, new, table);
    if (fits && moves)
        note_move(footprint, table, old, new);
    arena_free(&arena);
}

static void forget_changes(Footprint *footprint)
{
    for (size_t i = 0; i < footprint->table_count; i++) {
        map_free(&footprint->tables[i]->keys);
        map_free(&footprint->tables[i]->by_new_key);
        map_free(&footprint->tables[i]->by_old_key);
    }
    free((void *)footprint->tables);
    map_free(&footprint->by_name);
    arena_free(&footprint->arena);
    *footprint = (Footprint){.after = footprint->after};
}

void footprint_free(Footprint *footprint)
{
    forget_changes(footprint);
}

static bool consume(void *context, const Event *event, Error *err)
{
    Finder *f = context;
    const Chain *chain = f->query->chain;
    const Link *link = chain->links[event->link];

    if (event->kind == EVENT_LINK_END) {
        if (event->rewritten && position_at_or_before(f->wanted, link->end) &&
            (f->state != PASSED || position_compare(link->start, f->wanted) == ORDER_BEFORE))
            f->rewritten = link;
    } else if (f->state != SEEKING) {
        return stop_check(err);
    } else if (event->kind == EVENT_BEGIN) {
        forget_changes(f->footprint);
        f->kept_bytes = 0;
        held_position_set(&f->begin, event->position);
    } else if (event->kind == EVENT_CHANGE) {
        note_change(f, event->link, event->record);
    } else if (event->kind == EVENT_COMMIT) {
        Order order = position_compare(event->position, f->wanted);

        f->footprint->link = event->link;
        if (order == ORDER_SAME && (f->footprint->table_count || f->footprint->undescribed))
            f->state = FOUND;
        else if (order == ORDER_AFTER)
            f->state = PASSED;
        else
            held_position_set(&f->previous, event->position);
    }
    /* Smart compaction may show only at the link's end. */
    if (f->state != SEEKING &&
        (event->kind == EVENT_LINK_END || !chain_link_is_merged(chain, event->link)))
        txlog_halt(f->log);
    return stop_check(err);
}

/* The link that the transaction begins in, or one before. */
static size_t first_link(const Chain *chain, const ChainPoint *point)
{
    Anchor anchor = reach_anchor(&point->until);
    size_t index;

    if (!anchor_find(&anchor, chain->links, chain->first_read, chain->link_count, &index))
        index = chain->first_read;
    /* With file positions, a transaction goes on through any number of links. */
    if (position_style(point->limit.position) == LOG_FILE_POS)
        index = chain->segments[chain->links[index]->segment].first_link;
    while (index < chain->link_count && chain->links[index]->is_full)
        index++;
    return index;
}

static bool seek(Finder *f, Error *err)
{
    const Chain *chain = f->query->chain;
    const ChainPoint *after = &f->footprint->after;
    size_t first = first_link(chain, after);

    if (first >= after->limit.end)
        return true;
    Position start = chain->links[first]->start;
    held_position_set(&f->previous,
                      position_is_empty(start) ? chain->links[first - 1]->end : start);
    f->log = txlog_new(&(TxLogOptions){.source = query_source(f->query),
                                       .mode = READ_AS_RECORDED,
                                       .limit = limit_none(chain),
                                       .floor = transactions_floor_after_full(start),
                                       .commit = start,
                                       .context = f,
                                       .consume = consume});
    bool ok = txlog_read(f->log, first, after->limit.end, err);
    txlog_free(f->log);
    return ok;
}

static bool check_found(const Finder *f, const char *position, Error *err)
{
    if (f->rewritten) {
        error_set(err, ERROR_REFUSED, NULL,
                  "%s lies in link %s, whose transactions smart compaction has merged", position,
                  f->rewritten->id);
        error_hint(err, "tailrace diff STORE %.8s %.8s --format sql reverses the whole link",
                   f->rewritten->id, f->rewritten->parent_id);
        return false;
    }
    return f->state == FOUND || FAIL(err, ERROR_USAGE, HINT_SUMMARY,
                                     "no transaction with changes commits at %s", position);
}

bool footprint_find(Query *query, const char *position, const TableFilter *filter, Footprint *out,
                    Error *err)
{
    Finder f = {.query = query, .filter = filter, .footprint = out};

    *out = (Footprint){.after.until = {.kind = UNTIL_POSITION, .text = position}};
    if (!points_locate(query, &out->after, 1, err))
        return false;
    f.wanted = out->after.limit.position;
    LogStyle style = position_style(f.wanted);
    if (style_is_unmarked(style))
        return FAIL(err, ERROR_REFUSED,
                    "tailrace diff STORE LINK PARENT --format sql reverses a whole link",
                    "a %s source does not record where its transactions begin and end",
                    query->chain->source_engine);

    bool ok = seek(&f, err) && check_found(&f, position, err);
    if (ok) {
        /* In PostgreSQL the commit before may carry the position at which this one begins. */
        Position before = held_position(style == LOG_LSN ? &f.begin : &f.previous);

        out->before.until =
            (Until){.kind = UNTIL_POSITION,
                    .text = arena_strdup(&query->arena, position_format(before).text),
                    .exclusive = true};
    }
    held_position_free(&f.begin);
    held_position_free(&f.previous);
    buffer_free(&f.keys[0]);
    buffer_free(&f.keys[1]);
    return ok;
}
