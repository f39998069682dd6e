/* tools/cli/output/grid.h: rows of cells, printed in aligned columns. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Set columns; the rest starts zeroed. */
typedef struct {
    size_t columns;
    const char **cells;
    size_t count;
    Arena arena;
} Grid;

/* Cells fill the rows from left to right. */
void grid_add(Grid *grid, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
void grid_add_bytes(Grid *grid, uint64_t size_bytes);
/* Prints the grid, and frees it. */
void grid_print(Grid *grid);
