/* base/spelling.h: how near a mistyped word is to a name. */
#pragma once

#include "base/buffer.h"

#define SPELLING_TOO_FAR 100

/* The edits from typed to name, if typed is a slip of the fingers or a part of the name, such as
 * "delay" for "apply-delay"; else SPELLING_TOO_FAR. Case does not count. */
size_t spelling_distance(Slice typed, const char *name);
