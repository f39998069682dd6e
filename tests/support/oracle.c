#include "tests/support/oracle.h"

#include <inttypes.h>

#include "base/text.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/model/judge.h"
#include "tools/synth/model/rules.h"

/* One look at a target. */
typedef struct {
    Follower *follower;
    Observation seen;
    Claim claim;
    Evidence evidence;
} Look;

static SynthNames as_synth(Names names)
{
    return (SynthNames){(const char **)names.items, names.count};
}

static Look look_at(Follower *f, const Sighting *sighting)
{
    Look look = {f, follower_observe(f, OBSERVE_PRINTS)};

    look.claim = follower_claim(f, &look.seen.arena);
    look.evidence =
        (Evidence){.source = &f->world->source,
                   .seen = look.seen.moment,
                   .include = as_synth(f->filter.include),
                   .exclude = as_synth(f->filter.exclude),
                   .unproven = as_synth(look.claim.unproven),
                   .relaxed = as_synth(look.claim.relaxed),
                   .shows_next_change = f->reader->ddl_commits && look.claim.is_half_made,
                   .proven = sighting->proven};
    return look;
}

static void trace_history(const World *world)
{
    size_t count;
    const Episode *episodes = life_episodes(world->life, &count);

    for (size_t i = 0; i < world->source.history_count; i++) {
        const char *position = world->source.history[i].position;
        Buffer text = {0};

        for (const Episode *e = episodes; e < episodes + count; e++)
            if (e->moment == i)
                buffer_printf(&text, "%s %.8s; ", e->is_full ? "full" : "end of", e->id);
        moment_describe(world->source.history[i], &text);
        world_trace(world, "moment %zu, at %s: %s", i, position ? position : "no commit",
                    buffer_text(&text));
        buffer_free(&text);
    }
}

_Noreturn static void fail_state(const Look *look, size_t moment, const char *problem)
{
    const World *world = look->follower->world;
    Observation seen = follower_observe(look->follower, OBSERVE_ROWS);
    Buffer text = {0};

    buffer_printf(&text, "\n  source at moment %zu: ", moment);
    moment_describe(world->source.history[moment], &text);
    buffer_printf(&text, "\n  target at link %s: ", look->claim.link_id);
    moment_describe(seen.moment, &text);
    trace_history(world);
    world_trace(world, "%s", buffer_text(&seen.rows));
    stop_test("seed %" PRIu64 ": %s%s", world->seed, problem, text.data);
}

/* How the target differs from the source at moment, or NULL. See judge_agrees. */
static const char *find_difference(const Look *look, size_t moment, size_t last, bool is_settled)
{
    Buffer text = {0};
    bool agrees = judge_agrees(&look->evidence, moment, last, is_settled, &text);
    const char *difference = agrees ? NULL : env_text("%s", text.data);

    buffer_free(&text);
    return difference;
}

/* The last moment whose schema the link may show. */
static size_t schema_moment(const World *world, const Episode *link)
{
    return link->schema_ahead ? judge_schema_horizon(&world->source, link->moment) : link->moment;
}

/* The moment of the commit at that position, or 0. */
static size_t find_commit(const World *world, Position position)
{
    for (size_t i = 0; i < world->source.history_count; i++)
        if (world->source.history[i].position &&
            text_equal(world->source.history[i].position, position_format(position).text))
            return i;
    return 0;
}

/* Whether that commit is the first after a full, so that the two can have one position. */
static bool follows_a_full(const World *world, size_t commit)
{
    size_t count, before = source_last_commit(&world->source, commit - 1);
    const Episode *episodes = life_episodes(world->life, &count);

    for (const Episode *e = episodes; e < episodes + count; e++)
        if (e->is_full && before <= e->moment && e->moment < commit)
            return world->source.engine == SYNTH_POSTGRES;
    return false;
}

/* Looks for the moment of a target that stands inside a link. It is that of the commit whose
 * position the cursor has, or of DDL that ran before the next commit. commit is 0 if the position
 * is a full's; then the target has taken no commit since it was last seen. Returns a difference if
 * no such moment agrees. */
static const char *find_inside(const Look *look, const Sighting *sighting, size_t commit,
                               const Episode *link, size_t *moment)
{
    const World *world = look->follower->world;
    size_t last = commit ? commit : sighting->moment, first = last;
    const char *difference = "its commit lies beyond its link";

    while (last < link->moment && !world->source.history[last + 1].position)
        last++;
    if (commit && sighting->moment < commit && follows_a_full(world, commit) &&
        sighting->moment >= source_last_commit(&world->source, commit - 1))
        first = sighting->moment;
    for (size_t i = first; difference && i <= last && i <= link->moment; i++) {
        difference = find_difference(look, i, schema_moment(world, link), false);
        *moment = i;
    }
    return difference;
}

void oracle_check(Follower *f, bool at_rest, Sighting *sighting)
{
    const World *world = f->world;
    Look look = look_at(f, sighting);
    Claim claim = look.claim;
    size_t count;
    const Episode *episodes = life_episodes(world->life, &count), *named = NULL, *link = NULL;
    const char *difference = NULL;
    bool was_cut = false;

    if (!claim.link_id && sighting->seeded)
        fail_state(&look, sighting->moment, "the cursor is gone");
    if (claim.link_id)
        world_trace(world, "  cursor: %s%s, commit %s, %zu unproven", claim.link_id,
                    claim.is_unfinished ? " in part" : "", position_format(claim.commit).text,
                    claim.unproven.count);
    sighting->warned = claim.warns_of_stale_rows;
    if (sighting->warned && oracle_excuse(world, sighting) == EXCUSE_NONE)
        fail_state(&look, sighting->moment, "a warning has no cause");
    if (!claim.link_id || sighting->warned) {
        observation_free(&look.seen);
        return;
    }
    /* A link keeps its id if it grows by no more than the rest of a transaction. */
    for (const Episode *e = episodes; e < episodes + count; e++) {
        if (!text_equal(e->id, claim.link_id))
            continue;
        named = e;
        was_cut |= e->ends_inside;
        difference = find_difference(&look, e->moment, schema_moment(world, e),
                                     at_rest && !e->schema_ahead && !e->ends_inside &&
                                         !(claim.is_unfinished && sighting->until));
        if (!difference && (!link || !claim.is_unfinished))
            link = e;
    }
    if (!named)
        stop_test("seed %" PRIu64 ": no link has the id %s", world->seed, claim.link_id);
    size_t moment = link ? link->moment : named->moment;
    /* A follower stops short of a link's last commit for --until, and at a full's snapshot. */
    size_t commit = claim.is_unfinished ? find_commit(world, claim.commit) : 0;
    if (claim.is_unfinished &&
        (!link || (commit && commit < source_last_commit(&world->source, moment)))) {
        difference = find_inside(&look, sighting, commit, named, &moment);
        link = difference ? NULL : link ? link : named;
    }
    if (!link)
        fail_state(&look, moment, difference);
    bool reseeding = link->is_full && f->options.reseed == RESEED_ONCE;
    /* A full's snapshot lies inside the link after it, so healing can lead from there to the full.
     */
    bool went_back = link->is_full ? source_last_commit(&world->source, moment) <
                                         source_last_commit(&world->source, sighting->moment)
                                   : link->serial < sighting->link.serial;
    if (sighting->seeded && went_back && !reseeding)
        fail_state(&look, moment, "the cursor went back");

    Order commit_to_end = position_compare(claim.commit, claim.end);
    sighting->seeded = true;
    sighting->link = *link;
    sighting->moment = moment;
    /* The rows alone do not show this, if the transaction that was cut leaves them as they were. */
    sighting->partly = claim.is_unfinished || (was_cut && commit_to_end == ORDER_BEFORE);
    sighting->ahead = link->is_full || commit_to_end == ORDER_AFTER;
    sighting->unproven_count = claim.unproven.count;
    observation_free(&look.seen);
}

void oracle_check_caught_up(Follower *f, Sighting *sighting)
{
    size_t count;
    const Episode *episodes = life_episodes(f->world->life, &count), *last = &episodes[count - 1];

    oracle_check(f, true, sighting);
    /* A follower may wait at the end of a segment until the next has an incremental. */
    if (last->is_full && count > 1 && sighting->link.serial != last->serial)
        last--;
    if (!sighting->seeded || (!sighting->warned && sighting->moment != last->moment)) {
        Look look = look_at(f, sighting);
        fail_state(&look, last->moment, "the target has not caught up");
    }
}

void oracle_check_reached(Follower *f, Sighting *sighting)
{
    oracle_check(f, true, sighting);
    Look look = look_at(f, sighting);
    size_t last = schema_moment(f->world, &sighting->link);
    const char *difference = find_difference(
        &look, sighting->until, last > sighting->until ? last : sighting->until, false);

    if (difference && !sighting->warned)
        fail_state(&look, sighting->until, env_text("at --until, %s", difference));
    observation_free(&look.seen);
}

void oracle_check_promoted(Follower *f, const Sighting *sighting)
{
    const World *world = f->world;
    Look look = look_at(f, sighting);
    size_t count;
    const Episode *before = life_episodes(world->life, &count), *end = before + count;
    Moment now = world->source.history[sighting->moment];

    while (before + 1 < end && before[1].moment <= sighting->moment &&
           !(sighting->partly && before[1].serial == sighting->link.serial))
        before++;
    /* What changed during a rotation is applied as part of the next link's schema change. */
    before -= sighting->partly && before->is_full && before->serial > 0;
    /* A link that is ahead of the source has dropped what the source still had. */
    for (size_t i = 0; i < now.count && !before->schema_ahead; i++) {
        const Fingerprint *ours = &now.tables[i];
        const Fingerprint *earlier = moment_find(world->source.history[before->moment], ours->name);
        const Fingerprint *theirs = moment_find(look.seen.moment, ours->name);

        if (!earlier || !judge_is_followed(&look.evidence, ours->name) ||
            judge_is_unproven(&look.evidence, ours->name) ||
            judge_may_differ(&look.evidence, ours, sighting->moment,
                             schema_moment(world, &sighting->link)))
            continue;
        const char *lacking = "the table";
        if (theirs)
            lacking = rules_find_lacking(ours->def, theirs->def, earlier->def,
                                         judge_is_followed(&look.evidence, now.tables[0].name)
                                             ? RULES_ALL
                                             : RULES_IN_REPLAY);
        if (lacking)
            fail_state(&look, sighting->moment,
                       env_text("after promote, %s lacks: %s", ours->name, lacking));
    }
    observation_free(&look.seen);
}

static Upkeep upkeep_of(const World *world, const Episode *e)
{
    return e->serial < world->upkeep_count ? world->upkeep[e->serial] : (Upkeep){0};
}

/* Whether a link has ended with a commit that came after the full, with no gap between. A follower
 * that meets the next full first waits for that one instead, and so may one that meets a link which
 * smart compaction has rewritten. */
static bool is_passed(const World *world, const Episode *full, const Episode *end)
{
    for (const Episode *e = full + 1; e < end; e++) {
        if (e->after_gap || e->is_full || upkeep_of(world, e).rewritten)
            return false;
        if (e->has_news && !e->ends_inside &&
            source_last_commit(&world->source, e->moment) > full->moment)
            return true;
    }
    return false;
}

const Episode *oracle_newest_full(const World *world)
{
    Synth *writer = world->source.writer;
    size_t count;
    const Episode *episodes = life_episodes(world->life, &count);

    for (size_t i = synth_link_count(writer); i-- > 0;) {
        SynthLink link = synth_link_at(writer, i);

        for (const Episode *e = episodes; link.is_full && e < episodes + count; e++)
            if (e->serial == link.serial && is_passed(world, e, episodes + count))
                return e;
    }
    return NULL;
}

bool oracle_may_block(const World *world, size_t moment)
{
    size_t count;
    const Episode *episodes = life_episodes(world->life, &count);

    for (size_t i = 0; i < count; i++)
        if (episodes[i].after_migration > moment)
            return true;
    return false;
}

/* Whether the target has yet to take some of a link, as it was at that episode. */
static bool is_behind(const Sighting *sighting, const Episode *e)
{
    return sighting->link.serial < e->serial ||
           (sighting->link.serial == e->serial && sighting->moment < e->moment);
}

bool oracle_must_wait(const World *world)
{
    size_t count;
    const Episode *last = life_episodes(world->life, &count);

    last += count - 1;
    last -= last->is_full && count > 1;
    return last->ends_inside && upkeep_of(world, last).merged;
}

static bool is_pruned_ahead(const World *world, const Sighting *sighting, const Episode *e)
{
    bool is_inside =
        sighting->link.serial == e->serial && (sighting->partly || sighting->link.ends_inside);

    /* With only a full left, no incremental says yet that the chain goes on from the cursor. */
    if (upkeep_of(world, e).left_alone && is_behind(sighting, e))
        return true;
    /* Vitess positions do not show whether a pruned link held one transaction or none. */
    if (world->source.engine == SYNTH_VITESS && sighting->link.serial < world->first_kept)
        return true;
    /* Nor do PostgreSQL's, for a transaction that commits at a full's own position. */
    if (world->source.engine <= SYNTH_POSTGRES_138 && sighting->link.is_full &&
        sighting->link.serial < world->first_kept)
        return true;
    return e->serial < world->first_kept && e->has_news && (is_behind(sighting, e) || is_inside);
}

/* Whether e opens with a transaction that the target may have got from a full. */
static bool repeats_part_of_a_full(const World *world, const Episode *at, const Episode *e)
{
    size_t count;
    const Episode *first = life_episodes(world->life, &count), *before = e;

    while (before > first && before->serial == e->serial)
        before--;
    for (const Episode *full = first; e->repeats && full < before; full++)
        if (full->is_full && full->moment == before->moment && full->serial <= at->serial)
            return true;
    return false;
}

static bool marks_no_transactions(const World *world)
{
    SynthEngine engine = world->source.engine;

    return engine == SYNTH_POSTGRES_TRIGGER || engine == SYNTH_SQLITE_TRIGGER ||
           engine == SYNTH_VITESS;
}

/* is_last says that the link grew no further than e. */
static bool is_tangled(const World *world, const Sighting *sighting, const Episode *e, bool is_last)
{
    const Episode *at = &sighting->link;
    Upkeep upkeep = upkeep_of(world, e);

    /* In a full's overlap, an empty transaction may be one that smart compaction emptied. */
    if (upkeep.merged &&
        ((at->is_full && at->serial + 1 == e->serial) ||
         (at->serial < e->serial && sighting->ahead && marks_no_transactions(world))))
        return true;
    if (!upkeep.rewritten || at->serial > e->serial)
        return false;
    return (is_last && e->ends_inside) || repeats_part_of_a_full(world, at, e) ||
           (at->serial == e->serial && (sighting->partly || is_behind(sighting, e)));
}

Excuse oracle_excuse(const World *world, const Sighting *sighting)
{
    size_t count;
    const Episode *episodes = life_episodes(world->life, &count), *end = episodes + count;
    Excuse excuse = EXCUSE_NONE;

    for (const Episode *e = episodes; sighting->seeded && e < end; e++) {
        if ((e->after_gap && is_behind(sighting, e)) || is_pruned_ahead(world, sighting, e))
            excuse = EXCUSE_GAP;
        if (is_tangled(world, sighting, e, e + 1 == end || e[1].serial != e->serial))
            return EXCUSE_COMPACTION;
    }
    return excuse;
}
