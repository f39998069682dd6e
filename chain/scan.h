/* chain/scan.h: takes pieces off the front of a Slice. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Takes what comes before separator, or all that is left, and passes over the separator. */
Slice scan_until(Slice *text, char separator);
/* Passes over prefix if it is there. */
bool scan_skip(Slice *text, const char *prefix);
/* All of text as an unsigned number in base 10 or 16. */
bool scan_number(Slice text, unsigned base, uint64_t *out);
