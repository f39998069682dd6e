/* chain/chunk/scanner.h: turns a chunk's lines into records, in one pass over each.
 *
 * Any key order and spacing will do, and unknown fields are ignored. Invalid JSON or UTF-8, a name
 * that is given twice and nesting past 128 levels are ERROR_DAMAGED. The fields of an image or a
 * map come sorted by name. A line needs no terminator, and is not changed. */
#pragma once

#include "chain/chunk/record.h"

typedef struct Scanner Scanner;

Scanner *scanner_new(void);
void scanner_free(Scanner *scanner); /* accepts NULL */

/* Checks a chunk's first line. column_count is how many columns it lists. */
bool scanner_header(Scanner *scanner, Slice line, bool holds_changes, size_t *column_count,
                    Error *err);
/* Each of these borrows the line. The record lasts until the next call; NULL is a failure. */
const Record *scanner_row(Scanner *scanner, Slice line, Error *err);
const Record *scanner_change(Scanner *scanner, Slice line, Error *err);

/* Frees the memory of the last record. */
void scanner_forget(Scanner *scanner);
