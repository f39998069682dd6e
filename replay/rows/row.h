/* replay/rows/row.h: questions about a row, which is one Cell for each column of its table. */
#pragma once

#include "base/digest.h"
#include "replay/target/rows.h"

/* Stands for a multiset of rows, in whatever order they came. A zeroed one has none. */
typedef struct {
    uint64_t rows;
    uint64_t words[sizeof(Digest) / sizeof(uint64_t)];
} RowSum;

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
/* scratch is reused from call to call. */
void row_sum_add(RowSum *sum, const Cell *row, ColumnList columns, Buffer *scratch);
bool row_sums_equal(const RowSum *a, const RowSum *b);
/* A copy of row, cells and all. */
Cell *row_copy(const Table *table, const Cell *row, Arena *arena);
/* A RowVisitor that sets the bool at context. */
bool row_note_found(void *context, const Cell *row, Error *err);
/* "id=5, tag='a'", for those of columns that row has. */
void row_describe(const Table *table, const Cell *row, ColumnList columns, Buffer *out);
