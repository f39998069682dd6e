#include "tools/cli/output/grid.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "tools/cli/output/output.h"

enum { COLUMN_GAP = 2 };

void grid_add(Grid *grid, const char *fmt, ...)
{
    Buffer text = {0}, cell = {0};
    va_list args;

    va_start(args, fmt);
    buffer_vprintf(&text, fmt, args);
    va_end(args);
    /* Escaped now, so that it is measured as it will be printed. */
    text_printable(buffer_slice(&text), &cell);
    buffer_free(&text);
    ARRAY_PUSH(grid->cells, grid->count, arena_take(&grid->arena, &cell));
}

void grid_add_bytes(Grid *grid, uint64_t size_bytes)
{
    Buffer size = {0};

    text_byte_size(size_bytes, &size);
    grid_add(grid, "%s", size.data);
    buffer_free(&size);
}

static void print_row(const Grid *grid, const char *const *cells, const size_t *widths)
{
    Buffer line = {0};
    size_t padding = 0; /* written only before a cell, so that no line ends in spaces */

    for (size_t i = 0; i < grid->columns; i++) {
        if (*cells[i]) {
            buffer_printf(&line, "%*s%s", (int)padding, "", cells[i]);
            padding = 0;
        }
        padding += widths[i] - utf8_count(slice_of(cells[i])) + COLUMN_GAP;
    }
    output_line("%s", buffer_text(&line));
    buffer_free(&line);
}

void grid_print(Grid *grid)
{
    size_t *widths = arena_alloc(&grid->arena, grid->columns, sizeof *widths);

    for (size_t i = 0; i < grid->count; i++) {
        size_t width = utf8_count(slice_of(grid->cells[i]));

        if (width > widths[i % grid->columns])
            widths[i % grid->columns] = width;
    }
    for (size_t i = 0; i < grid->count; i += grid->columns)
        print_row(grid, grid->cells + i, widths);
    free(grid->cells);
    arena_free(&grid->arena);
}
