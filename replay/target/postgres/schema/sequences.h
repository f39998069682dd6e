/* replay/target/postgres/schema/sequences.h: the chain's sequences, and those behind counters. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* What becomes of the sequences that are there already. */
typedef enum { SEQUENCES_KEPT, SEQUENCES_RESET } SequencesMode;

/* Makes those that are missing. They, and any that are reset, get the chain's value. */
bool pg_sequences_define(Ddl *ddl, Sequences sequences, SequencesMode mode, Error *err);
/* Ties each to its column, once the tables are there. */
bool pg_sequences_attach(Ddl *ddl, const Schema *schema, Sequences sequences, Error *err);
/* Moves every sequence beside schema's tables past its columns' values and the chain's, by margin;
 * never backwards. */
bool pg_sequences_advance(Ddl *ddl, const Schema *schema, Sequences sequences, int64_t margin,
                          Arena *arena, SequenceMoves *out, Error *err);
/* Before table is dropped: frees those of sequences that it owns. They live on at the source, and
 * would take the defaults of the tables that share them along. */
bool pg_sequences_release(Ddl *ddl, Sequences sequences, const Table *table, Error *err);
