#include "tests/support/oracle.h"

#include <inttypes.h>

#include "base/text.h"
#include "tests/support/unit.h"

_Noreturn static void fail_state(Follower *f, const Episode *link, const char *problem)
{
    Observation seen = follower_observe(f, OBSERVE_ROWS);
    Buffer text = {0};

    buffer_puts(&text, "\n  source: ");
    moment_describe(f->world->source.history[link->moment], &text);
    buffer_puts(&text, "\n  target: ");
    moment_describe(seen.moment, &text);
    world_trace(f->world, "%s", buffer_text(&seen.rows));
    stop_test("seed %" PRIu64 ": %s, link %zu %s%s", f->world->seed, problem, link->serial,
              link->id, text.data);
}

static bool is_right(const World *world, const Observation *seen, const Episode *link, bool at_rest)
{
    Likeness likeness = moment_compare(world->source.history[link->moment], seen->moment);
    bool schemas_may_differ = !at_rest || link->schema_ahead || link->ends_inside;

    return likeness == LIKE_WHOLLY || (likeness == LIKE_IN_CORE && schemas_may_differ);
}

static bool warns_of_stale_rows(const Cursor *cursor)
{
    for (size_t i = 0; i < cursor->health.warnings.count; i++)
        if (strstr(cursor->health.warnings.items[i], "smart compaction"))
            return true;
    return false;
}

void oracle_check(Follower *f, bool at_rest, Standing *standing)
{
    Observation seen = follower_observe(f, OBSERVE_PRINTS);
    size_t count;
    const Episode *episodes = life_episodes(f->world->life, &count), *named = NULL, *link = NULL;
    bool was_cut = false;

    if (seen.cursor.generation == 0) {
        if (standing->seeded)
            fail_state(f, &standing->link, "the cursor is gone");
        observation_free(&seen);
        return;
    }
    world_trace(f->world, "  cursor: %s%s, commit %s", seen.cursor.place.link_id,
                seen.cursor.place.link_unfinished ? " in part" : "",
                position_format(seen.cursor.place.commit).text);
    standing->warned = warns_of_stale_rows(&seen.cursor);
    if (standing->warned) {
        if (!oracle_excuse(f->world, standing))
            fail_state(f, &standing->link, "a warning has no cause");
        observation_free(&seen);
        return;
    }
    /* A link keeps its id if it grows by no more than the rest of a transaction. */
    for (const Episode *e = episodes; e < episodes + count; e++) {
        if (!text_equal(e->id, seen.cursor.place.link_id))
            continue;
        named = e;
        was_cut |= e->ends_inside;
        if (is_right(f->world, &seen, e, at_rest) && (!link || !seen.cursor.place.link_unfinished))
            link = e;
    }
    if (!named)
        stop_test("seed %" PRIu64 ": no link has the id %s", f->world->seed,
                  seen.cursor.place.link_id);
    if (!link)
        fail_state(f, named, "the rows are not the source's");
    if (at_rest && !link->schema_ahead && !link->ends_inside && seen.missing_keys > 0)
        fail_state(f, link, "a unique key is missing");
    bool reseeding = link->is_full && f->options.reseed == RESEED_ONCE;
    if (standing->seeded && link->serial < standing->link.serial && !reseeding)
        fail_state(f, link, "the cursor went back");
    /* The rows alone do not show this, if the transaction that was cut leaves them as they were. */
    bool owed = was_cut &&
                position_compare(seen.cursor.place.commit, seen.cursor.place.end) == ORDER_BEFORE;
    bool past_end =
        position_compare(seen.cursor.place.end, seen.cursor.place.commit) == ORDER_BEFORE;
    *standing = (Standing){.seeded = true,
                           .link = *link,
                           .partly = seen.cursor.place.link_unfinished || owed,
                           .ahead = link->is_full || past_end};
    observation_free(&seen);
}

void oracle_check_caught_up(Follower *f, Standing *standing)
{
    size_t count;
    const Episode *episodes = life_episodes(f->world->life, &count), *last = &episodes[count - 1];

    oracle_check(f, true, standing);
    /* A follower waits at the end of a segment until the next has an incremental. */
    if (last->is_full && count > 1 && standing->link.serial != last->serial)
        last--;
    if (!standing->seeded || (!standing->warned && standing->link.moment != last->moment))
        fail_state(f, last, "the target has not caught up");
}

/* Whether the target has yet to take some of a link, as it was at that episode. */
static bool is_behind(const Standing *standing, const Episode *e)
{
    return standing->link.serial < e->serial ||
           (standing->link.serial == e->serial && standing->link.moment < e->moment);
}

static Fate fate_of(const World *world, const Episode *e)
{
    return e->serial < world->fate_count ? world->fates[e->serial] : (Fate){0};
}

bool oracle_must_wait(const World *world)
{
    size_t count;
    const Episode *last = life_episodes(world->life, &count);

    last += count - 1;
    last -= last->is_full && count > 1;
    return last->ends_inside && fate_of(world, last).merged;
}

static bool is_pruned_ahead(const World *world, const Standing *standing, const Episode *e)
{
    bool is_inside =
        standing->link.serial == e->serial && (standing->partly || standing->link.ends_inside);

    /* With only a full left, no incremental says yet that the chain goes on from the cursor. */
    if (fate_of(world, e).left_alone && is_behind(standing, e))
        return true;
    /* Vitess positions do not show whether a pruned link held one transaction or none. */
    if (world->source.engine == SYNTH_VITESS && standing->link.serial < world->first_kept)
        return true;
    /* Nor do PostgreSQL's, for a transaction that commits at a full's own position. */
    if (world->source.engine <= SYNTH_POSTGRES_138 && standing->link.is_full &&
        standing->link.serial < world->first_kept)
        return true;
    return e->serial < world->first_kept && e->has_news && (is_behind(standing, e) || is_inside);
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
static bool is_tangled(const World *world, const Standing *standing, const Episode *e, bool is_last)
{
    const Episode *at = &standing->link;
    Fate fate = fate_of(world, e);

    /* In a full's overlap, an empty transaction may be one that smart compaction emptied. */
    if (fate.merged &&
        ((at->is_full && at->serial + 1 == e->serial) ||
         (at->serial < e->serial && standing->ahead && marks_no_transactions(world))))
        return true;
    if (!fate.rewritten || at->serial > e->serial)
        return false;
    return (is_last && e->ends_inside) || repeats_part_of_a_full(world, at, e) ||
           (at->serial == e->serial && (standing->partly || is_behind(standing, e)));
}

const char *oracle_excuse(const World *world, const Standing *standing)
{
    size_t count;
    const Episode *episodes = life_episodes(world->life, &count), *end = episodes + count;

    for (const Episode *e = episodes; standing->seeded && e < end; e++) {
        if (e->after_gap && is_behind(standing, e))
            return "lost by the writer";
        if (is_pruned_ahead(world, standing, e))
            return "pruned";
        if (is_tangled(world, standing, e, e + 1 == end || e[1].serial != e->serial))
            return "merged beyond telling";
    }
    return NULL;
}
