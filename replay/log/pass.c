#include "replay/log/pass.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"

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
    pass->is_open = true;
    return true;
}

bool pass_read(Pass *pass, const Record **out, Error *err)
{
    Place *next = &pass->next;

    if (!stop_check(err))
        return false;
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
