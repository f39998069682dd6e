/* tools/synth/model/life.h: the seeded life of a source and its backup writer: random tables,
 * transactions, schema changes, links of every sort, restarts and maintenance. */
#pragma once

#include "tools/synth/model/traffic.h"

typedef struct {
    uint64_t seed;
    size_t tables;     /* at the start; 0 for a random few */
    size_t rows;       /* about as many as each table holds */
    size_t statements; /* at most, in most transactions */
    bool for_mysql;    /* only what a MySQL target can hold */
    bool schema_changes;
    bool migrations;      /* DDL whose work on rows only the next full shows */
    bool unseen_rewrites; /* among them, some that leave no trace in any link */
    bool rotation;        /* and compaction */
    /* A follower may rightly refuse a chain after any of these three. */
    bool prune, smart_compaction, lossy_writer;
    bool whole_transactions; /* no link ends inside one */
    bool empty_transactions; /* in a compacted link, one can look like smart compaction */
} LifeOptions;

/* A link as it was written. One that has grown has an entry for each of its ids. */
typedef struct {
    const char *id;
    size_t serial;          /* SynthLink.serial */
    size_t moment;          /* in the source's history: what a follower holds after it */
    size_t after_migration; /* the last moment of the latest migration that it may show, or 0 */
    bool is_full;
    bool has_news;     /* records that no earlier link has */
    bool repeats;      /* it opens with a transaction that its parent has, in whole or in part */
    bool ends_inside;  /* it ends inside a transaction */
    bool schema_ahead; /* its schema has a change that the source made after its last record */
    bool after_gap;    /* its start is empty */
} Episode;

typedef struct Life Life;

/* Makes the tables, and writes the first full. Borrows source, which must be new. */
Life *life_new(Source *source, const LifeOptions *options);
void life_free(Life *life);
/* Does one thing, and returns words for it that last until the next step. */
const char *life_step(Life *life);
/* Writes a link with all that the source has done. */
void life_settle(Life *life);
/* The same, and then starts a segment, and commits a change that no link holds yet. */
void life_rotate(Life *life);
/* Changes rows without logging it, so that every follower has drifted from the source. */
void life_drift(Life *life);
/* Oldest first. Valid until the next step. */
const Episode *life_episodes(const Life *life, size_t *count);
