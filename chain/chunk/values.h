/* chain/chunk/values.h: reads JSON values, and the envelopes that tag them, as fields. */
#pragma once

#include "chain/chunk/lexer.h"
#include "chain/chunk/record.h"

/* A field takes many times the memory of the text that it can come from. */
#define VALUE_LIMIT 4000000

/* A zeroed Values is ready. All that it reads lasts until the next start. */
typedef struct {
    Lexer lexer;
    Buffer unescaped;
    Field *stack; /* the images, then the members of the lists and maps that are still open */
    size_t count, capacity;
    Arena nested; /* the members of those that are closed */
    size_t moved; /* how many those are */
    char problem[128];
} Values;

/* Borrows text. */
void values_start(Values *values, Slice text);
void values_free(Values *values);

/* Reads an object of encoded values onto the stack, which may move. */
bool values_read_image(Values *values);
/* Reads the whole text as plain JSON, in which nothing is an envelope. */
bool values_read_document(Values *values, Field *out);
/* Fails with a problem that quotes name. */
bool values_fail(Values *values, const char *problem, Slice name);
