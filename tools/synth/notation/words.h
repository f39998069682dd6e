/* tools/synth/notation/words.h: reads the words of specs, rows and scripts. Each call skips spaces
 * first, and aborts on what it cannot read. Strings that it returns are in the arena. */
#pragma once

#include "tools/synth/misuse.h"
#include "tools/synth/table.h"

typedef struct {
    const char *text; /* the whole, for messages */
    const char *at;
    Arena *arena;
} Words;

/* Borrows text. */
Words words_of(const char *text, Arena *arena);
_Noreturn void words_fail(const Words *scan, const char *expected);

/* The next character, or 0 at the end. */
char words_peek(Words *scan);
/* Takes these words or signs if they come next. */
bool words_take(Words *scan, const char *words);
void words_expect(Words *scan, const char *words);
/* Bare, or in double quotes. */
const char *words_name(Words *scan);
/* name or schema.name */
void words_table_name(Words *scan, const char **schema, const char **name);
/* (a, b) */
SynthNames words_names(Words *scan);
/* What stands between a pair of the quote that comes next; a doubled quote is one. */
const char *words_quoted(Words *scan);
/* Up to the first of stops that is outside quotes and brackets, less trailing spaces. */
const char *words_until(Words *scan, const char *stops);
/* What stands between a pair of parentheses. */
const char *words_group(Words *scan);
