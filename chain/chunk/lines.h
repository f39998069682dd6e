/* chain/chunk/lines.h: decompresses a chunk a little at a time, and splits it into lines. */
#pragma once

#include "base/mem.h"
#include "chain/chain.h"

#define LINE_LIMIT_BYTES (64 * MIB) /* with its LF */
#define CHUNK_TEXT_LIMIT_BYTES ((uint64_t)4096 * MIB)
#define ZSTD_WINDOW_LIMIT_LOG 27

typedef struct Lines Lines;

Lines *lines_new(void);
void lines_free(Lines *lines); /* accepts NULL */

/* Starts on another chunk, whose bytes are borrowed until the next start. */
void lines_start(Lines *lines, Codec codec, Slice stored);
/* The next line without its LF, which lasts until the next call. At the end, data is NULL. */
bool lines_next(Lines *lines, Slice *out, Error *err);

/* How many of the stored bytes are no longer needed, even for the last line. */
size_t lines_spent_bytes(const Lines *lines);
