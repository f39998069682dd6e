#include "replay/replay.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/apply/advance.h"
#include "replay/cursor/locate.h"
#include "replay/names.h"
#include "replay/start/adopt.h"
#include "replay/start/refilter.h"
#include "replay/start/salvage.h"
#include "replay/start/seed.h"

/* An id's prefix must be this long to accept a gap, so that it cannot take in a later one. */
enum { SHORTEST_GAP_ID = 4 };

/* All that the outcome of a catch-up depends on: the cursor, and the last link that it may take. */
typedef struct {
    int64_t generation;
    size_t limit, last_chunks;
    char last_id[17];
} Inputs;

struct Replay {
    ReplayParts parts;
    ReplayOptions options;
    bool reseeded;
    Inputs finished; /* as the last catch-up that ended well left them */
    bool met_stop;   /* in that one */
};

Replay *replay_new(const ReplayParts *parts, const ReplayOptions *options)
{
    Replay *replay = mem_alloc(1, sizeof *replay);

    replay->parts = *parts;
    replay->options = *options;
    return replay;
}

void replay_free(Replay *replay)
{
    free(replay);
}

static bool plan_stop(Job *job, Error *err)
{
    const ReplayOptions *options = job->options;
    Clock *clock = job->parts.clock;

    return stop_plan(job->chain, &options->until, options->apply_delay_ms, clock->unix_ms(clock),
                     &job->arena, &job->stop, err);
}

/* Else signatures could be shed by relabelling them with a scheme that no key was given for. */
static bool check_trust(const Job *job, Error *err)
{
    return !job->cursor.verified || job->chain->verified ||
           FAIL(err, ERROR_UNTRUSTED,
                "give the passphrase or --verify-key as before; if you did, "
                "the signatures in the store were replaced",
                "this target has only taken checked signatures, and no key was given for these");
}

static bool load_chain(Job *job, Anchor anchor, Error *err)
{
    job->chain = chain_cache_load(job->parts.cache, &anchor, err);
    return job->chain && check_trust(job, err) && plan_stop(job, err);
}

static bool load_whole_chain(Job *job, Error *err)
{
    return load_chain(job, cursor_anchor_at_start(&job->cursor), err);
}

static bool load_from_cursor(Job *job, Error *err)
{
    if (load_chain(job, cursor_anchor(&job->cursor), err))
        return true;
    /* --until may name a link behind the cursor, which deserves its own message. */
    bool may_be_behind = job->chain && err->kind == ERROR_USAGE && job->chain->first_read > 0;
    return may_be_behind && load_whole_chain(job, err);
}

static bool seed(Job *job, SeedMode mode, Error *err)
{
    Anchor anchor = cursor_anchor_at_start(&job->cursor);

    if (job->options->until.kind == UNTIL_END && !job->options->apply_delay_ms)
        anchor.kind = FROM_NEWEST_FULL;
    job->chain = chain_cache_load(job->parts.cache, &anchor, err);
    if (!job->chain && (err->kind == ERROR_UNSETTLED || err->kind == ERROR_DAMAGED))
        job->chain = salvage_chain(job->parts.cache, &job->options->until, anchor.must_be_signed,
                                   &job->arena);
    return job->chain && check_trust(job, err) && plan_stop(job, err) &&
           seed_target(job, mode, err);
}

/* Seeds or adopts a target that has no cursor. */
static bool start_target(Job *job, Error *err)
{
    const ReplayOptions *options = job->options;
    Target *target = job->parts.target;
    const char *sluice_link;
    Survey survey = {0};

    if (!target->ops->survey(target, &job->arena, &survey, err))
        return false;
    SeedMode mode = survey.tables.count ? SEED_REPLACING : SEED_EMPTY;
    if (options->reseed == RESEED_ONCE)
        return seed(job, mode, err);
    if (!adopt_find_sluice(&survey, options->stream_id, &job->arena, &sluice_link, err))
        return false;
    if (sluice_link && survey.tables.count)
        return load_whole_chain(job, err) && adopt_target(job, sluice_link, true, err);
    if (options->at_chain_id)
        return load_whole_chain(job, err) && adopt_target(job, options->at_chain_id, false, err);
    if (survey.tables.count == 0 || options->reseed == RESEED_IF_NO_CURSOR)
        return seed(job, mode, err);
    return FAIL(err, ERROR_REFUSED,
                "use an empty database; or --at-chain-id ID if this one was restored from the "
                "chain; or --reseed --yes to replace the chain's tables in it",
                "%s is not empty and has no cursor: it holds %zu table%s, such as %s", target->name,
                survey.tables.count, text_plural(survey.tables.count), survey.tables.items[0]);
}

static bool accept_gaps(Job *job, Error *err)
{
    Names ids = job->options->accept_gaps;

    for (size_t i = 0; i < ids.count; i++) {
        if (strlen(ids.items[i]) < SHORTEST_GAP_ID)
            return FAIL(err, ERROR_USAGE, "give the id that the refusal names",
                        "--accept-gap \"%s\" is too short to name one link", ids.items[i]);
        job->cursor.accepted_gaps =
            names_with(job->cursor.accepted_gaps, ids.items[i], &job->arena);
    }
    return true;
}

/* Leaves the job with a locked target that has a cursor, and the chain from there on. */
static bool open_job(Replay *replay, Job *job, Error *err)
{
    Target *target = job->parts.target;

    if (!target->ops->connect(target, err) || !target->ops->lock(target, err) ||
        !cursor_read(target, false, &job->arena, &job->cursor, err) || !accept_gaps(job, err))
        return false;
    if (job->cursor.promoted)
        return FAIL(err, ERROR_REFUSED,
                    "follow into a new target; this one now takes its own writes",
                    "%s was promoted at link %s (%s)", target->name, job->cursor.link_id,
                    position_format(job->cursor.commit).text);

    bool ok;
    if (job->cursor.generation == 0)
        ok = start_target(job, err);
    else if (job->options->reseed == RESEED_ONCE && !replay->reseeded)
        ok = seed(job, SEED_REPLACING, err);
    else
        ok = load_from_cursor(job, err) &&
             stop_check_ahead(&job->stop, job->chain, &job->cursor, err);
    replay->reseeded |= ok;
    return ok;
}

static Inputs inputs_of(const Job *job)
{
    Inputs inputs = {.generation = job->cursor.generation, .limit = job->stop.limit};

    if (inputs.limit > job->chain->first_read) {
        const Link *last = job->chain->links[inputs.limit - 1];
        inputs.last_chunks = last->chunk_count;
        memcpy(inputs.last_id, last->id, sizeof inputs.last_id);
    }
    return inputs;
}

static bool inputs_equal(Inputs a, Inputs b)
{
    return a.generation == b.generation && a.limit == b.limit && a.last_chunks == b.last_chunks &&
           text_equal(a.last_id, b.last_id);
}

/* Once a target has seen signatures it requires them, even if no link has come since. */
static bool store_trust(Job *job, Error *err)
{
    Cursor cursor = job->cursor;
    bool more_trusted =
        (job->chain->is_signed && !cursor.is_signed) || (job->chain->verified && !cursor.verified);

    return !more_trusted || job_store_cursor(job, &cursor, err);
}

static bool apply_what_is_new(Replay *replay, Job *job, Error *err)
{
    /* A link that ends inside a transaction, or past the stop, is not read again on every tick. */
    if (job->cursor.link_unfinished && job->links_applied == 0 &&
        inputs_equal(inputs_of(job), replay->finished)) {
        job->met_stop = replay->met_stop;
        return true;
    }
    if (!refilter_target(job, err) || !advance_to_stop(job, err) || !store_trust(job, err))
        return false;
    replay->finished = inputs_of(job);
    replay->met_stop = job->met_stop;
    return true;
}

static void describe_outcome(const Job *job, const Location *location, ReplayOutcome *out)
{
    if (job->met_stop || job->stop.is_final || stop_is_met(&job->stop, job->cursor.commit)) {
        out->state = REPLAY_REACHED;
    } else if (location->rewound) {
        out->state = REPLAY_REWOUND;
    } else if (job->stop.delayed && location->next < job->chain->link_count) {
        out->state = REPLAY_DELAYED;
        out->due_ms = job->stop.due_ms;
    }
}

static bool catch_up(Replay *replay, ReplayOutcome *out, Error *err)
{
    Job job = {.parts = replay->parts, .options = &replay->options};
    Location location;
    bool ok = false;

    if (!open_job(replay, &job, err) || !locate_cursor(job.chain, &job.cursor, &location, err))
        goto done;
    job_report_place(&job);
    if (!apply_what_is_new(replay, &job, err) ||
        !locate_cursor(job.chain, &job.cursor, &location, err))
        goto done;
    describe_outcome(&job, &location, out);
    ok = true;
done:
    if (!ok)
        job.parts.target->ops->rollback(job.parts.target);
    out->links_applied += job.links_applied;
    arena_free(&job.arena);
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
