#include "replay/apply/prefetch.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"
#include "chain/chunk/feed.h"
#include "replay/rows/spool.h"
#include "store/driver.h"
#include "store/fetcher.h"

typedef struct {
    Store store;
    Store *origin;
    Request *requests;
    size_t count;
    Map held;     /* a key to its request */
    Spool *spool; /* a part for each request */
} Prefetched;

static bool take_body(void *body, Slice record, Error *err)
{
    (void)err;
    buffer_append(body, record.data, record.size);
    return true;
}

static bool get(Store *store, const Request *request, Object *out, Error *err)
{
    Prefetched *p = (Prefetched *)store;
    const Request *held = map_get(&p->held, slice_of(request->key));

    if (!held)
        return store_get(p->origin, &(Request){request->key, .limit_bytes = request->limit_bytes},
                         out, err);
    /* It is put back, since replay may read a link twice. */
    size_t part = (size_t)(held - p->requests);
    bool ok = spool_take(p->spool, part, take_body, &out->body, err) &&
              spool_add(p->spool, part, buffer_slice(&out->body), err);
    out->status = OBJECT_FOUND;
    out->size_bytes = out->body.size;
    return ok;
}

static void close_prefetched(Store *store)
{
    Prefetched *p = (Prefetched *)store;

    spool_free(p->spool);
    map_free(&p->held);
    free(p->requests);
    free(p);
}

Store *prefetch_chunks(const ChainSource *source, const ChunkRef *const *chunks, size_t count,
                       Error *err)
{
    static const StoreOps ops = {.get = get, .close = close_prefetched};
    Prefetched *p = mem_alloc(1, sizeof *p);
    bool ok = true;

    store_init(&p->store, &ops, source->store->name, source->store->clock);
    p->store.parallel = 1;
    p->origin = source->store;
    p->count = count;
    p->requests = mem_alloc(p->count, sizeof *p->requests);
    for (size_t i = 0; i < p->count; i++)
        p->requests[i] = (Request){.key = chunks[i]->key, .limit_bytes = FEED_CHUNK_LIMIT_BYTES};
    p->spool = spool_new(p->count, source->fetch_bytes);

    Fetcher *fetcher = fetcher_new(source->store, p->requests, p->count, source->fetch_bytes);
    for (size_t i = 0; ok && i < p->count; i++) {
        Object object = {0};

        ok = fetcher_next(fetcher, &object, err);
        Digest found = digest_of(buffer_slice(&object.body));
        /* A chunk that is missing or wrong is left for its reader to ask for again, and to name. */
        if (ok && object.status == OBJECT_FOUND && digest_equal(&found, &chunks[i]->sha256)) {
            map_put(&p->held, slice_of(chunks[i]->key), &p->requests[i]);
            ok = spool_add(p->spool, i, buffer_slice(&object.body), err);
        }
        buffer_free(&object.body);
    }
    fetcher_free(fetcher);
    if (ok)
        return &p->store;
    close_prefetched(&p->store);
    return NULL;
}

Store *prefetch_links(const ChainSource *source, size_t first, size_t end, Error *err)
{
    const ChunkRef **chunks = NULL;
    size_t count = 0;

    for (size_t i = first; i < end; i++) {
        const Link *link = source->chain->links[i];

        for (size_t k = 0; !link->is_full && k < link->chunk_count; k++)
            ARRAY_PUSH(chunks, count, &link->chunks[k]);
    }
    Store *store = prefetch_chunks(source, chunks, count, err);
    free((void *)chunks);
    return store;
}
