/* base/text.h: strings, and encodings of bytes as text. What takes a Buffer appends to it. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The ending of a noun that is counted. */
static inline const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool text_ends_with(const char *text, const char *suffix);

/* Lower case. */
void text_hex_encode(Slice bytes, Buffer *out);
bool text_hex_decode(Slice hex, Buffer *out);
/* Writes two digits for each byte, and no NUL. */
void text_hex_write(Slice bytes, char *out);
/* The standard alphabet, padded. */
void text_base64_encode(Slice bytes, Buffer *out);
bool text_base64_decode(Slice base64, Buffer *out);
/* The same into room for three bytes of every four. */
bool text_base64_decode_into(Slice base64, char *room, size_t *size);
/* The alphabet for URLs, with no padding, as in a JWT. */
void text_base64url_encode(Slice bytes, Buffer *out);

/* Safe for a terminal: control characters and invalid UTF-8 become \xNN. */
void text_printable(Slice text, Buffer *out);
/* How much of text fits in room, ending at a space. A longer word stays whole. */
size_t text_fold_at(const char *text, size_t room);
/* Wraps text in quote and doubles each quote inside, as SQL does for names and strings. */
void text_quote(Slice text, char quote, Buffer *out);
/* "412 B", "2.4 KiB", "31 MiB". */
void text_byte_size(uint64_t size_bytes, Buffer *out);
