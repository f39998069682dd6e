#include "broker/broker.h"

#include <assert.h>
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

enum { WATCH_MS = 1000 };         /* between looks at the target */
enum { LEFT_OUT_MS = 60 * 1000 }; /* between looks at what it lacks, which a person may change */
#define NEVER INT64_MAX

typedef enum {
    TOKEN_READ,
    TOKEN_KEPT, /* work that needs no news of the store: a delay's or a proof's end, a lock set free
                 */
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
    SeenCursor seen;

    TokenNews news;
    size_t known_links; /* how many the chain had when it was last seen; 0 before that */
    size_t new_links;   /* how many of them appeared in the last tick */
    BrokerState state;
    bool tick_failed; /* the last one did, whatever state a look at the target has led to since */
    int64_t tick_due_ms;   /* for a tick with TOKEN_READ */
    int64_t replay_due_ms; /* for one with TOKEN_KEPT */
    int64_t watch_due_ms;
    bool lists_left_out;
    int64_t left_out_due_ms;
};

static int64_t now_ms(const Broker *b)
{
    return b->parts.clock->monotonic_ms(b->parts.clock);
}

static int64_t unix_ms(const Broker *b)
{
    return b->parts.clock->unix_ms(b->parts.clock);
}

static bool waits_for_target(const Broker *b)
{
    return b->state == BROKER_TARGET_DOWN || b->state == BROKER_TARGET_LOCKED;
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
    if (step->seeded || !b->seen.cursor.generation ||
        !text_equal(step->cursor->schema.digest, b->seen.cursor.schema.digest))
        b->left_out_due_ms = 0;
    seen_cursor_note_commit(&b->seen, step->cursor);
    if (!step->proved)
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
    b->lists_left_out = options->lists_left_out;
    pace_init(&b->pace, &options->pace, options->jitter);
    monitor_init(&b->monitor, parts->clock, b->apply_delay_ms, b->pace.floor_ms);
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
    seen_cursor_free(&b->seen);
    monitor_free(&b->monitor);
    free(b);
}

static bool read_target(Broker *b, bool *moved, Error *err)
{
    Target *target = b->parts.target;
    const Cursor *cursor = &b->seen.cursor;

    if (!seen_cursor_read(&b->seen, target, moved, err)) {
        target->ops->disconnect(target);
        return false;
    }
    if (cursor->promoted)
        return FAIL(err, ERROR_REFUSED, "follow into another target",
                    "%s was promoted at %.8s (%s), and follows no more", target->name,
                    cursor->place.link_id, position_format(cursor->place.commit).text);
    return true;
}

/* Replay has not said where the target stands, but lag must go on growing. */
static void publish_after_failure(Broker *b)
{
    const Cursor *cursor = &b->seen.cursor;
    Anchor anchor = cursor_anchor(cursor);
    const Chain *chain = NULL;
    Error unused;

    if (waits_for_target(b) && b->seen.was_read)
        chain = chain_cache_load(b->parts.cache, &anchor, &unused);
    /* With no chain, what was last known of a seeded target is better than nothing. */
    if (chain || !b->known_links || !cursor->generation)
        monitor_locate(&b->monitor, chain, cursor, b->state == BROKER_TARGET_LOCKED);
    if (chain)
        b->known_links = chain->link_count;
    else
        monitor_doubt(&b->monitor);
}

/* Learns from the target how a failed replay left it: a commit may have gone through unreported. */
static BrokerState examine_failure(Broker *b, Error *err)
{
    Error later;
    bool moved;

    if (!read_target(b, &moved, &later)) {
        /* A promotion shows first as a lost compare-and-set. */
        if (later.kind == ERROR_REFUSED && err->kind == ERROR_BUSY)
            *err = later;
        return BROKER_TARGET_DOWN;
    }
    if (err->kind == ERROR_DIVERGED)
        seen_cursor_annotate(&b->seen, b->parts.target, b->apply_delay_ms, err->message, &later);
    return err->kind == ERROR_BUSY ? BROKER_TARGET_LOCKED : BROKER_REPLAY_FAILED;
}

static BrokerState replay(Broker *b, ReplayOutcome *out, Error *err)
{
    bool moved;

    /* Replay reports nothing until the target has a cursor, so the seed is shown from here. */
    if (!b->seen.cursor.generation)
        monitor_locate(&b->monitor, NULL, &b->seen.cursor, true);
    b->seen.stale = true;
    bool ok = replay_catch_up(b->replay, out, err);
    log_progress_end();
    if (!ok || !read_target(b, &moved, err) ||
        !seen_cursor_annotate(&b->seen, b->parts.target, b->apply_delay_ms, "", err))
        return examine_failure(b, err);
    if (out->state == REPLAY_REWOUND) {
        error_set(err, ERROR_UNSETTLED, "check whether the store was put back to an older copy",
                  "the chain ends before the target's link %.8s, so nothing is applied",
                  b->seen.cursor.place.link_id);
        return BROKER_REPLAY_FAILED;
    }
    return out->state == REPLAY_REACHED ? BROKER_DONE : BROKER_FOLLOWING;
}

/* The store is read even when the target is away, so that the lag is known; and the target even
 * when the store is away, so that a promotion is noticed. */
static BrokerState catch_up(Broker *b, TokenUse token, ReplayOutcome *out, Error *err)
{
    Error target_fault;
    bool moved;

    assert(token == TOKEN_READ || b->state != BROKER_STORE_DOWN);
    if (token == TOKEN_READ) {
        b->news = (TokenNews){0};
        if (!chain_cache_poll(b->parts.cache, &b->news, err)) {
            /* If both fail, the store's fault is reported, unless only the target's is final. */
            if (error_may_pass(err) && !read_target(b, &moved, &target_fault) &&
                !error_may_pass(&target_fault))
                *err = target_fault;
            return BROKER_STORE_DOWN;
        }
    }
    return read_target(b, &moved, err) ? replay(b, out, err) : BROKER_TARGET_DOWN;
}

/* For GET /status. A failure keeps the last list, and is left for the next tick to meet. */
static void publish_left_out(Broker *b)
{
    Target *target = b->parts.target;
    Arena arena = {0}, kept = {0};
    LeftOutList list;
    Cursor cursor;
    Error ignored;

    if (!b->lists_left_out || !b->seen.cursor.generation || now_ms(b) < b->left_out_due_ms)
        return;
    b->left_out_due_ms = now_ms(b) + LEFT_OUT_MS;
    if (cursor_read(target, true, &arena, &cursor, &ignored) &&
        status_list_left_out(target, &cursor, &kept, &list, &ignored))
        monitor_take_left_out(&b->monitor, list, &kept);
    arena_free(&kept);
    arena_free(&arena);
}

static bool tick(Broker *b, TokenUse token, ReplayOutcome *out, Error *err)
{
    Cost before = journal_cost(b->parts.store);
    int64_t started_ms = now_ms(b);

    monitor_begin_tick(&b->monitor);
    *out = (ReplayOutcome){0};
    b->new_links = 0;
    b->state = catch_up(b, token, out, err);
    b->tick_failed = b->state != BROKER_FOLLOWING && b->state != BROKER_DONE;
    assert(!b->tick_failed || err->kind != ERROR_NONE);
    if (b->tick_failed)
        publish_after_failure(b);
    else
        publish_left_out(b);
    monitor_end_tick(&b->monitor, out->links_applied > 0, b->tick_failed ? err : NULL);
    journal_tick(before, journal_cost(b->parts.store), now_ms(b) - started_ms);
    return !b->tick_failed;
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
    monitor_expect_tick(&b->monitor, b->tick_due_ms);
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
    switch (b->state) {
    case BROKER_STORE_DOWN:
    case BROKER_REPLAY_FAILED:
        plan_next_tick(b, started_ms, true, outcome.links_applied > 0);
        break;
    /* Looks at the target bring it back sooner than ticks would, so those need not back off. */
    case BROKER_TARGET_DOWN:
    case BROKER_TARGET_LOCKED:
    case BROKER_FOLLOWING:
    case BROKER_DONE:
        if (token == TOKEN_READ)
            plan_next_tick(b, started_ms, false, outcome.links_applied > 0);
        break;
    }
    b->replay_due_ms = NEVER;
    if (ok && outcome.state == REPLAY_DELAYED)
        b->replay_due_ms = now_ms(b) + MAX(outcome.due_ms - unix_ms(b), 1);
    b->watch_due_ms = now_ms(b) + WATCH_MS;
    if (outcome.links_applied || b->news.changed || !ok)
        return_memory();
    if (!ok)
        journal_fault(&b->journal, err);
    else if (b->state != BROKER_DONE)
        log_good_tick(b, &outcome);
    return true;
}

/* Between ticks: a look at the target, at no cost to the store. */
static bool step_watch(Broker *b, Error *err)
{
    Target *target = b->parts.target;
    bool moved = false;
    /* With the store away there is nothing to apply, and so no cause to claim the target. */
    bool ok = read_target(b, &moved, err) &&
              (b->state == BROKER_STORE_DOWN || target->ops->lock(target, err));

    b->watch_due_ms = now_ms(b) + WATCH_MS;
    if (!ok && !error_may_pass(err))
        return false;
    if (b->state == BROKER_STORE_DOWN)
        return true;
    if (!ok) {
        b->state = err->kind == ERROR_BUSY ? BROKER_TARGET_LOCKED : BROKER_TARGET_DOWN;
        monitor_fault(&b->monitor, err);
        journal_fault(&b->journal, err);
    } else if (moved || waits_for_target(b)) {
        b->state = BROKER_FOLLOWING;
        /* The target may have been moved on by a follower that saw a newer chain than ours. */
        if (moved || b->tick_failed)
            broker_wake(b);
        else
            b->replay_due_ms = now_ms(b);
    } else if (b->state == BROKER_FOLLOWING && replay_has_news(b->replay)) {
        b->replay_due_ms = now_ms(b);
    }
    return true;
}

bool broker_step(Broker *b, Error *err)
{
    int64_t now = now_ms(b);

    assert(b->state != BROKER_DONE);
    if (!stop_check(err))
        return false;
    /* A scrape's request may have been told to hold off, too. */
    b->tick_due_ms = MAX(b->tick_due_ms, b->parts.store->hold_until_ms);
    monitor_expect_tick(&b->monitor, b->tick_due_ms);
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

BrokerState broker_state(const Broker *b)
{
    return b->state;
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
    else if (until->kind == UNTIL_LINK && !text_starts_with(b->seen.link_id, until->text))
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

const SeenCursor *broker_seen_cursor(const Broker *b)
{
    return &b->seen;
}
