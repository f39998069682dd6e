/* tools/cli/output/output.h: reports on stdout. Text from a chain or a database is safe to pass,
 * since control characters are escaped here. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/jsonout.h"

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_BAD } Tone;

enum { OUTPUT_WIDTH = 80, GRID_MOST_COLUMNS = 8 };

/* Adds the newline. */
void output_line(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void output_blank_line(void);
/* In colour if stdout is a terminal and NO_COLOR is not set. */
void output_toned(Tone tone, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* "label  text", with the label padded to indent. A terminal gets the text folded at spaces. */
void output_labelled(Tone tone, const char *label, size_t indent, const char *text);
/* The same, folded wherever it goes. */
void output_folded(const char *label, size_t indent, const char *text);
/* Releases value. */
void output_json(json_t *value);
void output_json_line(json_t *value);
/* Takes text, and leaves it empty. */
void output_written_json(Buffer *text);

/* Whether nothing more can be written, so that long work may end early. */
bool output_ended(void);
/* Flushes. A reader that has left, as `head` does, is no failure. */
bool output_finish(Error *err);

/* Rows of cells, printed in aligned columns. Set columns; the rest starts zeroed. */
typedef struct {
    size_t columns;
    const char **cells;
    size_t count;
    Arena arena;
} Grid;

void grid_add(Grid *grid, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
void grid_add_bytes(Grid *grid, uint64_t size_bytes);
/* Prints the grid, and frees it. */
void grid_print(Grid *grid);
