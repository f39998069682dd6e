#include "replay/scan.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"

static bool scan_chunk(Feed *feed, RecordVisitor visit, void *context, Error *err)
{
    const Record *record;

    if (!feed_open_next(feed, err))
        return false;
    while (stop_check(err) && feed_read(feed, &record, err)) {
        if (!record)
            return true;
        if (visit && !visit(context, record, err))
            return false;
    }
    return false;
}

bool scan_links(const Job *job, size_t first, size_t end, RecordVisitor visit, void *context,
                Error *err)
{
    const ChunkRef **chunks = NULL;
    size_t count = 0;
    bool ok = true;

    for (size_t i = first; i < end; i++) {
        const Link *link = job->chain->links[i];
        for (size_t j = 0; !link->is_full && j < link->chunk_count; j++)
            ARRAY_PUSH(chunks, count, &link->chunks[j]);
    }
    Feed *feed =
        feed_new(job->parts.store, job->parts.keyring, chunks, count, job_fetch_bytes(job));
    for (size_t i = 0; ok && i < count; i++)
        ok = scan_chunk(feed, visit, context, err);
    feed_free(feed);
    free((void *)chunks);
    return ok;
}
