#include "replay/heal/to_full.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/apply/applier.h"
#include "replay/apply/prefetch.h"
#include "replay/heal/reshape.h"
#include "replay/names.h"
#include "replay/proof/expected.h"
#include "replay/proof/repair.h"
#include "replay/start/findings.h"
#include "replay/start/seed.h"
#include "replay/target/diff.h"
#include "replay/target/traits.h"

/* One healing. What it allocates is in the standby's arena, since the new cursor keeps much of it.
 */
typedef struct {
    Standby *standby;
    const ApplyOptions *options;
    size_t index;
    const Link *full;
    int64_t start_ms;
    Names in_doubt;
    Cursor cursor; /* the next one */
    Reshape reshape;
    bool *compared; /* for each table of reshape.to; the others are replayed */
    Span span;      /* the links from the cursor to the snapshot; empty if none is replayed */
    Names repaired; /* the tables that had wrong rows */
    ReplayStep step;
} Heal;

static void compare_all(Heal *h)
{
    for (size_t i = 0; i < h->reshape.to->table_count; i++)
        h->compared[i] = true;
    h->span.first = h->span.end = h->standby->chain->link_count;
}

/* Returns whether that adds any. */
static bool compare_named(Heal *h, Names names)
{
    const Schema *to = h->reshape.to;
    bool adds = false;

    for (size_t i = 0; i < to->table_count; i++) {
        if (h->compared[i] ||
            !names_contain(names, names_of_table(&to->tables[i], &h->standby->arena)))
            continue;
        h->compared[i] = adds = true;
    }
    return adds;
}

/* MySQL's log leaves cascades out, so a table cannot be replayed without its parents. */
static void compare_cascaded_into(Heal *h)
{
    const Schema *to = h->reshape.to;

    for (bool grew = to->dialect == DIALECT_MYSQL; grew;) {
        grew = false;
        for (size_t i = 0; i < to->table_count; i++) {
            const Table *child = &to->tables[i];

            for (size_t k = 0; !h->compared[i] && k < child->foreign_key_count; k++) {
                const ForeignKey *key = &child->foreign_keys[k];
                const Table *parent = foreign_key_parent(to, child, key);

                h->compared[i] =
                    cascade_key_acts(key) && parent && h->compared[parent - to->tables];
                grew |= h->compared[i];
            }
        }
    }
}

/* Marks the tables that the change from before to link's schema touches, or may have replaced. */
static void compare_touched(Heal *h, const Schema *before, const Link *link)
{
    const Schema *to = h->reshape.to;
    Arena arena = {0};
    Verdicts verdicts = verdicts_find(&(SchemaChange){.before = before,
                                                      .after = link->schema,
                                                      .deltas = link->deltas,
                                                      .delta_count = link->delta_count},
                                      &arena);

    for (size_t i = 0; i < to->table_count; i++) {
        const Table *table = &to->tables[i];
        const Table *then = schema_table(before, table->schema, table->name);
        const Table *now = schema_table(link->schema, table->schema, table->name);

        h->compared[i] |= !then || !now || !diff_same_table(then, now) ||
                          verdict_on(&verdicts, names_of_table(table, &arena));
    }
    arena_free(&arena);
}

/* Chooses the links that lead from the cursor to the snapshot. */
static bool plan_span(Heal *h, bool may_cross_gap, Error *err)
{
    const Chain *chain = h->standby->chain;
    const Cursor *cursor = &h->standby->cursor;
    Location from;

    if (!locate_cursor(chain, cursor, &from, err))
        return false;
    h->span = (Span){.first = from.next, .resumes = from.resumes, .end = from.next};
    for (bool reached = false; !reached && h->span.end < chain->link_count; h->span.end++) {
        const Link *link = chain->links[h->span.end];

        reached = !link->is_full && position_at_or_before(h->full->end, link->end);
    }
    h->span.fresh = h->span.first;
    if (h->span.first == h->span.end)
        return true;

    Span joined = h->span;
    if (span_end_at_break(&joined, chain, cursor, true, err))
        return true;
    compare_all(h);
    return may_cross_gap && err->kind == ERROR_GAP;
}

/* Until a link after the full has come, only the full tells what happened up to its snapshot. And
 * where the source marks no transactions, replay can stop only at a link's end. */
static bool span_stops_at_snapshot(const Heal *h)
{
    if (h->span.first == h->span.end)
        return false;

    const Link *last = h->standby->chain->links[h->span.end - 1];
    Order order = position_compare(h->full->end, last->end);
    return !last->is_full && (order == ORDER_SAME || order == ORDER_BEFORE) &&
           (!style_is_unmarked(position_style(last->end)) ||
            (order == ORDER_SAME && position_style(last->end) == LOG_TRIGGER));
}

static bool plan_tables(Heal *h, const HealRequest *request, Error *err)
{
    const Chain *chain = h->standby->chain;
    const Schema *to = h->reshape.to,
                 *before = cursor_whole_schema(&h->cursor, &h->standby->arena, err);

    h->compared = arena_alloc(&h->standby->arena, to->table_count, sizeof *h->compared);
    if (request->compares_all && request->may_cross_gap) {
        compare_all(h);
        return true;
    }
    if (!before || !plan_span(h, request->may_cross_gap, err))
        return false;
    if (request->compares_all || !span_stops_at_snapshot(h)) {
        compare_all(h);
        return true;
    }
    for (size_t i = 0; i < to->table_count; i++)
        h->compared[i] =
            !reshape_keeps(&h->reshape, &to->tables[i]) ||
            cursor_find_unproven(&h->cursor, names_of_table(&to->tables[i], &h->standby->arena));
    compare_named(h, request->in_doubt);
    compare_named(h, h->cursor.proof.due);
    for (size_t i = h->span.first; i < h->span.end; before = chain->links[i++]->schema)
        if (chain->links[i]->schema != before || chain->links[i]->delta_count)
            compare_touched(h, before, chain->links[i]);
    return true;
}

/* A filter that takes exactly the tables that are replayed. */
static TableFilter replayed_tables(const Heal *h)
{
    static const char *const no_table = "";
    const Schema *to = h->reshape.to;
    Arena *arena = &h->standby->arena;
    Names hand_made = h->standby->cursor.schema.hand_made;
    const char **names = arena_alloc(arena, to->table_count + hand_made.count, sizeof *names);
    size_t count = 0;

    for (size_t i = 0; i < to->table_count; i++) {
        const char *name = names_of_table(&to->tables[i], arena);

        hand_made = names_without(hand_made, name, arena);
        if (!h->compared[i])
            names[count++] = name;
    }
    for (size_t i = 0; i < hand_made.count; i++)
        names[count++] = hand_made.items[i];
    return (TableFilter){.include = {&no_table, 1}, .renamed_in = {names, count}};
}

/* After the replay: a table whose count is not the full's has lost changes. And any table may have
 * been swapped for one that came and went on the way, of which only the rows tell. */
static void compare_suspects(Heal *h, Names passed_over)
{
    const Schema *to = h->reshape.to;
    const char *space = to->table_count ? to->tables[0].schema : "";
    bool met_stranger = false;

    for (size_t k = 0; k < passed_over.count; k++)
        met_stranger |= !schema_table(h->full->schema, space, passed_over.items[k]);
    for (size_t i = 0; i < to->table_count; i++) {
        const Table *table = &to->tables[i];
        const TableData *data = full_table_data(h->full, table);
        const RowCount *count =
            row_counts_find(h->cursor.proof.counts, names_of_table(table, &h->standby->arena));

        h->compared[i] |=
            met_stranger || !count || (uint64_t)count->rows != (data ? data->row_count : 0);
    }
}

static bool repair(Heal *h, const Table *held, Store *store, Error *err)
{
    Standby *standby = h->standby;
    const RowSource right = source_of_full(store, h->options->source.keyring, h->full,
                                           schema_table(h->full->schema, held->schema, held->name),
                                           h->options->memory_bytes);
    const CompareOptions options = {.memory_bytes = h->options->memory_bytes,
                                    .progress = standby->observer.progress,
                                    .progress_context = standby->observer.context};
    Difference found;

    if (!repair_table(standby->target, held, &right, &options, &found, err))
        return false;
    h->step.tables++;
    /* When nothing is replayed, a sound table differs from the full only by being behind it. */
    const char *name = names_of_table(held, &standby->arena);
    if (h->span.first == h->span.end && !names_contain(h->in_doubt, name) &&
        !cursor_find_unproven(&standby->cursor, name)) {
        CursorProof *proof = &h->cursor.proof;

        if (difference_rows(&found) == 0)
            return true;
        log_info("brought %s up to the full: %" PRIu64 " row%s written", name,
                 difference_rows(&found), text_plural(difference_rows(&found)));
        proof->corrected = names_with(proof->corrected, name, &standby->arena);
        proof->corrected_ns = h->full->created_ns;
        return true;
    }
    h->step.repaired += difference_rows(&found);
    if (difference_rows(&found))
        h->repaired = names_with(h->repaired, name, &standby->arena);
    expected_note_equal(&(Expected){.full = h->full}, held, &found, &h->cursor, &standby->arena);
    return true;
}

/* DDL keeps readers out until the commit, so its tables' chunks are fetched before it. */
static Store *prefetch_reshaped(const Heal *h, Error *err)
{
    const Schema *to = h->reshape.to;
    const ChunkRef **chunks = NULL;
    size_t count = 0;

    for (const Table *t = to->tables; t < to->tables + to->table_count; t++) {
        const TableData *data = reshape_keeps(&h->reshape, t) ? NULL : full_table_data(h->full, t);

        for (size_t k = 0; data && k < data->chunk_count; k++)
            ARRAY_PUSH(chunks, count, &data->chunks[k]);
    }
    Store *store = prefetch_chunks(&h->options->source, chunks, count, err);
    free((void *)chunks);
    return store;
}

static bool repair_tables(Heal *h, Error *err)
{
    const Reshape *reshape = &h->reshape;
    const Schema *to = reshape->to;

    for (size_t i = 0; i < to->table_count; i++) {
        const Table *t = &to->tables[i];

        if (h->compared[i] && reshape_keeps(reshape, t) &&
            !repair(h, schema_table(reshape->held, t->schema, t->name), h->options->source.store,
                    err))
            return false;
    }
    if (!reshape->is_needed)
        return true;

    Store *at_hand = prefetch_reshaped(h, err);
    bool ok = at_hand && reshape_loosen(reshape, h->standby, &h->cursor, err);
    for (const Table *t = to->tables; ok && t < to->tables + to->table_count; t++)
        ok = reshape_keeps(reshape, t) ||
             repair(h, schema_table(reshape->loose, t->schema, t->name), at_hand, err);
    store_close(at_hand);
    return ok && reshape_tighten(reshape, h->standby, &h->cursor, err);
}

/* Puts the cursor on the full, with every table that the full describes proven. */
static void move_cursor(Heal *h)
{
    Arena *arena = &h->standby->arena;
    Cursor *cursor = &h->cursor;
    const Cursor seeded = cursor_new(h->standby->chain, h->full, cursor->policy, arena);
    Names hand_made = cursor->schema.hand_made;
    bool compared_all = true;

    for (size_t i = 0; i < h->reshape.to->table_count; i++)
        compared_all &= h->compared[i];
    if (compared_all)
        cursor->health.warnings = seeded.health.warnings;
    cursor->place = seeded.place;
    cursor->schema.sequences = h->full->sequences;
    cursor->schema.old_names = seeded.schema.old_names;
    cursor->schema.added_columns = cursor->schema.passed_over = (Names){0};
    cursor->proof = (CursorProof){.counts = cursor->proof.counts,
                                  .corrected = cursor->proof.corrected,
                                  .corrected_ns = cursor->proof.corrected_ns};
    cursor_take_schema(cursor, h->full, arena);
    cursor_note_seeded(cursor, h->full, h->reshape.to, arena);
    for (size_t i = 0; i < h->repaired.count; i++)
        cursor_retry_constraints(cursor, h->repaired.items[i], arena);
    for (size_t i = 0; h->span.first == h->span.end && i < hand_made.count; i++)
        cursor_mark_unproven(cursor, hand_made.items[i], h->full->id,
                             "no full holds it, and healing passed over some of its changes",
                             arena);
}

/* After a failure, says whether it was the replay that failed, and for which tables if that is
 * known. */
static bool attempt(Heal *h, bool *replay_failed, Names *in_doubt, Error *err)
{
    Standby *standby = h->standby;
    ApplyOptions options = *h->options;
    Names passed_over = {0};
    Applier a;

    compare_cascaded_into(h);

    /* An active migration keeps the applier from committing along the way. This one changes no
     * table. */
    const TableFilter replayed = replayed_tables(h);
    const Schema *schema = filter_schema(&replayed, h->reshape.held, &standby->arena);
    const Migration none = {.active = true, .knows_rows = true, .to = schema, .working = schema};
    options.limit = limit_at_snapshot(standby->chain, h->full->end);
    options.prove = PROVE_DEFAULT;
    options.inferences = INFER_NOTHING;
    applier_init(&a, standby, &options, &none, &h->span, true);
    a.cursor.policy.filter.within = &replayed;
    a.tables.passed_over = &passed_over;

    bool ok = pending_begin(&a.pending, err) &&
              txlog_read(a.log, h->span.first, h->span.end, err) &&
              pending_forget_open(&a.pending, err) && pending_sync(&a.pending, err);
    if (ok) {
        compare_suspects(h, passed_over);
        ok = repair_tables(h, err);
    } else {
        const Mapped *drifted = a.pending.flush.batch.drifted;

        pending_settle(&a.pending, err);
        if (drifted)
            inferences_doubt(&a.inferences, drifted->name);
        *replay_failed = true;
        *in_doubt = a.inferences.in_doubt;
    }
    if (ok) {
        move_cursor(h);
        h->step.took_ms = standby_monotonic_ms(standby) - h->start_ms;
        ok = standby_commit(standby, &h->cursor, &h->step, err);
    }
    applier_free(&a);
    return ok;
}

static bool reseed(Standby *standby, const ApplyOptions *options, size_t index, CursorPolicy policy,
                   Error *err)
{
    ApplyOptions up_to_full = *options;

    /* Whatever is wrong with later links, the full is further than the target has come. */
    up_to_full.limit.end = index + 1;
    return seed_target(standby, &up_to_full, index, policy, SEED_REPLACING, err);
}

bool heal_to_full(Standby *standby, const ApplyOptions *options, size_t index,
                  const HealRequest *request, Error *err)
{

    Heal h = {standby,
              options,
              index,
              standby->chain->links[index],
              standby_monotonic_ms(standby),
              request->in_doubt};

    assert(h.full->is_full);
    if (!standby_read_schema(standby, &standby->arena, &h.cursor, err))
        return false;

    /* Tables may have become partitions, or ceased to be, on the way to the full. */
    Cursor at_full = h.cursor;
    if (!findings_find_parents(standby->target, options, h.full, &h.cursor, &at_full,
                               &standby->arena, err))
        return false;
    h.full = parents_own_rows(&at_full.schema.parents, h.full, &standby->arena);
    if (!reshape_plan(&h.cursor, h.full, &at_full.schema.parents, &standby->arena, &h.reshape,
                      err) ||
        !plan_tables(&h, request, err))
        return false;
    if (!cursor_schema_is_settled(&h.cursor) ||
        (standby->target->ddl_commits && h.reshape.is_needed))
        return reseed(standby, options, index, h.cursor.policy, err);

    const Cursor planned = h.cursor;
    for (;;) {
        Names in_doubt = {0};
        bool replay_failed = false;

        h.cursor = planned;
        h.step = (ReplayStep){.healed = true, .links = 1};
        if (attempt(&h, &replay_failed, &in_doubt, err))
            return true;
        /* Old values that the source has long replaced may not fit even a wider type. */
        if (!replay_failed && err->kind == ERROR_REFUSED && h.reshape.is_needed &&
            !h.reshape.empties_retyped) {
            h.reshape.empties_retyped = true;
            continue;
        }
        /* What cannot be replayed exactly is taken from the full instead. */
        bool is_inexact = err->kind == ERROR_REFUSED || err->kind == ERROR_DIVERGED ||
                          (err->kind == ERROR_DAMAGED && in_doubt.count > 0) ||
                          (err->kind == ERROR_GAP && request->may_cross_gap);
        if (!replay_failed || !is_inexact || h.span.first == h.span.end)
            return false;
        if (!compare_named(&h, in_doubt))
            compare_all(&h);
    }
}
