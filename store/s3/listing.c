#include "store/s3/listing.h"

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "store/aws/xml.h"
#include "store/driver.h"

enum { MOST_PAGES = 50000 };

static const char hint[] = "check that the endpoint is an S3 server, and any proxy before it";

void listing_add(Listing *listing, const char *key, uint64_t size_bytes)
{
    /* Consoles make an empty object for each folder. */
    if (text_starts_with(key, listing->root) && !text_ends_with(key, "/"))
        key_list_add_sized(listing->keys, mem_strdup(key + strlen(listing->root)), size_bytes);
}

typedef struct {
    Listing *listing;
    Buffer key; /* of the entry being read, as is the size */
    uint64_t size_bytes;
    bool whole;
} Page;

static void end_entry(Page *page)
{
    if (page->key.size)
        listing_add(page->listing, page->key.data, page->size_bytes);
    buffer_truncate(&page->key, 0);
    page->size_bytes = 0;
}

static void visit(void *context, const char *path, const char *text)
{
    Page *page = context;

    if (text_equal(path, "ListBucketResult/Contents/Key"))
        buffer_puts(&page->key, text);
    else if (text_equal(path, "ListBucketResult/Contents/Size"))
        scan_number(slice_of(text), 10, &page->size_bytes);
    else if (text_equal(path, "ListBucketResult/Contents"))
        end_entry(page);
    else if (text_equal(path, "ListBucketResult/IsTruncated"))
        page->listing->truncated = !text_equal(text, "false");
    else if (text_equal(path, "ListBucketResult/NextContinuationToken"))
        buffer_puts(&page->listing->token, text);
    else if (text_equal(path, "ListBucketResult"))
        page->whole = true;
}

bool listing_read_page(Listing *listing, Slice xml, Error *err)
{
    Page page = {.listing = listing};

    listing->truncated = false;
    buffer_truncate(&listing->token, 0);
    bool ok = xml_visit(xml, visit, &page) && page.whole;
    buffer_free(&page.key);
    return ok || FAIL(err, ERROR_TRANSIENT, hint, "the answer is not an S3 listing");
}

bool listing_check(Listing *listing, Error *err)
{
    Slice token = buffer_slice(&listing->token);

    if (!listing->truncated)
        return true;
    if (!token.size)
        return FAIL(err, ERROR_TRANSIENT, hint,
                    "a page is truncated, and has no token for the next");
    if (map_get(&listing->tokens_seen, token))
        return FAIL(err, ERROR_TRANSIENT, hint, "the pages repeat a token, and would never end");
    if (listing->keys->count > STORE_MOST_KEYS || listing->tokens_seen.count == MOST_PAGES)
        return FAIL(err, ERROR_FAILED, "give the prefix of one chain",
                    "more than %d keys or %d pages", STORE_MOST_KEYS, MOST_PAGES);
    map_put(&listing->tokens_seen, token, listing);
    return true;
}

void listing_free(Listing *listing)
{
    buffer_free(&listing->token);
    map_free(&listing->tokens_seen);
}
