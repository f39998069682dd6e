/* replay/log/records.h: reads the records of a stretch of incrementals just as they are stored,
 * repeats and all. Most readers want replay/log/txlog.h instead. */
#pragma once

#include "chain/chunk/feed.h"

/* A chain, and the means to read its chunks. All is borrowed; keyring may be NULL. */
typedef struct {
    Store *store;
    Keyring *keyring;
    const Chain *chain;
    size_t fetch_bytes; /* how far to read ahead */
} ChainSource;

/* Where a record lies in a chain. */
typedef struct {
    size_t link, chunk;
    uint64_t record; /* within the chunk */
} Place;

/* A place within a link, in a form that a cursor can keep. The digest shows whether the link has
 * been rewritten since. */
typedef struct {
    uint64_t chunk;
    uint64_t record;
    char digest[65]; /* over the hashes of the chunks that were read to get there */
} Bookmark;

Bookmark bookmark_at(const Link *link, size_t chunk, uint64_t record);
/* Whether link still opens with the chunks that led to bookmark. */
bool bookmark_holds(const Bookmark *bookmark, const Link *link);

typedef struct {
    const Chain *chain;
    Place first;
    size_t end;
    Position skip_before;
    Place next;       /* of the record that will be read next */
    uint64_t in_link; /* how many records of its link come before that one */
    const ChunkRef **chunks;
    Feed *feed;
    bool chunk_is_open;
} Records;

/* Starts to fetch from `from` to just before the link `end`. An incremental that ends before
 * skip_before, which may be empty, reads as if it had no records, and so does a full. */
void records_open(Records *records, const ChainSource *source, Place from, size_t end,
                  Position skip_before);
void records_close(Records *records);

/* The next record of the link records->next.link, or NULL at its end. */
bool records_read_link(Records *records, const Record **out, Error *err);
/* Goes on to the next link, once this one has been read to its end. */
void records_next_link(Records *records);
/* The next record of the source's log in any link, or NULL at the end of the stretch. Records that
 * fill an added column are checked and left out. */
bool records_read(Records *records, const Record **out, Error *err);

typedef bool (*RecordVisitor)(void *context, const Record *record, Error *err);

/* Visits what records_read gives for whole links. With no visitor it only checks that they can be
 * read. */
bool records_visit(const ChainSource *source, size_t first, size_t end, RecordVisitor visit,
                   void *context, Error *err);
