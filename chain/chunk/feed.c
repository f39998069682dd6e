#include "chain/chunk/feed.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/stop.h"
#include "chain/chunk/lines.h"
#include "chain/chunk/scanner.h"
#include "chain/hints.h"
#include "store/fetcher.h"

#define LARGE_LINE_BYTES MIB
#define LINES_BETWEEN_STOP_CHECKS 1024
#define HINT_UNSETTLED \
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
    Slice large_line; /* the last line, if it was large */
};

Request feed_request(const ChunkRef *chunk)
{
    return (Request){.key = chunk->key, .limit_bytes = FEED_CHUNK_LIMIT_BYTES};
}

Feed *feed_new(Store *store, Keyring *keyring, const ChunkRef *const *chunks, size_t count,
               size_t budget_bytes)
{
    Feed *feed = mem_alloc(1, sizeof *feed);

    *feed = (Feed){.store = store, .keyring = keyring, .chunks = chunks, .count = count};
    feed->requests = mem_alloc(count, sizeof *feed->requests);
    for (size_t i = 0; i < count; i++)
        feed->requests[i] = feed_request(chunks[i]);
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
    feed->large_line = (Slice){0};
    lines_start(feed->lines, CODEC_NONE, slice_of(""));
    buffer_free(&feed->stored);
}

static bool is_altered(const Object *object, const ChunkRef *chunk)
{
    Digest found = digest_of(buffer_slice(&object->body));

    return object->status == OBJECT_FOUND && !digest_equal(&found, &chunk->sha256);
}

/* Fails only if the store does. */
static bool take_object(Feed *feed, const ChunkRef *chunk, Object object, Error *err)
{
    bool altered = is_altered(&object, chunk);

    if (altered) {
        Request again = feed_request(chunk);

        /* The fault may have been the transfer's. */
        buffer_free(&object.body);
        if (!store_get(feed->store, &again, &object, err))
            return false;
        altered = is_altered(&object, chunk);
    }
    feed->stored = object.body;
    feed->found.size_bytes = object.body.size;
    if (object.status == OBJECT_FOUND)
        feed->found.state = altered ? STORED_ALTERED : STORED_INTACT;
    else
        feed->found.state = STORED_MISSING;
    return true;
}

static bool check_stored(const Feed *feed, Error *err)
{
    if (feed->found.state == STORED_MISSING)
        return FAIL(err, ERROR_UNSETTLED, HINT_UNSETTLED, "missing from the store");
    if (feed->found.state == STORED_ALTERED)
        return FAIL(err, ERROR_UNSETTLED, HINT_UNSETTLED,
                    "checksum mismatch: the SHA-256 hash of its %zu bytes is not the manifest's",
                    feed->stored.size);
    return true;
}

static bool read_header(Feed *feed, const ChunkRef *chunk, Error *err)
{
    Slice line;

    lines_start(feed->lines, chunk->codec, buffer_slice(&feed->stored));
    if (!lines_next(feed->lines, &line, err))
        return false;
    if (!line.data)
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK, "empty: it has no header");
    return scanner_header(feed->scanner, line, chunk->holds_changes, &feed->column_count, err) ||
           WRAP(err, "line 1");
}

bool feed_open_next(Feed *feed, Error *err)
{
    close_chunk(feed);
    if (feed->next == feed->count)
        return FAIL(err, ERROR_FAILED, NULL, "no chunk is left to read");
    const ChunkRef *chunk = feed->chunks[feed->next++];
    Object object = {0};

    feed->found = (StoredChunk){.state = STORED_UNREAD};
    if (!fetcher_next(feed->fetcher, &object, err))
        return WRAP(err, "chunk %s", chunk->key);
    return feed_open_fetched(feed, chunk, &object, err);
}

bool feed_open_fetched(Feed *feed, const ChunkRef *chunk, Object *fetched, Error *err)
{
    Object object = *fetched;

    *fetched = (Object){0};
    close_chunk(feed);
    feed->found = (StoredChunk){.state = STORED_UNREAD};
    if (!take_object(feed, chunk, object, err) || !check_stored(feed, err) ||
        !keyring_unseal(feed->keyring, chunk, &feed->stored, err) || !read_header(feed, chunk, err))
        return WRAP(err, "chunk %s", chunk->key);
    feed->open = chunk;
    feed->records_read = 0;
    return true;
}

/* A bit for each MiB of line that text has a part of. */
static uint64_t parts_used(Slice line, Slice text)
{
    size_t offset = (uintptr_t)text.data - (uintptr_t)line.data;
    uint64_t used = 0;

    static_assert(LINE_LIMIT_BYTES / MIB <= 64, "each MiB of a line needs a bit");
    for (size_t part = offset / MIB;
         offset < line.size && part * MIB <= MIN(offset + text.size, line.size - 1); part++)
        used |= UINT64_C(1) << part;
    return used;
}

static uint64_t parts_used_by(Slice line, Image image)
{
    uint64_t used = 0;

    for (const Field *field = image.fields; field && field < image.fields + image.count; field++)
        used |= parts_used(line, field->name) | parts_used(line, field->text) |
                (field->kind == VALUE_LIST || field->kind == VALUE_MAP
                     ? parts_used_by(line, field->members)
                     : 0);
    return used;
}

/* A string with escapes has been copied out of its line, so that part of the line is not needed. */
static void discard_copied_text(Slice line, const Record *record)
{
    uint64_t used = parts_used_by(line, record->before) | parts_used_by(line, record->after);

    for (size_t part = 0; part < line.size / MIB; part++)
        if (!(used >> part & 1))
            mem_discard(line.data + part * MIB, MIB);
}

static bool read_record(Feed *feed, const Record **out, Error *err)
{
    const ChunkRef *chunk = feed->open;
    Slice line;

    /* A row of many megabytes is in memory several times over: compressed, as a line, unescaped and
     * as cells. So each form is given back as soon as the next is made. */
    if (feed->large_line.size) {
        mem_discard(feed->large_line.data, feed->large_line.size);
        scanner_forget(feed->scanner);
    }
    feed->large_line = (Slice){0};
    if (!lines_next(feed->lines, &line, err))
        return false;
    if (line.size >= LARGE_LINE_BYTES) {
        feed->large_line = line;
        mem_discard(feed->stored.data, lines_spent_bytes(feed->lines));
    }
    if ((line.data != NULL) != (feed->records_read < chunk->row_count))
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK,
                    "it holds %s%" PRIu64 " records, but its row_count is %" PRIu64,
                    line.data ? "more than " : "", feed->records_read, chunk->row_count);
    if (!line.data)
        return true;
    const Record *record =
        (chunk->holds_changes ? scanner_change : scanner_row)(feed->scanner, line, err);
    if (!record)
        return false;
    if (!chunk->holds_changes && record->after.count < feed->column_count)
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK,
                    "the row has %zu of the header's %zu columns", record->after.count,
                    feed->column_count);
    if (feed->large_line.size)
        discard_copied_text(line, record);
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
