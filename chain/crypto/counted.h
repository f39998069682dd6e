/* chain/crypto/counted.h: the form in which items are bound and signed: each is its size in
 * decimal, a colon, its bytes and a line feed, so no two lists give the same text. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

void counted_bytes(Buffer *out, Slice item);
void counted_number(Buffer *out, int64_t item);
void counted_hex(Buffer *out, Slice item);
/* Each string up to a NULL. */
void counted_list(Buffer *out, const char *const *items);

#define COUNTED(out, ...) counted_list((out), (const char *const[]){__VA_ARGS__, NULL})
