#include "replay/history_range.h"

#include <stdlib.h>

#include "base/mem.h"

static bool ends_before(const Link *link, Position position)
{
    return position_is_empty(link->end) || position_compare(link->end, position) == ORDER_BEFORE;
}

static bool find_first(const Chain *chain, const Until *since, Arena *arena, Range *out, Error *err)
{
    Stop stop;

    if (since->kind == UNTIL_LINK)
        return chain_find(chain, since->text, &out->first, err);
    if (since->kind == UNTIL_END)
        return true;
    if (!stop_plan(chain, since, 0, 0, arena, &stop, err))
        return false;
    /* The links that had closed by a time hold nothing after it. */
    if (since->kind == UNTIL_TIME) {
        out->first = stop.limit;
        return true;
    }
    out->since = stop.position;
    while (out->first < chain->link_count &&
           (chain->links[out->first]->is_full || ends_before(chain->links[out->first], out->since)))
        out->first++;
    return true;
}

bool range_plan(const Chain *chain, const Until *since, const Until *until, Arena *arena,
                Range *out, Error *err)
{
    *out = (Range){.since = POSITION_NONE};
    if (!find_first(chain, since, arena, out, err) ||
        !stop_plan(chain, until, 0, 0, arena, &out->stop, err))
        return false;

    size_t limit = out->stop.limit;
    while (out->first < limit && chain->links[out->first]->is_full)
        out->first++;
    if (out->first > limit)
        out->first = limit;
    for (out->sure_end = out->first; out->sure_end < limit;) {
        const Link *link = chain->links[out->sure_end++];

        if (!link->is_full && stop_is_met(&out->stop, link->end))
            break;
    }
    return true;
}

void pass_start(Pass *pass, const ReplayParts *parts, const Chain *chain, Place from, size_t end,
                size_t budget_bytes)
{
    size_t count = 0;

    *pass = (Pass){.chain = chain, .end = end, .next = from, .in_link = from.record};
    for (size_t i = from.link; i < end; i++) {
        const Link *link = chain->links[i];

        for (size_t j = 0; !link->is_full && j < link->chunk_count; j++) {
            if (i == from.link && j < from.chunk)
                pass->in_link += link->chunks[j].row_count;
            else
                ARRAY_PUSH(pass->chunks, count, &link->chunks[j]);
        }
    }
    pass->feed = feed_new(parts->store, parts->keyring, pass->chunks, count, budget_bytes);
}

static bool open_chunk(Pass *pass, Error *err)
{
    const Record *record;

    if (!feed_open_next(pass->feed, err))
        return false;
    for (uint64_t i = 0; i < pass->next.record; i++)
        if (!feed_read(pass->feed, &record, err))
            return false;
    return pass->is_open = true;
}

bool pass_read(Pass *pass, const Record **out, Error *err)
{
    Place *next = &pass->next;

    for (*out = NULL; next->link < pass->end; *out = NULL) {
        const Link *link = pass->chain->links[next->link];

        if (link->is_full || next->chunk == link->chunk_count) {
            *next = (Place){.link = next->link + 1};
            pass->in_link = 0;
            continue;
        }
        if ((!pass->is_open && !open_chunk(pass, err)) || !feed_read(pass->feed, out, err))
            return WRAP(err, "link %s", link->id);
        if (!*out) {
            *next = (Place){.link = next->link, .chunk = next->chunk + 1};
            pass->is_open = false;
            continue;
        }
        next->record++;
        if (pass->in_link++ + link_fill_records(link) < link->record_count)
            return true;
    }
    return true;
}

void pass_free(Pass *pass)
{
    feed_free(pass->feed);
    free(pass->chunks);
}
