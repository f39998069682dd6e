#include "store/listing.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/text.h"
#include "store/driver.h"
#include "store/escape.h"
#include "store/retry.h"

enum { MOST_PAGES = 50000 };

typedef struct {
    char *key;
    uint64_t size_bytes;
} Entry;

typedef struct {
    char *prefix; /* from the store's root */
    size_t folder_size;
    bool one_level;
    Entry *entries;
    size_t count;
    Map tokens_seen;
} Listing;

void page_add(Page *page, const char *root, const char *key, uint64_t size_bytes)
{
    if (text_starts_with(key, root))
        key_list_add_sized(&page->keys, mem_strdup(key + strlen(root)), size_bytes);
}

static void page_clear(Page *page)
{
    key_list_free(&page->keys);
    buffer_free(&page->next_token);
    page->truncated = false;
}

static bool read_page(Store *store, Page *page, Error *err)
{
    for (Retry retry = retry_start(store, NULL); retry_next(&retry, err);) {
        page_clear(page);
        if (store->ops->list(store, page, err))
            return true;
    }
    return false;
}

static void take_keys(Listing *listing, const KeyList *keys)
{
    for (size_t i = 0; i < keys->count; i++) {
        char *key = keys->keys[i];

        escape_undo(key);
        if (!text_starts_with(key, listing->prefix))
            continue;
        char *slash = listing->one_level ? strchr(key + strlen(listing->prefix), '/') : NULL;
        if (slash)
            slash[1] = '\0';
        /* Consoles make an empty object for each folder. */
        if (slash || (*key && !text_ends_with(key, "/")))
            ARRAY_PUSH(
                listing->entries, listing->count,
                (Entry){mem_strdup(key + listing->folder_size), slash ? 0 : keys->sizes_bytes[i]});
    }
}

static bool check_next_token(Listing *listing, Slice token, Error *err)
{
    static const char hint[] = "check the endpoint, and any proxy before it";

    if (!token.size)
        return FAIL(err, ERROR_TRANSIENT, hint,
                    "a page is truncated, and has no token for the next");
    if (map_get(&listing->tokens_seen, token))
        return FAIL(err, ERROR_TRANSIENT, hint, "the pages repeat a token, and would never end");
    if (listing->count > STORE_MOST_KEYS || listing->tokens_seen.count == MOST_PAGES)
        return FAIL(err, ERROR_FAILED, "give the prefix of one chain",
                    "more than %d keys or %d pages", STORE_MOST_KEYS, MOST_PAGES);
    map_put(&listing->tokens_seen, token, listing);
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->key, ((const Entry *)b)->key);
}

static void move_sorted(Listing *listing, KeyList *out)
{
    if (listing->count)
        qsort(listing->entries, listing->count, sizeof *listing->entries, compare_entries);
    for (size_t i = 0; i < listing->count; i++) {
        const Entry *entry = &listing->entries[i];

        if (out->count && text_equal(entry->key, out->keys[out->count - 1]))
            free(entry->key);
        else
            key_list_add_sized(out, entry->key, entry->size_bytes);
    }
    free(listing->entries);
}

bool listing_read(Store *store, const char *folder, const char *prefix, bool one_level,
                  KeyList *out, Error *err)
{
    Listing listing = {.prefix = mem_printf("%s%s", folder, prefix),
                       .folder_size = strlen(folder),
                       .one_level = one_level};
    /* The store is asked only for as much of the prefix as it cannot have escaped. */
    char *asked = mem_strndup(listing.prefix, escape_plain_size(listing.prefix));
    Page page = {.prefix = asked, .one_level = one_level && text_equal(asked, listing.prefix)};
    char *token = NULL;
    bool ok;

    do {
        page.token = token;
        ok = read_page(store, &page, err);
        if (ok)
            take_keys(&listing, &page.keys);
        if (ok && page.truncated)
            ok = check_next_token(&listing, buffer_slice(&page.next_token), err);
        free(token);
        token = buffer_take(&page.next_token);
    } while (ok && page.truncated);
    move_sorted(&listing, out);
    page_clear(&page);
    map_free(&listing.tokens_seen);
    free(listing.prefix);
    free(token);
    free(asked);
    return ok;
}
