#include "replay/log/records.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"

Bookmark bookmark_at(const Link *link, size_t chunk, uint64_t record)
{
    Bookmark bookmark = {.chunk = chunk, .record = record};
    Buffer hashes = {0};

    for (size_t i = 0; i < chunk + (record > 0) && i < link->chunk_count; i++)
        buffer_append(&hashes, &link->chunks[i].sha256, sizeof(Digest));
    Digest digest = digest_of(buffer_slice(&hashes));
    digest_hex(&digest, bookmark.digest);
    buffer_free(&hashes);
    return bookmark;
}

bool bookmark_holds(const Bookmark *bookmark, const Link *link)
{
    Bookmark now = bookmark_at(link, bookmark->chunk, bookmark->record);

    return strcmp(now.digest, bookmark->digest) == 0;
}

static Place first_place(const Records *records, size_t index)
{
    const Link *link = records->chain->links[index];

    if (index == records->first.link && (records->first.chunk || records->first.record))
        return records->first;
    /* The values of an added column are needed however old the link's changes are. */
    bool is_old = position_compare(link->end, records->skip_before) == ORDER_BEFORE &&
                  !link_fill_records(link);
    return (Place){.link = index, .chunk = link->is_full || is_old ? link->chunk_count : 0};
}

static void enter_link(Records *records, size_t index)
{
    records->next = (Place){.link = index};
    if (index >= records->end)
        return;
    records->next = first_place(records, index);
    records->in_link = records->next.record;
    for (size_t i = 0; i < records->next.chunk; i++)
        records->in_link += records->chain->links[index]->chunks[i].row_count;
}

void records_open(Records *records, const ChainSource *source, Place from, size_t end,
                  Position skip_before)
{
    size_t count = 0;

    *records =
        (Records){.chain = source->chain, .first = from, .end = end, .skip_before = skip_before};
    for (size_t i = from.link; i < end; i++) {
        const Link *link = source->chain->links[i];

        for (size_t chunk = first_place(records, i).chunk; chunk < link->chunk_count; chunk++)
            ARRAY_PUSH(records->chunks, count, &link->chunks[chunk]);
    }
    records->feed =
        feed_new(source->store, source->keyring, records->chunks, count, source->fetch_bytes);
    enter_link(records, from.link);
}

void records_close(Records *records)
{
    feed_free(records->feed);
    free((void *)records->chunks);
}

static bool open_chunk(Records *records, Error *err)
{
    const Record *passed;

    if (!feed_open_next(records->feed, err))
        return false;
    for (uint64_t i = 0; i < records->next.record; i++)
        if (!feed_read(records->feed, &passed, err))
            return false;
    records->chunk_is_open = true;
    return true;
}

bool records_read_link(Records *records, const Record **out, Error *err)
{
    Place *next = &records->next;

    *out = NULL;
    if (!stop_check(err))
        return false;
    while (next->chunk < records->chain->links[next->link]->chunk_count) {
        if ((!records->chunk_is_open && !open_chunk(records, err)) ||
            !feed_read(records->feed, out, err))
            return false;
        if (*out) {
            next->record++;
            records->in_link++;
            return true;
        }
        *next = (Place){.link = next->link, .chunk = next->chunk + 1};
        records->chunk_is_open = false;
    }
    return true;
}

void records_next_link(Records *records)
{
    /* The feed gives chunks in order, so none may be left out. */
    assert(!records->chunk_is_open);
    enter_link(records, records->next.link + 1);
}

bool records_read(Records *records, const Record **out, Error *err)
{
    while (records->next.link < records->end) {
        const Link *link = records->chain->links[records->next.link];

        if (!records_read_link(records, out, err))
            return WRAP(err, "link %s", link->id);
        if (!*out)
            records_next_link(records);
        else if (records->in_link + link_fill_records(link) <= link->record_count)
            return true;
    }
    *out = NULL;
    return true;
}

bool records_visit(const ChainSource *source, size_t first, size_t end, RecordVisitor visit,
                   void *context, Error *err)
{
    const Record *record;
    Records records;
    bool ok;

    records_open(&records, source, (Place){.link = first}, end, POSITION_NONE);
    do {
        ok = records_read(&records, &record, err) &&
             (!record || !visit || visit(context, record, err));
    } while (ok && record);
    records_close(&records);
    return ok;
}
