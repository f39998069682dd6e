/* replay/rows/row.h: questions about a row, which is one Cell for each column of its table. */
#pragma once

#include "replay/target/rows.h"

/* Whether row has every one of columns; a key also needs them not to be NULL. */
bool row_has(const Cell *row, ColumnList columns);
bool row_has_key(const Cell *row, ColumnList key);
bool rows_agree(const Cell *a, const Cell *b, ColumnList columns);
/* Whether after gives one of columns a value other than before's. */
bool row_changes(const Cell *before, const Cell *after, ColumnList columns);
/* For tables in memory. Rows that agree in columns have the same. */
uint64_t row_hash(const Cell *row, ColumnList columns);
/* Appends bytes that are equal exactly for the rows that agree in columns. */
void row_pack(const Cell *row, ColumnList columns, Buffer *out);
/* Points those cells of row into packed, and returns what follows them there. */
Slice row_unpack(Slice packed, ColumnList columns, Cell *row);
/* A copy of row, cells and all. */
Cell *row_copy(const Table *table, const Cell *row, Arena *arena);
/* A RowVisitor that sets the bool at context. */
bool row_note_found(void *context, const Cell *row, Error *err);
/* "id=5, tag='a'", for those of columns that row has. */
void row_describe(const Table *table, const Cell *row, ColumnList columns, Buffer *out);
