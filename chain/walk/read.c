/* Fetches a walk's manifests and their signatures, and turns them into links. */
#include <stdlib.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/walk/opener.h"
#include "chain/walk/walk.h"
#include "store/fetcher.h"

#define READ_AHEAD_BYTES (8 * MIB)

/* So few links are read too quickly to be worth a line of progress. */
enum { QUIET_LINKS = 500 };

/* The tail, or the one before it, if that is the link at index and its body is at hand. */
static const Tail *at_hand(const Walk *walk, const Token *token, size_t index)
{
    if (index == walk->catalog->link_count - 1)
        return &token->tail;
    return walk->old_tail.body.data && index == walk->old_tail_index ? &walk->old_tail : NULL;
}

static Object borrow(const Tail *tail)
{
    return (Object){.status = tail->edition.found ? OBJECT_FOUND : OBJECT_MISSING,
                    .body = tail->body,
                    .stored_ms = tail->stored_ms};
}

/* manifest is zeroed, or else has been opened from object already. */
static bool open_finished(const Object *object, Manifest *manifest, Error *err)
{
    if (!manifest->json && !manifest_open(buffer_slice(&object->body), manifest, err))
        return false;
    return !manifest->unfinished ||
           FAIL(err, ERROR_UNSETTLED, HINT_UNFINISHED, "it is still in_progress");
}

static bool check_signature(Walk *walk, size_t index, const Manifest *manifest,
                            const Object *signature, Error *err)
{
    return signature_check_manifest(&walk->signing, manifest, walk->catalog->retired_links + index,
                                    signature, err) ||
           walk_flaw(walk, FLAW_SIGNATURE, index, err);
}

/* A proxy may pass half a body off as whole. One more read is cheaper than a failed walk, so it
 * replaces object if that is not JSON. */
static bool open_or_read_again(Walk *walk, size_t index, Object *object, Manifest *manifest,
                               Error *err)
{
    Request request = {.key = walk->catalog->keys[index], .limit_bytes = DOCUMENT_LIMIT_BYTES};
    Error first;

    if (open_finished(object, manifest, &first))
        return true;
    if (manifest->json || first.kind != ERROR_UNSETTLED) {
        *err = first;
        return false;
    }
    buffer_free(&object->body);
    return store_get(walk->store, &request, object, err) && open_finished(object, manifest, err);
}

/* signature is NULL if there is none to check. Unless as_it_is, object may be read again. manifest
 * is as for open_finished, and is left for the caller to close. */
static bool take_link(Walk *walk, size_t index, Object *object, Manifest *manifest, bool as_it_is,
                      const Object *signature, Error *err)
{
    const Catalog *catalog = walk->catalog;
    size_t segment = catalog_segment_of(catalog, index);
    Summary *summary = NULL;

    if (object->status != OBJECT_FOUND) {
        error_set(err, ERROR_UNSETTLED, "if no compaction or prune is under way, " HINT_RESTORE,
                  "the manifest is listed but missing");
        return walk_flaw(walk, FLAW_MISSING, index, err);
    }
    if (as_it_is ? open_finished(object, manifest, err)
                 : open_or_read_again(walk, index, object, manifest, err)) {
        if (signature && !check_signature(walk, index, manifest, signature, err))
            return false;
        summary = summary_new(manifest, catalog->keys[index], &catalog->segments[segment],
                              &walk->pools, err);
    }
    if (!summary)
        return walk_flaw(walk, FLAW_DECODE, index, err);
    summary->link.segment = segment;
    summary->link.stored_ms = object->stored_ms;
    walk->links[index] = &summary->link;
    return true;
}

static bool read_link(Walk *walk, const Token *token, size_t index, Opener *opener, Error *err)
{
    const Tail *tail = at_hand(walk, token, index);
    Object object = tail ? borrow(tail) : (Object){0}, signature = {0};
    Manifest manifest = {0}, none;
    bool fetched = tail || opener_next(opener, &object, &manifest, err);
    bool ok = fetched || walk_flaw(walk, FLAW_DECODE, index, err);
    bool has_signature = ok && walk->signing.is_signed;

    if (has_signature && !opener_next(opener, &signature, &none, err)) {
        has_signature = false;
        ok = walk_flaw(walk, FLAW_SIGNATURE, index, err);
    }
    if (ok && fetched)
        ok = take_link(walk, index, &object, &manifest, tail != NULL,
                       has_signature ? &signature : NULL, err);
    manifest_close(&manifest);
    if (!tail)
        buffer_free(&object.body);
    buffer_free(&signature.body);
    return ok;
}

/* In the order that read_link takes the answers. */
static Request *plan_requests(const Walk *walk, const Token *token, size_t first, Arena *arena,
                              size_t *count)
{
    Request *requests = NULL;

    for (size_t i = first; i < walk->link_count; i++) {
        const char *key = walk->catalog->keys[i];
        if (walk->links[i])
            continue;
        if (!at_hand(walk, token, i))
            ARRAY_PUSH(requests, *count,
                       (Request){.key = key, .limit_bytes = DOCUMENT_LIMIT_BYTES});
        if (walk->signing.is_signed)
            ARRAY_PUSH(requests, *count, signature_request(key, arena));
    }
    return requests;
}

/* An outage has stopped the walk before links[from], but the fetcher has read further. Those of its
 * answers that pass their checks become links, so that the next walk need not ask for them. */
static void keep_read_ahead(Walk *walk, size_t from, Fetcher *fetcher)
{
    size_t left = fetcher_halt(fetcher), answers_a_link = walk->signing.is_signed ? 2 : 1;
    Object answers[2];
    Error ignored;

    /* The link that failed may have left its signature behind. Only whole links count from here. */
    for (; left > 0 && text_ends_with(fetcher_next_key(fetcher), ".sig"); left--) {
        fetcher_next(fetcher, &answers[0], &ignored);
        buffer_free(&answers[0].body);
    }
    for (size_t i = from; i < walk->link_count && left >= answers_a_link; i++) {
        Manifest manifest = {0};
        bool whole = true;

        if (walk->links[i])
            continue;
        /* A tail is at hand, and has no answer of its own. */
        if (!text_equal(fetcher_next_key(fetcher), walk->catalog->keys[i]))
            return;
        for (size_t k = 0; k < answers_a_link; k++, left--)
            whole &= fetcher_next(fetcher, &answers[k], &ignored);
        if (whole)
            take_link(walk, i, &answers[0], &manifest, true,
                      answers_a_link == 2 ? &answers[1] : NULL, &ignored);
        manifest_close(&manifest);
        for (size_t k = 0; k < answers_a_link; k++)
            buffer_free(&answers[k].body);
    }
}

bool walk_read_links(Walk *walk, const Token *token, size_t first, Error *err)
{
    Arena keys = {0};
    size_t count = 0;
    bool ok = true;

    if (first > walk->first_read)
        first = walk->first_read;
    Request *requests = plan_requests(walk, token, first, &keys, &count);
    Fetcher *fetcher = count ? fetcher_new(walk->store, requests, count, READ_AHEAD_BYTES) : NULL;
    Opener *opener = opener_new(fetcher, count);
    for (size_t i = first; ok && i < walk->link_count; i++) {
        if (walk->links[i])
            continue;
        if (count > QUIET_LINKS)
            log_progress("reading link %zu of %zu", i + 1, walk->link_count);
        ok = stop_check(err) && read_link(walk, token, i, opener, err);
        if (!ok && err->kind == ERROR_TRANSIENT && fetcher && !walk->report)
            keep_read_ahead(walk, i + 1, fetcher);
    }
    if (count > QUIET_LINKS)
        log_progress_end();
    walk->first_read = first;
    opener_free(opener);
    fetcher_free(fetcher);
    free(requests);
    arena_free(&keys);
    return ok;
}

/* Leaves walk->root NULL if key is missing. */
static bool read_root_at(Walk *walk, const Token *token, const char *key, Error *err)
{
    const Catalog *catalog = walk->catalog;
    bool is_listed = text_equal(key, catalog->keys[0]);
    const Tail *tail = is_listed ? at_hand(walk, token, 0) : NULL;
    Object object = tail ? borrow(tail) : (Object){0};
    Request request = {.key = key, .limit_bytes = DOCUMENT_LIMIT_BYTES};
    Manifest manifest = {0};

    if (is_listed && walk->links[0]) {
        walk->root = summary_hold(walk_summary(walk, 0));
        return true;
    }
    if (!tail && !store_get(walk->store, &request, &object, err))
        return false;
    if (object.status != OBJECT_FOUND)
        return true;
    if (open_finished(&object, &manifest, err))
        walk->root = summary_new(&manifest, key, &catalog->segments[0], &walk->pools, err);
    manifest_close(&manifest);
    if (!tail)
        buffer_free(&object.body);
    return walk->root || WRAP(err, "%s", key);
}

/* The root manifest outlives its segment so as to hold the key. Should someone have tidied it
 * away, the first listed full may have the same key. */
static bool find_root(Walk *walk, const Token *token, Error *err)
{
    const char *first = walk->catalog->keys[0];

    if (!read_root_at(walk, token, ROOT_MANIFEST_KEY, err))
        return false;
    if (!walk->root && !text_equal(first, ROOT_MANIFEST_KEY) &&
        !read_root_at(walk, token, first, err))
        return false;
    return walk->root || FAIL(err, ERROR_UNSETTLED, HINT_RESTORE, "%s is missing", first);
}

bool walk_read_root(Walk *walk, const Token *token, Error *err)
{
    return walk->root || find_root(walk, token, err) ||
           walk_flaw(walk, FLAW_DECODE, CATALOG_NO_LINK, err);
}
