/* tools/synth/model/source.h: a database in memory that logs to a chain writer. It checks no
 * constraint: that is the workload's job. */
#pragma once

#include <stdio.h>

#include "tools/synth/model/dump.h"
#include "tools/synth/model/fingerprint.h"

#define SOURCE_MAX_COLUMNS 64

typedef struct {
    const SynthTable *def;
    SynthValues *rows; /* a delete moves the last row into the hole */
    size_t count;
    const char *identity; /* the unique column that before images hold, or NULL for the default */
    size_t toast_bytes;   /* longer values are left out of updates that keep them */
    Fingerprint fingerprint;
    size_t id, migrated_at, unseen_at; /* for the history; see Fingerprint */
} SourceTable;

/* Set the first four, and zero the rest. */
typedef struct {
    Synth *writer;
    SynthEngine engine;
    bool keeps_history;
    FILE *script; /* gets what happens after the first full, as SQL; may be NULL */

    SourceTable **tables;
    size_t table_count, tables_made;
    bool logging; /* off until the first full, and during what the engine does not record */
    uint64_t changes;
    Moment *history; /* after each commit and each schema change */
    size_t history_count;
    Arena arena;
    Buffer sql;
} Source;

/* Leaves the writer and the script to the caller. */
void source_free(Source *source);
/* Adds the present to the history. */
void source_remember(Source *source);
/* The last moment up to that one which a commit led to, or 0. */
size_t source_last_commit(const Source *source, size_t moment);
/* Gives the writer every row, for its next full. */
void source_stage(Source *source);
/* Appends SQL that makes the tables as they are now, or that fills them. */
void source_script_tables(const Source *source, Buffer *out);
void source_script_rows(const Source *source, Buffer *out);
/* Adds each row to out. */
void source_list(const SourceTable *table, Dump *out);

/* The writer must be told of each schema change too, with synth_table or synth_drop_table. */
SourceTable *source_create(Source *source, const SynthTable *def);
/* Keeps the columns of the same name; new ones get their literal default. */
void source_alter(Source *source, SourceTable *table, const SynthTable *def);
/* The same, but the columns are kept by their place. */
void source_rename(Source *source, SourceTable *table, const SynthTable *def);
/* Changes a value with no record. The table's fingerprint is wrong until source_rename. */
void source_overwrite(SourceTable *table, size_t index, size_t column, const char *value);
void source_drop(Source *source, SourceTable *table);

void source_begin(Source *source);
void source_commit(Source *source);
/* After a change that commits by itself, as a truncate does in MySQL. */
void source_remember_commit(Source *source);
/* The values are copied, and may point into rows. In an update, SYNTH_ABSENT keeps a value. */
void source_insert(Source *source, SourceTable *table, SynthValues row);
void source_update(Source *source, SourceTable *table, size_t index, SynthValues values);
void source_delete(Source *source, SourceTable *table, size_t index);
void source_truncate(Source *source, SourceTable *table);
