/* chain/chain.h: a walked chain: the catalog, and a summary of each link that was read. */
#pragma once

#include "base/digest.h"
#include "chain/position.h"
#include "chain/schema.h"

typedef enum { CODEC_NONE, CODEC_GZIP, CODEC_ZSTD, CODEC_SNIFF /* no catalog says */ } Codec;

/* How one chunk is encrypted; see chain/crypto/keyring.h. */
typedef struct ChunkSeal ChunkSeal;

/* All that is needed to read one chunk. */
typedef struct {
    const char *key; /* from the store's root */
    Digest sha256;
    uint64_t row_count;
    Codec codec;
    bool holds_changes;    /* else rows of a full */
    const ChunkSeal *seal; /* NULL if plain */
} ChunkRef;

/* A full's table; its chunks are a run of the link's. */
typedef struct {
    const char *schema, *name;
    uint64_t row_count;
    const ChunkRef *chunks;
    size_t chunk_count;
} TableData;

typedef struct {
    enum { DELTA_DROP_TABLE, DELTA_ADD_TABLE, DELTA_ALTER_TABLE } kind;
    const char *schema, *table;
    const Table *before, *after; /* either may be NULL */
    Names filled; /* added columns whose old values the link's own records supply, all of them */
    uint64_t fill_rows; /* the updates that do so, in one transaction after the link's window */
} Delta;

typedef enum {
    GAP_NONE,
    GAP_POSSIBLE, /* the start is empty, so the writer may have skipped changes */
    GAP_REAL,     /* the start does not meet the end of the link before it in the segment */
    GAP_ROTATION, /* a segment's first incremental starts after the last segment's end: only the
                     full between them holds the changes */
} Gap;

typedef struct {
    char id[17];
    char parent_id[17];
    bool is_full;
    const char *key; /* the manifest's, from the store's root */
    size_t segment;
    int64_t created_ns; /* when the window opened. It outlasts growth in place, unlike id */
    int64_t stored_ms;  /* the manifest's store time, or 0 */
    uint64_t manifest_bytes;
    Position start, end;
    Gap gap;               /* what lies before this link, if its predecessor was read */
    const Schema *schema;  /* as of the end; links with equal schemas share one */
    const char *sequences; /* JSON, for sequences_parse */
    const Delta *deltas;
    size_t delta_count;
    const ChunkRef *chunks;
    size_t chunk_count;
    const TableData *tables; /* a full's */
    size_t table_count;
    uint64_t record_count;
    bool names_unknown_table; /* its schema_history has a table that its schema lacks */
    bool encrypted;
    bool redacted;   /* the writer masked values on purpose */
    bool transcoded; /* its writer turns changes in MySQL's other character sets into UTF-8 */
} Link;

typedef struct {
    const char *id;
    const char *dir; /* empty for the root */
    Codec codec;
    bool merged; /* made by compaction, so its links may be smart-compacted */
    Position coverage_start;
    size_t first_link; /* its full */
    size_t link_count;
} Segment;

typedef struct {
    /* Tells this chain from another at the same place, and outlasts rotation, compaction and
     * prune: the catalog's lineage_id or created_at, else the root full's id. */
    const char *origin;
    const char *source_engine;
    bool is_signed;
    bool verified; /* the signatures were checked against a key */
    bool encrypted;
    const Segment *segments;
    size_t segment_count;
    /* In walk order, never empty. Those before first_read are NULL; the rest were read and
     * checked. A tail that is still in_progress is left out. */
    const Link *const *links;
    size_t link_count;
    size_t first_read;
} Chain;

/* The latest that links[index]'s window can have closed, in Unix time: the next link's opening
 * or the manifest's store time, whichever is earlier. 0 if neither is known. */
int64_t chain_closed_ms(const Chain *chain, size_t index);
/* Finds a link, among those read, by its id or a unique prefix. Fails with ERROR_USAGE. */
bool chain_find(const Chain *chain, const char *id_prefix, size_t *index, Error *err);
/* The first incremental from index on, or link_count. */
size_t chain_next_incremental(const Chain *chain, size_t index);
/* Whether links[index] went through compaction, and so may have been smart-compacted. */
bool chain_link_is_merged(const Chain *chain, size_t index);
/* Whether the incremental links[index] starts at the very snapshot of the chain's oldest full. */
bool chain_follows_snapshot(const Chain *chain, size_t index);
const char *codec_name(Codec codec);
/* Newer writers end a link with one transaction of updates for each table whose new column they
 * filled. Those repeat the link's last position, and are no part of the source's log. */
uint64_t link_fill_records(const Link *link);
/* What the manifest lists for table. NULL if nothing, which means that it has no rows. */
const TableData *full_table_data(const Link *full, const Table *table);
