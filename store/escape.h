/* store/escape.h: sluice's store library writes some characters of a key as __0xNN__, and which
 * ones depends on the kind of store. Manifests hold the plain paths. A table's name is part of its
 * chunks' keys, so any character can occur. */
#pragma once

#include "store/store.h"

/* Appends key as that kind of store has it. */
void escape_key(const char *key, KeyEscape kind, Buffer *out);
/* How much of the start of key is the same in every kind of store. */
size_t escape_plain_size(const char *key);
/* Undoes, in place, what any kind of store escapes. */
void escape_undo(char *key);
