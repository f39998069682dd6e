#include "replay/proof/rebuild.h"

#include "replay/apply/advance.h"
#include "replay/apply/cascade_rules.h"
#include "replay/budget.h"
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
    Anchor anchor = cursor_anchor_at_start(cursor);
    const Chain *chain = chain_cache_load(parts->cache, &anchor, err);
    Target *target = parts->target;
    Location location;

    if (!chain || !locate_cursor(chain, cursor, &location, err))
        return false;

    Standby copy = {.target = target,
                    .clock = parts->clock,
                    .observer = observer ? *observer : (ReplayObserver){0},
                    .chain = chain};
    ApplyOptions options = {
        .source = {parts->store, parts->keyring, chain, budget_fetch_bytes(memory_bytes)},
        .limit = locate_limit(chain, cursor),
        .batch_bytes = budget_batch_bytes(memory_bytes),
        .memory_bytes = memory_bytes,
        .inferences = INFER_QUIETLY,
        .skips_undescribed = true};
    CursorPolicy policy = cursor->policy;
    Position wanted = cursor->place.commit;
    Advance advance;
    size_t full = 0;

    /* A table's rows depend on those of every table that cascades into it. */
    policy.filter.within = has_cascades(chain) ? NULL : filter;
    bool ok = limit_choose_full(&options.limit, chain, &full, err) &&
              target->ops->connect(target, err) && target->ops->lock(target, err) &&
              seed_target(&copy, &options, full, policy, SEED_EMPTY, err) &&
              advance_to_limit(&copy, &options, &advance, err);
    if (ok && !position_is_empty(wanted) && !advance.limit_met &&
        position_compare(copy.cursor.place.commit, wanted) != ORDER_SAME)
        ok = FAIL(err, ERROR_GAP, "let the follower catch up, then try again",
                  "the chain leads to %s, and not to %s, where the target stands",
                  position_format(copy.cursor.place.commit).text, position_format(wanted).text);
    arena_free(&copy.arena);
    return ok;
}
