/* replay/budget.h: how --memory is shared out. Two batches exist at a time, beside the chunks that
 * are fetched ahead. The rest is left for folding, the driver and the program itself. */
#pragma once

#include "base/mem.h"

/* Each takes the whole budget, or 0 for the default. */

static inline size_t budget_total_bytes(size_t memory_bytes)
{
    return memory_bytes ? memory_bytes : 256 * MIB;
}

static inline size_t budget_batch_bytes(size_t memory_bytes)
{
    return budget_total_bytes(memory_bytes) / 24;
}

static inline size_t budget_fetch_bytes(size_t memory_bytes)
{
    return budget_total_bytes(memory_bytes) / 16;
}

/* For a SQLite target's pages. */
static inline size_t budget_cache_bytes(size_t memory_bytes)
{
    return budget_total_bytes(memory_bytes) / 4;
}
