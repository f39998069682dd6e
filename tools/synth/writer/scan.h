/* tools/synth/writer/scan.h: the words of specs, rows and scripts. Each call skips spaces first. */
#pragma once

#include "tools/synth/table.h"

typedef struct {
    const char *text; /* the whole, for messages */
    const char *at;
    Arena *arena;
} Scan;

_Noreturn void synth_misuse(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void scan_fail(const Scan *scan, const char *expected);

/* The next character, or 0 at the end. */
char scan_peek(Scan *scan);
/* Takes these words or signs if they come next. */
bool scan_take(Scan *scan, const char *words);
void scan_expect(Scan *scan, const char *words);
/* Bare, or in double quotes. */
const char *scan_name(Scan *scan);
/* name or schema.name */
void scan_table_name(Scan *scan, const char **schema, const char **name);
/* (a, b) */
SynthNames scan_names(Scan *scan);
/* What stands between a pair of the quote that comes next; a doubled quote is one. */
const char *scan_quoted(Scan *scan);
/* Up to the first of stops that is outside quotes and brackets, less trailing spaces. */
const char *scan_until(Scan *scan, const char *stops);
/* What stands between a pair of parentheses. */
const char *scan_group(Scan *scan);
