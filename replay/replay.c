#include "replay/replay.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/apply/advance.h"
#include "replay/budget.h"
#include "replay/cursor/locate.h"
#include "replay/heal/healer.h"
#include "replay/log/reach.h"
#include "replay/preflight.h"
#include "replay/proof/add_tables.h"
#include "replay/proof/prover.h"
#include "replay/schema/answers.h"
#include "replay/start/adopt.h"
#include "replay/start/choose.h"
#include "replay/start/salvage.h"
#include "replay/start/seed.h"

/* All that the outcome of a catch-up depends on: the cursor, and the last link that it may take. */
typedef struct {
    int64_t generation;
    size_t end, last_chunks;
    char last_id[17];
} Inputs;

struct Replay {
    ReplayParts parts;
    ReplayOptions options;
    Prover *prover;
    Healer healer;
    Inputs finished; /* as the last catch-up that ended well left them */
    bool limit_met;  /* in that one */
    bool has_cleared_up;
    bool has_warned_of_filter, has_warned_of_answers;
};

/* One call of catch_up. */
typedef struct {
    const ReplayParts *parts;
    const ReplayOptions *options;
    Standby standby;
    ApplyOptions apply;
    bool *has_warned_of_filter;
} CatchUp;

Replay *replay_new(const ReplayParts *parts, const ReplayOptions *options)
{
    Replay *replay = mem_alloc(1, sizeof *replay);

    replay->parts = *parts;
    replay->options = *options;
    if (options->prove == PROVE_DEFAULT)
        replay->options.prove = options->heal ? PROVE_ALL : PROVE_CHANGED;
    replay->prover = prover_new(parts, replay->options.prove, options->memory_bytes);
    return replay;
}

void replay_free(Replay *replay)
{
    if (replay)
        prover_free(replay->prover);
    free(replay);
}

bool replay_has_news(const Replay *replay)
{
    return prover_has_news(replay->prover);
}

/* Takes chain, which is NULL if loading it failed with err. */
static bool use_chain(CatchUp *c, const Chain *chain, Error *err)
{
    Clock *clock = c->parts->clock;

    c->standby.chain = c->apply.source.chain = chain;
    return chain && preflight_trust(chain, &c->standby.cursor, err) &&
           limit_plan(chain, &c->options->until, c->options->apply_delay_ms, clock->unix_ms(clock),
                      &c->standby.arena, &c->apply.limit, err);
}

static bool load_chain(CatchUp *c, Anchor anchor, Error *err)
{
    return use_chain(c, chain_cache_load(c->parts->cache, &anchor, err), err);
}

/* Once, and before a seed: a mistyped exclusion would copy the very table that was to stay out. */
static void warn_of_filter(const CatchUp *c)
{
    if (!*c->has_warned_of_filter)
        filter_warn_of_unmatched(&c->options->filter, c->standby.chain);
    *c->has_warned_of_filter = true;
}

static void warn_of_unfollowed(const Schema *schema, const TableFilter *kept,
                               const TableFilter *next)
{
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (filter_takes(kept, t->schema, t->name) && !filter_takes(next, t->schema, t->name))
            log_warn("table %s is no longer followed; it stays in the target as it is", t->name);
}

/* Loads the chain from anchor on, and finds the newest full within the limit. */
/* FROM_NEWEST_FULL here means the newest one that --until allows. */
static bool load_for_seed(CatchUp *c, Anchor anchor, size_t *index, Error *err)
{
    const Chain *chain =
        anchor.kind == FROM_NEWEST_FULL
            ? reach_full(c->parts->cache, &c->options->until, anchor.must_be_signed, err)
            : chain_cache_load(c->parts->cache, &anchor, err);

    if (!chain && (err->kind == ERROR_UNSETTLED || err->kind == ERROR_DAMAGED))
        chain = salvage_chain(c->parts->cache, &c->options->until, anchor.must_be_signed,
                              &c->standby.arena);
    return use_chain(c, chain, err) && limit_choose_full(&c->apply.limit, chain, index, err);
}

/* For a first seed, an older full may do better than the newest, which index has at first. */
static bool choose_first_full(CatchUp *c, size_t *index, Error *err)
{
    Standby *standby = &c->standby;
    Target *target = standby->target;
    bool has_read_all = false, has_discarded = false, ok;
    FullChoice choice;
    CursorPolicy policy;

    for (;;) {
        if (!preflight_policy(&standby->cursor, c->options, standby->chain->links[*index]->schema,
                              &standby->arena, &policy, err))
            return false;
        ok = choose_full(target, standby->chain, *index, c->apply.limit.end, policy,
                         &standby->arena, &choice, err);
        if (choice.wants_older && !has_read_all)
            ok = has_read_all =
                load_for_seed(c, cursor_anchor_at_start(&standby->cursor), index, err);
        else if (choice.has_leftovers && !has_discarded)
            ok = has_discarded = target->ops->seed_discard(target, err);
        else
            break;
        if (!ok)
            return false;
    }
    if (ok && choice.index != *index && !choice.resumes)
        log_info("the target's tables do not fit the newest full, so the seed starts from %.8s",
                 standby->chain->links[choice.index]->id);
    *index = choice.index;
    return ok;
}

static bool seed(CatchUp *c, SeedMode mode, Error *err)
{
    const ReplayOptions *options = c->options;
    Standby *standby = &c->standby;
    Cursor before = standby->cursor;
    Anchor anchor = cursor_anchor_at_start(&before);
    CursorPolicy policy;
    size_t index = 0;

    if (!options->apply_delay_ms)
        anchor.kind = FROM_NEWEST_FULL;
    if (!load_for_seed(c, anchor, &index, err) ||
        (mode == SEED_EMPTY && !choose_first_full(c, &index, err)))
        return false;

    const Chain *chain = standby->chain;
    const Schema *schema = chain->links[index]->schema;
    warn_of_filter(c);
    if (!preflight_policy(&before, options, schema, &standby->arena, &policy, err) ||
        !preflight_filter(chain, index + 1, c->apply.limit.end, schema, &policy.filter, err) ||
        !seed_target(standby, &c->apply, index, policy, mode, err))
        return false;
    if (before.generation)
        warn_of_unfollowed(schema, &before.policy.filter, &policy.filter);
    return true;
}

static bool adopt(CatchUp *c, const Start *start, Error *err)
{
    Standby *standby = &c->standby;
    CursorPolicy policy;

    if (!load_chain(c, cursor_anchor_at_start(&standby->cursor), err))
        return false;

    const Chain *chain = standby->chain;
    const Schema *schema = chain->links[chain->link_count - 1]->schema;
    return preflight_policy(&standby->cursor, c->options, schema, &standby->arena, &policy, err) &&
           preflight_filter(chain, 0, chain->link_count, schema, &policy.filter, err) &&
           adopt_target(standby, c->parts, &c->apply.source, start->link_id, policy,
                        start->how == START_ADOPT_FROM_SLUICE, c->options->memory_bytes, err);
}

static bool load_from_cursor(CatchUp *c, Error *err)
{
    const Cursor *cursor = &c->standby.cursor;

    if (load_chain(c, cursor_anchor(cursor), err))
        return true;
    /* --until may name a link behind the cursor, which deserves its own message. */
    const Chain *chain = c->standby.chain;
    bool may_be_behind = chain && err->kind == ERROR_USAGE && chain->first_read > 0;
    return may_be_behind && load_chain(c, cursor_anchor_at_start(cursor), err);
}

static bool resume(CatchUp *c, Error *err)
{
    const ReplayOptions *options = c->options;
    Standby *standby = &c->standby;
    const TableFilter kept = standby->cursor.policy.filter;
    const Schema *schema = &(Schema){0};
    Cursor cursor = standby->cursor;
    Arena arena = {0};
    Location location;
    bool ok = false;

    /* The schema is large, and most ticks bring the filter that the target has already. */
    if (!filter_is_settled(&kept, &options->filter)) {
        Cursor stored;

        if (!standby_read_schema(standby, &arena, &stored, err))
            goto done;
        schema = cursor_whole_schema(&stored, &arena, err);
    }
    if (!schema ||
        !preflight_policy(&standby->cursor, options, schema, &standby->arena, &cursor.policy, err))
        goto done;

    const TableFilter *filter = &cursor.policy.filter;
    bool is_new = !filter_equal(filter, &kept);

    if (!load_from_cursor(c, err) ||
        !locate_check_limit(standby->chain, &cursor, &c->apply.limit, err))
        goto done;
    /* Accepted gaps need no commit of their own. They are stored with the next link. */
    standby->cursor.policy.accepted_gaps = cursor.policy.accepted_gaps;
    ok = !is_new || (locate_cursor(standby->chain, &cursor, &location, err) &&
                     preflight_filter(standby->chain, standby->chain->link_count - 1,
                                      c->apply.limit.end, schema, filter, err) &&
                     add_tables_and_commit(standby, c->parts, options, &cursor, err) &&
                     load_from_cursor(c, err));
    if (ok && is_new)
        warn_of_unfollowed(schema, &kept, filter);
done:
    arena_free(&arena);
    return ok;
}

/* Leaves a locked target that has a cursor, and the chain from there on. */
static bool open_standby(CatchUp *c, Error *err)
{
    Standby *standby = &c->standby;
    Target *target = standby->target;
    Start start;

    if (!target->ops->connect(target, err) || !target->ops->lock(target, err) ||
        !cursor_read(target, false, &standby->arena, &standby->cursor, err) ||
        !preflight_start(target, &standby->cursor, c->options, &standby->arena, &start, err))
        return false;
    switch (start.how) {
    case START_RESUME:
        return resume(c, err);
    case START_SEED:
        return seed(c, SEED_EMPTY, err);
    case START_RESEED:
        return seed(c, SEED_REPLACING, err);
    default:
        return adopt(c, &start, err);
    }
}

static Inputs inputs_of(const CatchUp *c)
{
    const Chain *chain = c->standby.chain;
    Inputs inputs = {.generation = c->standby.cursor.generation, .end = c->apply.limit.end};

    if (inputs.end > chain->first_read) {
        const Link *last = chain->links[inputs.end - 1];
        inputs.last_chunks = last->chunk_count;
        memcpy(inputs.last_id, last->id, sizeof inputs.last_id);
    }
    return inputs;
}

static bool inputs_equal(Inputs a, Inputs b)
{
    return a.generation == b.generation && a.end == b.end && a.last_chunks == b.last_chunks &&
           text_equal(a.last_id, b.last_id);
}

/* Once a target has seen signatures it requires them, even if no link has come since. */
static bool store_trust(Standby *standby, Error *err)
{
    Cursor cursor = standby->cursor;
    bool more_trusted = (standby->chain->is_signed && !cursor.trust.is_signed) ||
                        (standby->chain->verified && !cursor.trust.verified);

    return !more_trusted || standby_store(standby, &cursor, err);
}

/* Applies the links up to the limit, and lets the prover work wherever they pause for it. */
static bool advance_and_prove(Prover *prover, CatchUp *c, Advance *advance, Error *err)
{
    Standby *standby = &c->standby;
    const Limit *limit = &c->apply.limit;

    for (;;) {
        if (advance_to_limit(standby, &c->apply, advance, err)) {
            Urgency urgency =
                advance->pause == PAUSE_BEFORE_SCHEMA_CHANGE ? PROOF_MUST_END : PROOF_MAY_GO_ON;

            if (advance->pause == PAUSE_NONE)
                return true;
            if (!prover_work(prover, standby, limit, advance->waiting_at, urgency, err))
                return false;
            continue;
        }
        /* Rows that do not fit may be the very ones that the proof is about to repair. */
        if (error_exit_code(err->kind) != error_exit_code(ERROR_DIVERGED) ||
            err->kind == ERROR_BUSY || standby->cursor.proof.due.count == 0 ||
            !cursor_schema_is_settled(&standby->cursor) ||
            !prover_work(prover, standby, limit, NULL, PROOF_MUST_END, err))
            return false;
    }
}

static bool apply_what_is_new(Replay *replay, CatchUp *c, Names *in_doubt, Error *err)
{
    Standby *standby = &c->standby;
    const Limit *limit = &c->apply.limit;
    Advance advance = {.limit_met = replay->limit_met};
    /* A link that ends inside a transaction, or past the limit, is not read again on every tick. */
    bool is_read = standby->cursor.place.link_unfinished && standby->links_applied == 0 &&
                   inputs_equal(inputs_of(c), replay->finished);

    if (!prover_work(replay->prover, standby, limit, NULL, PROOF_MAY_GO_ON, err) ||
        (!is_read && !advance_and_prove(replay->prover, c, &advance, err))) {
        *in_doubt = advance.in_doubt;
        return false;
    }

    bool goes_on = c->options->keeps_running && !advance.limit_met && !limit->is_final &&
                   !limit_is_met(limit, standby->cursor.place.commit);
    if (!prover_work(replay->prover, standby, limit, NULL,
                     goes_on ? PROOF_MAY_GO_ON : PROOF_MUST_END, err) ||
        !store_trust(standby, err))
        return false;
    replay->finished = inputs_of(c);
    replay->limit_met = advance.limit_met;
    return true;
}

static bool describe_outcome(const CatchUp *c, bool limit_met, ReplayOutcome *out, Error *err)
{
    const Standby *standby = &c->standby;
    const Limit *limit = &c->apply.limit;
    Location location;

    if (!locate_cursor(standby->chain, &standby->cursor, &location, err))
        return false;
    if (limit_met || limit->is_final || limit_is_met(limit, standby->cursor.place.commit)) {
        out->state = REPLAY_REACHED;
    } else if (location.rewound) {
        out->state = REPLAY_REWOUND;
    } else if (limit->delayed && location.next < standby->chain->link_count) {
        out->state = REPLAY_DELAYED;
        out->due_ms = limit->due_ms;
    }
    return true;
}

/* For after work that has changed the cursor or the cached chain behind the standby's back. */
static bool look_again(CatchUp *c, Error *err)
{
    Standby *standby = &c->standby;
    Names accepted_gaps = standby->cursor.policy.accepted_gaps;

    if (!cursor_read(standby->target, false, &standby->arena, &standby->cursor, err) ||
        !load_from_cursor(c, err))
        return false;
    standby->cursor.policy.accepted_gaps = accepted_gaps;
    standby_report_place(standby);
    return true;
}

static bool apply_and_heal(Replay *replay, CatchUp *c, ReplayOutcome *out, Error *err)
{
    Standby *standby = &c->standby;
    Healing healing =
        healer_is_waiting(&replay->healer, standby, &c->apply.limit) ? HEALING_WAITS : HEALING_DONE;

    while (healing != HEALING_WAITS) {
        Names in_doubt = {0};

        if (apply_what_is_new(replay, c, &in_doubt, err))
            return describe_outcome(c, replay->limit_met, out, err);
        standby->target->ops->rollback(standby->target);
        healing =
            healer_try(&replay->healer, standby, c->parts, c->options, &c->apply, in_doubt, err);
        if (healing == HEALING_FAILED || (healing != HEALING_DONE && !look_again(c, err)))
            return false;
        /* A comparison that is under way is of rows that have been replaced, or can wait. */
        prover_free(replay->prover);
        replay->prover = prover_new(c->parts, c->options->prove, c->options->memory_bytes);
    }
    out->state = REPLAY_BLOCKED;
    return true;
}

static bool catch_up(Replay *replay, ReplayOutcome *out, Error *err)
{
    const ReplayParts *parts = &replay->parts;
    const ReplayOptions *options = &replay->options;
    CatchUp c = {.parts = parts,
                 .options = options,
                 .has_warned_of_filter = &replay->has_warned_of_filter,
                 .standby = {.target = parts->target,
                             .clock = parts->clock,
                             .observer = options->observer,
                             .apply_delay_ms = options->apply_delay_ms},
                 .apply = {.source = {.store = parts->store,
                                      .keyring = parts->keyring,
                                      .fetch_bytes = budget_fetch_bytes(options->memory_bytes)},
                           .batch_bytes = budget_batch_bytes(options->memory_bytes),
                           .memory_bytes = options->memory_bytes,
                           .jobs = options->jobs,
                           .inferences = options->accept_inferred ? INFER_AND_WARN : INFER_NOTHING,
                           .prove = options->prove,
                           .answers = options->answers,
                           .in_source_order = options->in_source_order}};
    bool ok = open_standby(&c, err);

    if (ok) {
        /* --reseed is for the first tick that gets this far. */
        if (options->reseed == RESEED_ONCE)
            replay->options.reseed = RESEED_IF_NO_CURSOR;
        warn_of_filter(&c);
        standby_report_place(&c.standby);
        ok = apply_and_heal(replay, &c, out, err);
    }
    /* Replay gets on without a reseed, so one that an earlier process left unfinished is not
     * wanted. */
    if (ok && out->state != REPLAY_BLOCKED && !replay->has_cleared_up)
        ok = replay->has_cleared_up = parts->target->ops->seed_discard(parts->target, err);
    if (!ok)
        parts->target->ops->rollback(parts->target);
    if (!replay->has_warned_of_answers && c.standby.cursor.generation &&
        (ok || !error_may_pass(err))) {
        answers_warn_of_unused(options->answers, c.standby.cursor.policy.answers);
        replay->has_warned_of_answers = true;
    }
    out->links_applied += c.standby.links_applied;
    arena_free(&c.standby.arena);
    return ok;
}

bool replay_catch_up(Replay *replay, ReplayOutcome *out, Error *err)
{
    *out = (ReplayOutcome){REPLAY_CAUGHT_UP};
    if (catch_up(replay, out, err))
        return true;
    if (err->kind != ERROR_UNSETTLED)
        return false;
    /* Compaction or a prune may have moved what the chain named, so look again at once. */
    chain_cache_drop(replay->parts.cache);
    return catch_up(replay, out, err);
}
