/* base/file.h: the small text files that people write, such as keys, tokens and settings. */
#pragma once

#include "base/buffer.h"

/* Fills out, which must be empty, with the file's bytes; a pipe will do. They are never moved
 * once read, so buffer_wipe leaves no copy of a secret. Fails with errno set, to EFBIG if there
 * are more than limit_bytes. The caller frees out either way. */
bool file_read(const char *path, size_t limit_bytes, Buffer *out);
