/* chain/gap.h: what Link.gap means, for people. */
#pragma once

#include "chain/chain.h"

/* The last end before the gap that precedes links[index]; empty if none is known. */
Position gap_start(const Chain *chain, size_t index);
/* "gap", "possible gap", or empty. */
const char *gap_name(Gap gap);
/* "gap before 3d6beb64: no link covers 0/3A50110 to 0/3A61F20" */
void gap_describe(const Chain *chain, size_t index, Buffer *out);
