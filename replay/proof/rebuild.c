/* Builds a second copy of what a target should hold, for replay_rebuild in replay/replay.h. */
#include "replay/apply/advance.h"
#include "replay/apply/cascade_rules.h"
#include "replay/cursor/locate.h"
#include "replay/start/seed.h"

static bool has_cascades(const Chain *chain)
{
    for (size_t i = chain->first_read; i < chain->link_count; i++)
        if ((i == chain->first_read || chain->links[i]->schema != chain->links[i - 1]->schema) &&
            cascade_rules_exist(chain->links[i]->schema))
            return true;
    return false;
}

bool replay_rebuild(const ReplayParts *parts, const Cursor *cursor, const TableFilter *filter,
                    size_t memory_bytes, const ReplayObserver *observer, Error *err)
{
    const ReplayOptions options = {.filter = cursor->filter,
                                   .accept_inferred = true,
                                   .memory_bytes = memory_bytes,
                                   .observer = observer ? *observer : (ReplayObserver){0}};
    const TableFilter every = {0};
    Anchor anchor = cursor_anchor_at_start(cursor);
    Job job = {.parts = *parts,
               .options = &options,
               .only = filter ? filter : &every,
               .chain = chain_cache_load(parts->cache, &anchor, err),
               .cursor.accepted_gaps = cursor->accepted_gaps};
    Target *target = parts->target;
    Location location;

    if (!job.chain || !locate_cursor(job.chain, cursor, &location, err))
        return false;
    /* A table's rows depend on those of every table that cascades into it. */
    if (has_cascades(job.chain))
        job.only = &every;
    job.stop = stop_at_cursor(job.chain, cursor);

    bool ok = target->ops->connect(target, err) && target->ops->lock(target, err) &&
              seed_target(&job, SEED_EMPTY, err) && advance_to_stop(&job, err);
    if (ok && !position_is_empty(cursor->commit) &&
        position_compare(job.cursor.commit, cursor->commit) != ORDER_SAME && !job.met_stop)
        ok = FAIL(err, ERROR_GAP, "let the follower catch up, then try again",
                  "the chain leads to %s, and not to %s, where the target stands",
                  position_format(job.cursor.commit).text, position_format(cursor->commit).text);
    arena_free(&job.arena);
    return ok;
}
