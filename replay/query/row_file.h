/* replay/query/row_file.h: rows put aside for later. What outgrows the budget goes to a temporary
 * file. Not thread-safe. */
#pragma once

#include "chain/chunk/cell.h"

typedef struct RowFile RowFile;

/* A row that was read back. A zeroed one is ready, and it can be read into again and again. */
typedef struct {
    Cell *cells; /* NULL for a row that was added as NULL */
    Buffer bytes, room;
} ReadRow;

RowFile *row_file_new(size_t budget_bytes);
void row_file_free(RowFile *file); /* accepts NULL */

/* The offset that the next row will get. */
uint64_t row_file_size(const RowFile *file);
/* row may be NULL. */
bool row_file_add(RowFile *file, const Cell *row, size_t cell_count, Error *err);
/* Reads the row at *offset, and moves that on to the next. */
bool row_file_read(RowFile *file, uint64_t *offset, ReadRow *out, Error *err);
void read_row_free(ReadRow *row);
