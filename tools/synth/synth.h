/* tools/synth/synth.h: writes chains in sluice's format, sharing no code with chain/.
 *
 *   Synth *w = synth_new(synth_directory(path), NULL);
 *   synth_run(w, "table t(id int pk, v text unique); row t id=1,v=a; full;"
 *                "begin; update t id=1 -> v=b; insert t id=2,v=a; commit; link");
 *
 * It writes what it is told, right or wrong; tools/synth/model/ knows what the tables hold.
 * Misuse aborts with a message. Strings that it returns last until synth_free. Not thread-safe. */
#pragma once

#include <stdint.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/synth/table.h"

typedef struct Synth Synth;

/* Gets each object in sluice's write order. */
typedef struct {
    void *context;
    bool (*put)(void *context, const char *key, Slice content, Error *err);
    bool (*remove)(void *context, const char *key, Error *err);
} SynthSink;

/* Each put is an atomic rename. Borrows path. */
SynthSink synth_directory(const char *path);

typedef enum { SYNTH_ZSTD, SYNTH_GZIP, SYNTH_PLAIN } SynthCodec;

typedef enum {
    SYNTH_POSTGRES,     /* from 0/1000030; transactions at 0/1000100, 0/1000200, ... */
    SYNTH_POSTGRES_138, /* the same, but a commit carries the LSN after it: 0/1000130 */
    SYNTH_MARIADB,      /* from 0-1-10 */
    SYNTH_MYSQL_GTID,   /* from <uuid>:1-10 */
    SYNTH_MYSQL_FILE_POS,
    SYNTH_POSTGRES_TRIGGER,
    SYNTH_SQLITE_TRIGGER,
    SYNTH_VITESS,
} SynthEngine;

/* A zeroed SynthOptions is PostgreSQL, zstd, 100,000 lines a chunk. */
typedef struct {
    SynthEngine engine;
    SynthCodec codec;
    size_t chunk_lines;
    Clock *clock;          /* dates the links; if NULL they are a minute apart, from start_ms */
    int64_t start_ms;      /* 0 for 2026-01-01 */
    const char *system_id; /* the source server, or NULL */
    size_t smart_bytes;    /* what smart compaction holds back at most; 0 for sluice's 32 MiB */
    bool write_only;       /* keeps no copies, so it cannot compact or repeat: for large chains */
} SynthOptions;

/* options may be NULL. */
Synth *synth_new(SynthSink sink, const SynthOptions *options);
void synth_free(Synth *w); /* accepts NULL */
/* The sink's first failure, after which nothing more was written. */
bool synth_check(const Synth *w, Error *err);

/* The source's schema; each link carries the delta from its parent. synth_table makes or replaces
 * the table of that name; the keys and indexes that it had already keep their names. */
const SynthTable *synth_table(Synth *w, const char *spec);
void synth_drop_table(Synth *w, const char *table);
/* As ALTER TABLE ... RENAME: keys and indexes keep their names, and foreign keys follow. A table
 * that is then made under the old name gets t_pkey1. Expressions are left as they are. */
const SynthTable *synth_rename_table(Synth *w, const char *table, const char *to);
const SynthTable *synth_rename_column(Synth *w, const char *table, const char *column,
                                      const char *to);

/* Rows are text such as "id=1, v=a, note='x, y', gone=NULL". Values are as PostgreSQL prints them
 * (t, \x00ff, {1,2}, 2024-01-02 03:04:05+00); one in `backticks` is written as raw JSON. A table or
 * column that the schema lacks is allowed, and its values are typed by their looks. */

/* Adds a row to the next full; the columns that it does not name are NULL. */
void synth_row(Synth *w, const char *table, const char *row);

/* Outside begin and commit, each change is a transaction of its own. */
void synth_begin(Synth *w);
/* Returns the commit's position as tailrace prints it; this one lasts until the next commit. */
const char *synth_commit(Synth *w);
/* The same for the last record, whatever it was. */
const char *synth_position(Synth *w);
void synth_insert(Synth *w, const char *table, const char *row);
/* The after image also gets the columns of before that it does not name. */
void synth_update(Synth *w, const char *table, const char *before, const char *after);
void synth_delete(Synth *w, const char *table, const char *before);
void synth_truncate(Synth *w, const char *table);
/* One line as it stands, but with the present position in place of each $P. */
void synth_raw(Synth *w, const char *json);

/* The quick way: a value for each column of table. NULL is SQL's NULL. */
extern const char SYNTH_ABSENT[];
typedef const char *const *SynthValues;
void synth_row_values(Synth *w, const SynthTable *table, SynthValues row);
/* An insert has no before, and a delete no after. */
void synth_change(Synth *w, const SynthTable *table, SynthValues before, SynthValues after);

/* Sends the last committed transaction again, as a writer does when it starts. */
void synth_repeat(Synth *w);
/* Leaves the open transaction unfinished for good. */
void synth_abandon(Synth *w);
/* Forgets the records that no link holds yet. */
void synth_lose(Synth *w);
/* The source's place in its log: an LSN, a GTID's sequence, file << 32 | pos, or a last_id. */
uint64_t synth_here(const Synth *w);
/* Moves it. PostgreSQL's next transaction is at exactly that LSN. */
void synth_seek(Synth *w, uint64_t place);
/* Another server from now on. */
void synth_set_system(Synth *w, const char *system_id);

enum {
    SYNTH_EMPTY_END = 1,   /* records no end position, so the next link has no start */
    SYNTH_UNLISTED = 2,    /* leaves the catalog as it is */
    SYNTH_IN_PROGRESS = 4, /* the manifest says so, until synth_grow */
    SYNTH_NO_OVERLAP = 8,  /* a rotation by an older writer: only the full has what no link holds */
};

/* These four take the flags above and return the link's id. */

/* The rows added so far, as of now. Each full after the first is a rotation: records that no link
 * holds yet go into the new segment's first incremental, and so overlap the full. */
const char *synth_full(Synth *w, unsigned flags);
/* A full of the rows that the source has by now: those of the last synth_full, after every change
 * and all DDL since, if they were given as text. A new column's old rows get its literal default.
 */
const char *synth_rotate(Synth *w, unsigned flags);
/* The records so far, if any. If a transaction is open, the link ends inside it, and the next one
 * sends it again from its begin (with file positions, it just goes on). */
const char *synth_link(Synth *w, unsigned flags);
/* Adds them to the last incremental instead: more chunks, a new id, the catalog untouched. */
const char *synth_grow(Synth *w, unsigned flags);

/* Writes lineage.json, listing every link. */
void synth_catalog(Synth *w);
/* Writes manifests/stream_state.json. */
void synth_heartbeat(Synth *w);
/* Rewrites the last link's manifest with the first `from` in its unindented text replaced. */
void synth_tamper(Synth *w, const char *from, const char *to);

/* Merges count segments (0 for all) from first on, stopping short at a gap; unlike sluice it also
 * takes a single one. Fails, changing nothing, where sluice's smart compaction does: when a record
 * lacks a column of the primary key. */
bool synth_compact(Synth *w, size_t first, size_t count, bool smart);
/* Removes that many leading segments. */
void synth_prune(Synth *w, size_t count);

typedef struct {
    const char *id;
    const char *key; /* of its manifest, from the store's root */
    size_t serial;   /* how many links were written before it */
    size_t segment;
    bool is_full;
    bool merged;    /* its segment came from a compaction */
    bool rewritten; /* smart compaction changed its records */
    size_t chunk_count;
} SynthLink;

/* The links that the chain has now, in order. */
size_t synth_link_count(const Synth *w);
SynthLink synth_link_at(Synth *w, size_t index);
const char *synth_chunk_key(Synth *w, size_t index, size_t chunk);
size_t synth_segment_count(const Synth *w);

/* Statements with ; between them, each a call above. Returns the id of the last link, or NULL.
 *   table SPEC | drop T | row T ROW | insert T ROW | update T ROW -> ROW | delete T ROW
 *   truncate T | raw JSON | begin | commit | repeat | abandon | lose | seek NUMBER | system ID
 *   rename T NEW | rename T COLUMN NEW | unlogged STATEMENT
 *   full, rotate, link, grow [empty_end] [unlisted] [in_progress] [no_overlap]
 *   catalog | heartbeat | compact, smart [FIRST COUNT] | prune COUNT
 * An unlogged insert, update, delete or truncate leaves no record, like DDL's work on rows, so only
 * the next rotate shows it. It acts on every row that matches: "unlogged update t -> n=0".
 *   a swap:    table t_new(id int pk); insert t_new id=1; drop t; rename t_new t; link
 *   a retype:  table t(id int pk, v int); unlogged update t v=a -> v=7; link; rotate; link */
const char *synth_run(Synth *w, const char *script);
