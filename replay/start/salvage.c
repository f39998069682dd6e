#include "replay/start/salvage.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "chain/survey.h"

typedef struct {
    size_t *indexes;
    size_t count;
} Flaws;

static void note_flaw(void *context, const Flaw *flaw)
{
    Flaws *flaws = context;

    ARRAY_PUSH(flaws->indexes, flaws->count, flaw->index);
}

/* A flaw of the chain as a whole taints every link. */
static bool is_sound(const Chain *chain, const Flaws *flaws, size_t index)
{
    for (size_t i = 0; i < flaws->count; i++)
        if (flaws->indexes[i] == index || flaws->indexes[i] >= chain->link_count)
            return false;
    return chain->links[index] != NULL;
}

static bool holds(const Chain *run, const Until *until, Arena *arena)
{
    Position first = run->links[run->first_read]->end, last = run->links[run->link_count - 1]->end;
    Position wanted;
    Error absent;
    size_t index;

    if (until->kind == UNTIL_LINK)
        return chain_find(run, until->text, &index, &absent);
    if (!position_parse(until->text, last, arena, &wanted))
        return false;
    return position_at_or_before(first, wanted) && position_at_or_before(wanted, last);
}

static const Chain *find_run(const Chain *chain, const Flaws *flaws, const Until *until,
                             Arena *arena)
{
    for (size_t first = 0, end; first < chain->link_count; first = end) {
        end = first + 1;
        if (!is_sound(chain, flaws, first) || !chain->links[first]->is_full)
            continue;
        while (end < chain->link_count && is_sound(chain, flaws, end))
            end++;

        Chain run = *chain;
        run.first_read = first;
        run.link_count = end;
        run.segment_count = chain->links[end - 1]->segment + 1;
        if (!holds(&run, until, arena))
            continue;
        const Link **links = arena_alloc(arena, end, sizeof *links);
        for (size_t i = first; i < end; i++)
            links[i] = chain->links[i];
        run.links = links;
        log_warn("the chain is damaged elsewhere; using its links from %.8s through %.8s",
                 links[first]->id, links[end - 1]->id);
        return arena_copy(arena, &run, 1, sizeof run);
    }
    return NULL;
}

const Chain *salvage_chain(ChainCache *cache, const Until *until, bool must_be_signed, Arena *arena)
{
    const Chain *run = NULL;
    Flaws flaws = {0};
    Error unread;

    if (until->kind != UNTIL_LINK && until->kind != UNTIL_POSITION)
        return NULL;
    const Chain *chain =
        chain_cache_survey(cache, &(Anchor){.kind = FROM_START}, note_flaw, &flaws, &unread);
    if (chain && (chain->is_signed || !must_be_signed))
        run = find_run(chain, &flaws, until, arena);
    free(flaws.indexes);
    return run;
}
