/* tools/synth/writer/state.h: what the parts of the writer share. */
#pragma once

#include "tools/synth/engine.h"
#include "tools/synth/writer/chunk.h"
#include "tools/synth/writer/schema.h"

typedef struct {
    const char *id;
    const char *parent;
    const char *path; /* within its segment */
    size_t serial;
    int64_t created_ns;
    bool is_full, in_progress, rewritten;
    SynthPlace start, end;
    TableSet parent_schema, schema;
    Chunks chunks;
    size_t *table_ends; /* in a full: for each table, the place after its last chunk */
} WrittenLink;

typedef struct {
    const char *id;
    const char *dir;    /* empty for the root */
    WrittenLink *links; /* the full, then the incrementals */
    size_t link_count;
    int64_t capped_ns;
    const char *cap_reason; /* or NULL */
} WrittenSegment;

/* A table's rows for the next full. */
typedef struct {
    const SynthTable *table;
    Chunker chunker;
} Staged;

/* The lines of one transaction, kept to be sent again. */
typedef struct {
    Buffer lines;
    SynthPlace last;
} Transcript;

/* Something that the source did to its rows, kept for synth_rotate. */
typedef struct {
    enum {
        EDIT_STAGE, /* a row for the next full */
        EDIT_FULL,  /* the staged rows take the place of all others */
        EDIT_INSERT,
        EDIT_UPDATE,
        EDIT_DELETE,
        EDIT_DEFINE,
        EDIT_RENAME_TABLE,
        EDIT_RENAME_COLUMN,
    } kind;
    const SynthTable *table;
    const char *before, *after; /* rows as text, or NULL */
    bool is_record;             /* it changes one row that matches before, and not all of them */
    const SynthTable *renamed;
    const char *old_name, *new_name; /* of a column */
} Edit;

struct Synth {
    SynthSink sink;
    SynthOptions options;
    const Engine *engine;
    Error failure;
    Arena arena;

    TableSet schema;
    Staged *staged;
    size_t staged_count;
    bool has_renamed; /* so a new key's name may be taken */
    bool unlogged;    /* changes leave no record */
    Edit *edits;
    size_t edit_count;
    size_t edits_committed; /* those that synth_abandon leaves */

    const char *system;
    uint64_t here; /* see synth_here */
    bool sought;   /* the next transaction is exactly here */
    bool in_transaction;
    SynthPlace place;  /* of the record being written */
    Buffer place_text; /* the same, as JSON */
    Buffer line;       /* the record being written */
    Buffer printed;    /* what synth_commit returned */
    Transcript open, committed;
    Buffer fragment; /* the lines of the transaction that the last link ended in */
    Chunker pending; /* the records that no link holds yet */
    SynthPlace last_record;

    WrittenSegment *segments;
    size_t segment_count;
    size_t links_written;
    SynthPlace resume;           /* where the next incremental starts */
    int64_t first_ns, latest_ns; /* of writer_tick */
};

/* Formats a string that lasts until synth_free. */
const char *writer_text(Synth *w, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* The time of the next object, in Unix nanoseconds: a later millisecond with each call. */
int64_t writer_tick(Synth *w);
Chunker writer_chunker(const Synth *w, const char *header);
void writer_put(Synth *w, const char *dir, const char *path, Slice content);
void writer_remove(Synth *w, const char *dir, const char *path);
/* The last link, which must exist. */
WrittenLink *writer_tail(Synth *w);
void writer_segment_free(WrittenSegment *segment);
/* Drops the rows staged for a full. */
void writer_unstage(Synth *w);

/* Keeps a copy of edit. */
void writer_note(Synth *w, Edit edit);

/* notation/ddl.c: the table of that name. One that the schema lacks has only its name. */
const SynthTable *writer_named_table(Synth *w, const char *name);

/* manifest.c */
const char *writer_link_id(Synth *w, const WrittenLink *link);
void writer_put_manifest(Synth *w, const char *dir, const WrittenLink *link);
/* Where a segment's changes start: at its first incremental, or else its full's end. */
SynthPlace writer_coverage(const WrittenSegment *segment);

/* smart.c: the link's chunks after smart compaction. False if sluice would fail on them. */
bool writer_collapse(Synth *w, const WrittenLink *link, Chunks *out);
