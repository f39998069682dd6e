#include "replay/proof/expected.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/apply/advance.h"
#include "replay/budget.h"
#include "replay/cursor/locate.h"
#include "replay/names.h"
#include "replay/proof/full_check.h"
#include "replay/start/seed.h"

/* The full that the target stands at, or NULL. */
static const Link *full_at_cursor(const Chain *chain, const Cursor *cursor)
{
    const CursorPlace *place = &cursor->place;
    FullMark mark = cursor->proof.passed;

    /* An adopted target has passed no full, but may stand on one. */
    if (!mark.created_ns && place->link_is_full)
        mark = (FullMark){place->link_id, place->link_created_ns};

    const Link *full = full_check_find(chain, mark);
    return full && full_check_stands_at(chain, cursor, full) ? full : NULL;
}

const Chain *expected_load_chain(ChainCache *cache, const Cursor *cursor, Error *err)
{
    Anchor anchor = cursor_anchor_at_start(cursor);
    size_t index;

    anchor.kind = FROM_NEWEST_FULL;

    const Chain *chain = chain_cache_load(cache, &anchor, err);
    if (!chain ||
        (locate_link(chain, cursor, &index) &&
         position_at_or_before(chain->links[chain->first_read]->end, cursor->place.commit)))
        return chain;
    anchor.kind = FROM_START;
    return chain_cache_load(cache, &anchor, err);
}

static bool takes(Names names, const char *schema, const char *table)
{
    return filter_takes(&(TableFilter){.include = names}, schema, table);
}

/* Adds the tables on whose rows those of wanted depend, over the links from first to before end. */
static Names with_their_sources(Names wanted, const Chain *chain, size_t first, size_t end,
                                Arena *arena)
{
    for (size_t known = 0; known < wanted.count;) {
        known = wanted.count;
        for (size_t i = first; i < end; i++) {
            const Link *link = chain->links[i];
            const Schema *schema = link->schema;
            bool is_new = i == first || schema != chain->links[i - 1]->schema;
            bool is_changed = false;

            /* A table that DDL touched may have had another's name before. */
            for (const Delta *d = link->deltas; d < link->deltas + link->delta_count; d++)
                is_changed |= takes(wanted, d->schema, d->table);
            for (size_t k = 0; is_changed && k < link->delta_count; k++) {
                const Delta *d = &link->deltas[k];

                wanted =
                    names_with(wanted,
                               names_qualify(schema->dialect == DIALECT_POSTGRES ? d->schema : "",
                                             d->table, arena),
                               arena);
            }
            /* MySQL's chains do not record what cascades from a parent. */
            for (size_t k = 0;
                 is_new && schema->dialect == DIALECT_MYSQL && k < schema->table_count; k++) {
                const Table *t = &schema->tables[k];

                for (const ForeignKey *key = t->foreign_keys;
                     key < t->foreign_keys + t->foreign_key_count; key++)
                    if ((key->on_delete > FK_RESTRICT || key->on_update > FK_RESTRICT) &&
                        takes(wanted, "", t->name))
                        wanted = names_with(wanted, key->parent_table, arena);
            }
        }
    }
    return wanted;
}

static bool rebuild(Expected *e, const ExpectedOptions *asked, Error *err)
{
    const Cursor *cursor = asked->cursor;
    Names tables = asked->tables;
    const Chain *chain = e->source.chain;
    Standby *copy = &e->copy;
    ApplyOptions options = {.source = e->source,
                            .batch_bytes = budget_batch_bytes(e->memory_bytes),
                            .memory_bytes = e->memory_bytes,
                            .inferences = asked->refuses_doubts ? INFER_NOTHING : INFER_QUIETLY,
                            .skips_undescribed = asked->hand_made.table_count == 0,
                            .hand_made_in = asked->parts->target,
                            .parents = &cursor->schema.parents};
    CursorPolicy policy = cursor->policy;
    const Link *passed = full_check_find(chain, cursor->proof.passed);
    Cursor goal = *cursor;
    Location location;
    Advance advance;
    size_t full = 0;

    if (!locate_cursor(chain, cursor, &location, err))
        return false;
    /* A full's position may lie beyond the last commit that it holds. */
    bool is_at_snapshot =
        passed && position_compare(goal.place.commit, passed->end) == ORDER_BEFORE;
    if (is_at_snapshot) {
        goal.place.commit = passed->end;
        goal.place.floor = transactions_floor_after_full(passed->end);
    }

    const Position wanted = goal.place.commit;
    size_t own;
    options.limit = locate_limit(chain, &goal);
    /* The cursor's link then has no later commit, and its end brings the target's schema. */
    if (is_at_snapshot && !cursor->place.link_unfinished && locate_link(chain, cursor, &own) &&
        text_equal(chain->links[own]->id, cursor->place.link_id) && !location.resumes) {
        options.limit = limit_none(chain);
        options.limit.end = own + 1;
    }
    if (!limit_choose_full(&options.limit, chain, &full, err))
        return false;
    e->full = chain->links[full];
    if (asked->needs_passed_full && e->full->created_ns < cursor->proof.passed.created_ns)
        return FAIL(err, ERROR_GAP, NULL, "the links since do not lead from it to the cursor");
    if (tables.count) {
        TableFilter only = {
            .include = with_their_sources(tables, chain, full, options.limit.end, &copy->arena)};

        policy.filter.within = arena_copy(&copy->arena, &only, 1, sizeof only);
    }

    const Schema none = {.dialect = e->full->schema->dialect, .digest = ""};
    Target *target = copy->target = e->scratch = target_open_scratch(err);
    if (!target || !target->ops->connect(target, err) || !target->ops->lock(target, err) ||
        !seed_target(copy, &options, full, policy, SEED_EMPTY, err) ||
        (asked->hand_made.table_count && !target->ops->migrate(target, &none, &asked->hand_made,
                                                               (Sequences){0}, &(Fault){0}, err)) ||
        !advance_to_limit(copy, &options, &advance, err))
        return false;
    return position_is_empty(wanted) || advance.limit_met ||
           position_compare(copy->cursor.place.commit, wanted) == ORDER_SAME ||
           FAIL(err, ERROR_GAP, "let the follower catch up, then try again",
                "the chain leads to %s, and not to %s, where the target stands",
                position_format(copy->cursor.place.commit).text, position_format(wanted).text);
}

bool expected_open(const ExpectedOptions *options, Expected *out, Error *err)
{
    const ReplayParts *parts = options->parts;
    const Chain *chain = options->chain;

    *out = (Expected){
        .full = options->hand_made.table_count ? NULL : full_at_cursor(chain, options->cursor),
        .copy = {.clock = parts->clock,
                 .chain = chain,
                 .observer = {.context = options->observer.context,
                              .progress = options->observer.progress}},
        .source = {parts->store, parts->keyring, chain, budget_fetch_bytes(options->memory_bytes)},
        .memory_bytes = options->memory_bytes};
    if (options->needs_passed_full && !full_check_find(chain, options->cursor->proof.passed))
        return FAIL(err, ERROR_GAP, NULL, "it has been pruned or compacted away");
    if (!out->full)
        return rebuild(out, options, err);
    out->full = parents_own_rows(&options->cursor->schema.parents, out->full, &out->copy.arena);
    return true;
}

void expected_close(Expected *expected)
{
    target_close(expected->scratch);
    arena_free(&expected->copy.arena);
    *expected = (Expected){0};
}

RowSource expected_rows(const Expected *e, const Table *table)
{
    if (e->scratch)
        return source_of_target(e->scratch, table);
    return source_of_full(e->source.store, e->source.keyring, e->full, table, e->memory_bytes);
}

const Unproven *expected_unproven(const Expected *expected, const char *table)
{
    return cursor_find_unproven(&expected->copy.cursor, table);
}

bool expected_is_unsure(const Expected *expected, const Cursor *cursor)
{
    Names warnings = expected->copy.cursor.health.warnings;

    for (size_t i = 0; i < warnings.count; i++)
        if (strstr(warnings.items[i], "smart compaction") &&
            !names_contain(cursor->health.warnings, warnings.items[i]))
            return true;
    return false;
}

bool expected_is_outdated(const Expected *expected, const Cursor *cursor, const char *table)
{
    return expected->full->created_ns < cursor->proof.corrected_ns &&
           names_contain(cursor->proof.corrected, table);
}

void expected_note_equal(const Expected *expected, const Table *table, const Difference *repaired,
                         Cursor *cursor, Arena *arena)
{
    const char *name = names_of_table(table, arena);
    const Unproven *unproven = cursor_find_unproven(cursor, name);
    CursorProof *proof = &cursor->proof;
    Buffer found = {0};

    row_counts_set(proof->counts, name, (int64_t)repaired->rows, arena);
    /* The links from an older full say nothing of what a later one has shown to be wrong. */
    if (unproven && !expected_unproven(expected, name) &&
        expected->full->created_ns >= proof->passed.created_ns)
        cursor_mark_proven(cursor, name, arena);
    if (difference_rows(repaired) == 0)
        return;
    proof->corrected = names_with(proof->corrected, name, arena);
    if (proof->corrected_ns < expected->full->created_ns)
        proof->corrected_ns = expected->full->created_ns;
    difference_describe(repaired, table, &found);
    log_warn("repaired %s from full %.8s: %s", name, expected->full->id, found.data);
    buffer_free(&found);
}
