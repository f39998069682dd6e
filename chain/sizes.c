#include "chain/sizes.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/map.h"
#include "base/mem.h"
#include "store/fetcher.h"

enum { KEYS_A_PAGE = 1000 };

typedef struct {
    const char *key;
    size_t segment;
    int64_t *size_bytes; /* -1 until it is found */
} Wanted;

/* The deepest folder that holds all these chunks. The caller frees it. */
static char *common_folder(const Wanted *chunks, size_t count)
{
    const char *first = chunks[0].key;
    size_t size = strlen(first);

    for (size_t i = 1; i < count; i++)
        while (strncmp(chunks[i].key, first, size) != 0)
            size--;
    while (size > 0 && first[size - 1] != '/')
        size--;
    return mem_strndup(first, size);
}

static bool list_folder(Store *store, const Wanted *chunks, size_t count, Error *err)
{
    char *folder = common_folder(chunks, count);
    Map by_key = {0};
    KeyList listed;
    bool ok = store_list(store, folder, &listed, err);

    for (size_t i = 0; i < count; i++)
        map_put(&by_key, slice_of(chunks[i].key), chunks[i].size_bytes);
    for (size_t i = 0; i < listed.count; i++) {
        int64_t *size_bytes = map_get(&by_key, slice_of(listed.keys[i]));

        /* A listing that does not say gives 0. */
        if (size_bytes && listed.sizes_bytes[i])
            *size_bytes = (int64_t)listed.sizes_bytes[i];
    }
    key_list_free(&listed);
    map_free(&by_key);
    free(folder);
    return ok;
}

/* One listing a segment, where that takes fewer requests than asking for each chunk. A web server
 * cannot list, and a role may not be allowed to, so a failure only ends the listing. */
static void list_segments(Store *store, const Chain *chain, const Wanted *chunks, size_t count)
{
    Error err;

    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t pages = 1 + chain->segments[chunks[first].segment].link_count / KEYS_A_PAGE;

        while (end < count && chunks[end].segment == chunks[first].segment)
            end++;
        if (end - first > pages && !list_folder(store, chunks + first, end - first, &err)) {
            log_debug("%s; asking for each chunk's size instead", err.message);
            return;
        }
    }
}

/* One HEAD request for each chunk that no listing has shown. */
static bool ask_for_the_rest(Store *store, const Wanted *chunks, size_t count, Error *err)
{
    Request *requests = NULL;
    size_t asked = 0, answered = 0;
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        if (*chunks[i].size_bytes < 0)
            ARRAY_PUSH(requests, asked,
                       (Request){.key = chunks[i].key, .limit_bytes = SIZE_MAX, .size_only = true});

    Fetcher *fetcher = fetcher_new(store, requests, asked, MIB);
    for (size_t i = 0; ok && i < count; i++) {
        Object object = {0};

        if (*chunks[i].size_bytes >= 0)
            continue;
        ok = fetcher_next(fetcher, &object, err);
        if (ok && object.status != OBJECT_MISSING)
            *chunks[i].size_bytes = (int64_t)object.size_bytes;
        buffer_free(&object.body);
        log_progress("measuring chunk %zu of %zu", ++answered, asked);
    }
    log_progress_end();
    fetcher_free(fetcher);
    free(requests);
    return ok;
}

static void add_up(const Link *link, LinkSize *size)
{
    size->total_bytes = link->manifest_bytes;
    for (size_t i = 0; i < link->chunk_count; i++) {
        if (size->chunk_bytes[i] < 0)
            size->missing_chunks++;
        else
            size->total_bytes += (uint64_t)size->chunk_bytes[i];
    }
}

const LinkSize *sizes_measure(Store *store, const Chain *chain, size_t first, size_t count,
                              Arena *arena, Error *err)
{
    LinkSize *sizes = arena_alloc(arena, count, sizeof *sizes);
    Wanted *chunks = NULL;
    size_t chunk_count = 0;

    for (size_t i = 0; i < count; i++) {
        const Link *link = chain->links[first + i];

        sizes[i].chunk_bytes = arena_alloc(arena, link->chunk_count + 1, sizeof(int64_t));
        for (size_t j = 0; j < link->chunk_count; j++) {
            sizes[i].chunk_bytes[j] = -1;
            ARRAY_PUSH(chunks, chunk_count,
                       (Wanted){.key = link->chunks[j].key,
                                .segment = link->segment,
                                .size_bytes = &sizes[i].chunk_bytes[j]});
        }
    }
    list_segments(store, chain, chunks, chunk_count);
    bool ok = ask_for_the_rest(store, chunks, chunk_count, err);
    for (size_t i = 0; i < count; i++)
        add_up(chain->links[first + i], &sizes[i]);
    free(chunks);
    return ok ? sizes : NULL;
}
