#include "chain/chunk/feed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/stop.h"
#include "chain/chunk/damage.h"
#include "chain/chunk/lines.h"
#include "chain/chunk/scanner.h"
#include "store/fetcher.h"

/* A chunk is held whole, as stored, since nothing in it may be used before its hash is checked. */
#define STORED_LIMIT_BYTES (512 * MIB)
#define LINES_BETWEEN_STOP_CHECKS 1024
#define UNSETTLED_HINT \
    "if this lasts, restore the file from another copy; `tailrace verify` lists all damage"

struct Feed {
    Store *store;
    Keyring *keyring;
    const ChunkRef *const *chunks;
    size_t count, next;
    Request *requests;
    Fetcher *fetcher;
    Lines *lines;
    Scanner *scanner;

    const ChunkRef *open; /* NULL once it has ended or failed */
    Buffer stored;
    StoredChunk found;
    size_t column_count;
    uint64_t records_read;
};

Feed *feed_new(Store *store, Keyring *keyring, const ChunkRef *const *chunks, size_t count,
               size_t budget_bytes)
{
    Feed *feed = mem_alloc(1, sizeof *feed);

    *feed = (Feed){.store = store, .keyring = keyring, .chunks = chunks, .count = count};
    feed->requests = mem_alloc(count, sizeof *feed->requests);
    for (size_t i = 0; i < count; i++)
        feed->requests[i] = (Request){.key = chunks[i]->key, .limit_bytes = STORED_LIMIT_BYTES};
    feed->fetcher = fetcher_new(store, feed->requests, count, budget_bytes);
    feed->lines = lines_new();
    feed->scanner = scanner_new();
    return feed;
}

void feed_free(Feed *feed)
{
    if (!feed)
        return;
    fetcher_free(feed->fetcher);
    lines_free(feed->lines);
    scanner_free(feed->scanner);
    buffer_free(&feed->stored);
    free(feed->requests);
    free(feed);
}

static void close_chunk(Feed *feed)
{
    feed->open = NULL;
    lines_start(feed->lines, CODEC_NONE, slice_of(""));
    buffer_free(&feed->stored);
}

static bool hash_matches(const Object *object, const ChunkRef *chunk)
{
    Digest found = digest_of(buffer_slice(&object->body));

    return digest_equal(&found, &chunk->sha256);
}

static bool fetch(Feed *feed, size_t index, Error *err)
{
    const ChunkRef *chunk = feed->chunks[index];
    Object object = {0};
    bool ok = fetcher_next(feed->fetcher, &object, err);
    bool altered = false;

    if (ok && object.status == OBJECT_FOUND && !hash_matches(&object, chunk)) {
        buffer_free(&object.body);
        ok = store_get(feed->store, &feed->requests[index], &object, err);
        altered = ok && object.status == OBJECT_FOUND && !hash_matches(&object, chunk);
        if (altered)
            ok = FAIL(err, ERROR_UNSETTLED, UNSETTLED_HINT,
                      "checksum mismatch: the SHA-256 hash of its %zu bytes is not the manifest's",
                      object.body.size);
    }
    feed->found = (StoredChunk){altered ? STORED_ALTERED : STORED_UNREAD, object.body.size};
    if (ok)
        feed->found.state = object.status == OBJECT_FOUND ? STORED_INTACT : STORED_MISSING;
    if (ok && object.status != OBJECT_FOUND)
        ok = FAIL(err, ERROR_UNSETTLED, UNSETTLED_HINT, "missing from the store");
    feed->stored = object.body;
    return ok;
}

static bool read_header(Feed *feed, const ChunkRef *chunk, Error *err)
{
    Slice line;

    lines_start(feed->lines, chunk->codec, buffer_slice(&feed->stored));
    if (!lines_next(feed->lines, &line, err))
        return false;
    if (!line.data)
        return FAIL(err, ERROR_DAMAGED, DAMAGE_HINT, "empty: it has no header");
    return scanner_header(feed->scanner, line, chunk->holds_changes, &feed->column_count, err) ||
           WRAP(err, "line 1");
}

bool feed_open_next(Feed *feed, Error *err)
{
    close_chunk(feed);
    if (feed->next == feed->count)
        return FAIL(err, ERROR_FAILED, NULL, "no chunk is left to read");
    size_t index = feed->next++;
    const ChunkRef *chunk = feed->chunks[index];

    if (!fetch(feed, index, err) ||
        (chunk->seal && !keyring_unseal(feed->keyring, chunk, &feed->stored, err)) ||
        !read_header(feed, chunk, err))
        return WRAP(err, "chunk %s", chunk->key);
    feed->open = chunk;
    feed->records_read = 0;
    return true;
}

static bool read_record(Feed *feed, const Record **out, Error *err)
{
    const ChunkRef *chunk = feed->open;
    Slice line;

    if (!lines_next(feed->lines, &line, err))
        return false;
    if ((line.data != NULL) != (feed->records_read < chunk->row_count))
        return FAIL(err, ERROR_DAMAGED, DAMAGE_HINT,
                    "it holds %s%" PRIu64 " records, but its row_count is %" PRIu64,
                    line.data ? "more than " : "", feed->records_read, chunk->row_count);
    if (!line.data)
        return true;
    const Record *record =
        (chunk->holds_changes ? scanner_change : scanner_row)(feed->scanner, line, err);
    if (!record)
        return false;
    if (!chunk->holds_changes && record->after.count < feed->column_count)
        return FAIL(err, ERROR_DAMAGED, DAMAGE_HINT, "the row has %zu of the header's %zu columns",
                    record->after.count, feed->column_count);
    *out = record;
    return true;
}

bool feed_read(Feed *feed, const Record **out, Error *err)
{
    const ChunkRef *chunk = feed->open;

    *out = NULL;
    if (!chunk)
        return true;
    if (feed->records_read % LINES_BETWEEN_STOP_CHECKS == 0 && !stop_check(err))
        return false;
    bool ok = read_record(feed, out, err) ||
              WRAP(err, "chunk %s: line %" PRIu64, chunk->key, feed->records_read + 2);
    feed->records_read++;
    if (!*out)
        close_chunk(feed);
    return ok;
}

StoredChunk feed_stored(const Feed *feed)
{
    return feed->found;
}
