#include "broker/broker.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "broker/journal.h"
#include "broker/progress.h"

enum { WATCH_MS = 1000 }; /* between looks at the target */
#define NEVER INT64_MAX

typedef enum {
    TOKEN_READ,
    TOKEN_KEPT, /* work that needs no news of the store: a delay's end, a lock set free */
} TokenUse;

struct Broker {
    ReplayParts parts;
    Replay *replay;
    int64_t apply_delay_ms;
    Until until;
    Pace pace;
    Monitor monitor;
    Journal journal;
    Progress progress;
    Standing standing;

    TokenNews news;
    size_t known_links; /* how many the chain had when it was last seen; 0 before that */
    size_t new_links;   /* how many of them appeared in the last tick */
    bool store_failed;  /* in the last tick */
    bool target_lost;   /* the last look at the target failed, or found its lock taken */
    bool tick_failed;
    bool done;
    int64_t tick_due_ms;   /* for a tick with TOKEN_READ */
    int64_t replay_due_ms; /* for one with TOKEN_KEPT */
    int64_t watch_due_ms;
};

static int64_t now_ms(const Broker *b)
{
    return b->parts.clock->monotonic_ms(b->parts.clock);
}

static int64_t unix_ms(const Broker *b)
{
    return b->parts.clock->unix_ms(b->parts.clock);
}

static void on_located(void *context, const Chain *chain, const Cursor *cursor, size_t pending)
{
    Broker *b = context;

    (void)pending;
    if (b->known_links && chain->link_count > b->known_links)
        b->new_links += chain->link_count - b->known_links;
    b->known_links = chain->link_count;
    monitor_locate(&b->monitor, chain, cursor, true);
}

static void on_committed(void *context, const ReplayStep *step)
{
    Broker *b = context;

    monitor_count_step(&b->monitor, step);
    standing_note_commit(&b->standing, step->cursor);
    journal_step(step);
}

static void on_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    Broker *b = context;

    monitor_beat(&b->monitor);
    progress_log(&b->progress, what, done, total);
}

Broker *broker_new(const ReplayParts *parts, const BrokerOptions *options)
{
    Broker *b = mem_alloc(1, sizeof *b);
    ReplayOptions replay = options->replay;

    replay.observer = (ReplayObserver){
        .context = b, .committed = on_committed, .located = on_located, .progress = on_progress};
    b->parts = *parts;
    b->replay = replay_new(parts, &replay);
    b->apply_delay_ms = replay.apply_delay_ms;
    b->until = replay.until;
    pace_init(&b->pace, &options->pace, options->jitter);
    monitor_init(&b->monitor, parts->clock, b->apply_delay_ms);
    b->journal.clock = parts->clock;
    b->progress = (Progress){.clock = parts->clock, .unit = "rows"};
    b->tick_due_ms = b->watch_due_ms = now_ms(b);
    b->replay_due_ms = NEVER;
    return b;
}

void broker_free(Broker *b)
{
    if (!b)
        return;
    replay_free(b->replay);
    standing_free(&b->standing);
    monitor_free(&b->monitor);
    free(b);
}

static bool read_target(Broker *b, bool *moved, Error *err)
{
    Target *target = b->parts.target;
    const Cursor *cursor = &b->standing.cursor;

    if (!standing_read(&b->standing, target, moved, err)) {
        target->ops->disconnect(target);
        return false;
    }
    if (cursor->promoted)
        return FAIL(err, ERROR_REFUSED, "follow into another target",
                    "%s was promoted at %.8s (%s), and follows no more", target->name,
                    cursor->link_id, position_format(cursor->commit).text);
    return true;
}

/* Replay has not said where the target stands, but lag must go on growing. */
static void publish_after_failure(Broker *b, const Error *fault)
{
    const Cursor *cursor = &b->standing.cursor;
    Anchor anchor = cursor_anchor(cursor);
    bool target_only = !b->store_failed && (b->target_lost || fault->kind == ERROR_BUSY);
    const Chain *chain = NULL;
    Error unused;

    if (target_only && b->standing.seen)
        chain = chain_cache_load(b->parts.cache, &anchor, &unused);
    /* With no chain, what was last known of a seeded target is better than nothing. */
    if (chain || !b->known_links || !cursor->generation)
        monitor_locate(&b->monitor, chain, cursor, fault->kind == ERROR_BUSY);
    if (chain)
        b->known_links = chain->link_count;
    else
        monitor_doubt(&b->monitor);
}

/* Learns from the target how a failed replay left it: a commit may have gone through unreported. */
static void settle_failure(Broker *b, Error *err)
{
    Error later;
    bool moved;

    if (!read_target(b, &moved, &later)) {
        b->target_lost = true;
        /* A promotion shows first as a lost compare-and-set. */
        if (later.kind == ERROR_REFUSED && err->kind == ERROR_BUSY)
            *err = later;
    } else if (err->kind == ERROR_DIVERGED) {
        standing_annotate(&b->standing, b->parts.target, b->apply_delay_ms, err->message, &later);
    }
}

static bool replay(Broker *b, ReplayOutcome *out, Error *err)
{
    bool moved;

    /* Replay reports nothing until the target has a cursor, so the seed is shown from here. */
    if (!b->standing.cursor.generation)
        monitor_locate(&b->monitor, NULL, &b->standing.cursor, true);
    b->standing.stale = true;
    bool ok = replay_catch_up(b->replay, out, err);
    log_progress_end();
    if (!ok) {
        settle_failure(b, err);
        return false;
    }
    if (!read_target(b, &moved, err) ||
        !standing_annotate(&b->standing, b->parts.target, b->apply_delay_ms, "", err))
        return false;
    if (out->state == REPLAY_REWOUND)
        return FAIL(err, ERROR_UNSETTLED, "check whether the store was put back to an older copy",
                    "the chain ends before the target's link %.8s, so nothing is applied",
                    b->standing.cursor.link_id);
    return true;
}

/* The store is read even when the target is away, so that the lag is known. */
static bool catch_up(Broker *b, TokenUse token, ReplayOutcome *out, Error *err)
{
    Error target_fault;
    bool moved;

    if (token == TOKEN_READ) {
        b->news = (TokenNews){0};
        b->store_failed = !chain_cache_poll(b->parts.cache, &b->news, err);
    }
    if (b->store_failed && !error_may_pass(err))
        return false;
    b->target_lost = !read_target(b, &moved, &target_fault);
    /* If both fail, the store's fault is reported, unless the target's is final. */
    if (b->target_lost && (!b->store_failed || !error_may_pass(&target_fault)))
        *err = target_fault;
    return !b->store_failed && !b->target_lost && replay(b, out, err);
}

static bool tick(Broker *b, TokenUse token, ReplayOutcome *out, Error *err)
{
    Cost before = journal_cost(b->parts.store);
    int64_t started_ms = now_ms(b);

    monitor_begin_tick(&b->monitor);
    *out = (ReplayOutcome){0};
    b->new_links = 0;

    bool ok = catch_up(b, token, out, err);
    b->tick_failed = !ok;
    if (!ok)
        publish_after_failure(b, err);
    monitor_end_tick(&b->monitor, out->links_applied > 0, ok ? NULL : err);
    journal_tick(before, journal_cost(b->parts.store), now_ms(b) - started_ms);
    return ok;
}

bool broker_tick(Broker *b, ReplayOutcome *out, Error *err)
{
    return tick(b, TOKEN_READ, out, err);
}

static void plan_next_tick(Broker *b, int64_t started_ms, bool failed, bool progressed)
{
    PacePlan plan =
        pace_next(&b->pace, &(PaceTick){.started_ms = started_ms,
                                        .ended_ms = now_ms(b),
                                        .failed = failed,
                                        .progressed = progressed,
                                        .new_links = MAX(b->new_links, (size_t)b->news.changed),
                                        .fresh_ms = b->news.fresh_ms,
                                        .hold_until_ms = b->parts.store->hold_until_ms});

    b->tick_due_ms = plan.due_ms;
    if (plan.warn_capped)
        log_warn("the store calls its catalog fresh for %s; checking after %s all the same",
                 duration_format(b->news.fresh_ms).text, duration_format(plan.fresh_cap_ms).text);
}

/* glibc would keep what a large link or a long walk has used. */
static void return_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static void log_good_tick(Broker *b, const ReplayOutcome *outcome)
{
    Buffer awaited = {0};

    broker_explain_wait(b, outcome, &awaited);
    journal_settled(&b->journal, outcome, &b->pace, buffer_text(&awaited));
    buffer_free(&awaited);
}

static bool step_tick(Broker *b, TokenUse token, Error *err)
{
    int64_t started_ms = now_ms(b);
    ReplayOutcome outcome;
    bool ok = tick(b, token, &outcome, err);

    if (!ok && !error_may_pass(err))
        return false;
    b->done = ok && outcome.state == REPLAY_REACHED;
    /* Watching brings the target back sooner than ticks would, and at no cost to the store. */
    b->target_lost |= !ok && err->kind == ERROR_BUSY;
    bool backs_off = !ok && (b->store_failed || !b->target_lost);
    if (token == TOKEN_READ || backs_off)
        plan_next_tick(b, started_ms, backs_off, outcome.links_applied > 0);
    b->replay_due_ms = NEVER;
    if (ok && outcome.state == REPLAY_DELAYED)
        b->replay_due_ms = now_ms(b) + MAX(outcome.due_ms - unix_ms(b), 1);
    b->watch_due_ms = now_ms(b) + WATCH_MS;
    if (outcome.links_applied || b->news.changed || !ok)
        return_memory();
    if (!ok)
        journal_fault(&b->journal, err);
    else if (!b->done)
        log_good_tick(b, &outcome);
    return true;
}

/* Between ticks: a look at the target, at no cost to the store. */
static bool step_watch(Broker *b, Error *err)
{
    Target *target = b->parts.target;
    bool moved = false;
    /* With the store away there is nothing to apply, and so no cause to claim the target. */
    bool ok = read_target(b, &moved, err) && (b->store_failed || target->ops->lock(target, err));

    b->watch_due_ms = now_ms(b) + WATCH_MS;
    if (!ok && !error_may_pass(err))
        return false;
    if (!b->store_failed && ok && (b->target_lost || moved)) {
        /* The target may have been moved on by a follower that saw a newer chain than ours. */
        if (moved || b->tick_failed)
            broker_wake(b);
        else
            b->replay_due_ms = now_ms(b);
    }
    if (!b->store_failed && !ok) {
        monitor_fault(&b->monitor, err);
        journal_fault(&b->journal, err);
    }
    b->target_lost = !ok;
    return true;
}

bool broker_step(Broker *b, Error *err)
{
    int64_t now = now_ms(b);

    monitor_beat(&b->monitor);
    if (!stop_check(err))
        return false;
    /* A scrape's request may have been told to hold off, too. */
    b->tick_due_ms = MAX(b->tick_due_ms, b->parts.store->hold_until_ms);
    if (now >= b->tick_due_ms)
        return step_tick(b, TOKEN_READ, err);
    if (now >= b->replay_due_ms)
        return step_tick(b, TOKEN_KEPT, err);
    return now < b->watch_due_ms || step_watch(b, err);
}

int64_t broker_due_ms(const Broker *b)
{
    return MIN(MIN(b->tick_due_ms, b->replay_due_ms), b->watch_due_ms);
}

void broker_wake(Broker *b)
{
    int64_t woken_ms = pace_wake(&b->pace, now_ms(b));

    b->tick_due_ms = MIN(b->tick_due_ms, woken_ms);
}

bool broker_is_done(const Broker *b)
{
    return b->done;
}

bool broker_explain_wait(const Broker *b, const ReplayOutcome *outcome, Buffer *out)
{
    const Until *until = &b->until;

    if (outcome->state != REPLAY_CAUGHT_UP)
        return false;
    if (until->kind == UNTIL_POSITION)
        buffer_printf(out, "the chain ends before %s", until->text);
    else if (until->kind == UNTIL_TIME && until->unix_ms > unix_ms(b))
        buffer_printf(out, "%s is still to come", time_format(until->unix_ms * NS_PER_MS).text);
    else if (until->kind == UNTIL_LINK && !text_starts_with(b->standing.link_id, until->text))
        buffer_printf(out,
                      "%.8s is a rotated full, and the links so far end before its snapshot; only "
                      "an empty target can be restored to it now",
                      until->text);
    else
        return false;
    return true;
}

Monitor *broker_monitor(Broker *b)
{
    return &b->monitor;
}

const Standing *broker_standing(const Broker *b)
{
    return &b->standing;
}
