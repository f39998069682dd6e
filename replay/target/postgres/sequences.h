/* replay/target/postgres/sequences.h: the chain's sequences, and those behind counters. */
#pragma once

#include "replay/target/postgres/ddl.h"

/* Makes those that are missing, at the chain's value. With reset, the rest are set to it too. */
bool pg_sequences_define(Ddl *ddl, Sequences sequences, bool reset, Error *err);
/* Ties each to its column, once the tables are there. */
bool pg_sequences_attach(Ddl *ddl, const Schema *schema, Sequences sequences, Error *err);
/* Moves every sequence beside schema's tables past its columns' values and the chain's, by margin;
 * never backwards. */
bool pg_sequences_advance(Ddl *ddl, const Schema *schema, Sequences sequences, int64_t margin,
                          Arena *arena, SequenceMoves *out, Error *err);
