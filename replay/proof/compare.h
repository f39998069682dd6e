/* replay/proof/compare.h: finds the rows in which a table differs from what it should hold.
 *
 * Both sides are read once, side by side, into sums of row hashes over buckets of keys. Equal sums
 * settle it. Otherwise both are read once more, and only the rows of the buckets whose sums differ
 * are set aside and matched. Memory is bounded whatever the size of the table or of the difference.
 *
 * Columns are matched by name. One that either side lacks or generates is not compared, nor is a
 * cell that the right side does not know (a scratch target's, for a default that it cannot
 * compute). Where the held side's type is wider, the right value is converted to it first. */
#pragma once

#include "replay/proof/source.h"

enum { DIFFERENCE_MOST_EXAMPLES = 3, DIFFERENCE_EXAMPLE_BYTES = 512 };

typedef struct {
    uint64_t rows;      /* that the right side has */
    uint64_t held_rows; /* that the other had */
    /* In a table with no primary key, a changed row counts as one missing and one extra. */
    uint64_t missing, extra, different;
    char examples[DIFFERENCE_MOST_EXAMPLES][DIFFERENCE_EXAMPLE_BYTES]; /* keys: "id=5" */
    size_t example_count;
} Difference;

/* Gets one differing row, with a cell for each column of the held side's table. held is NULL for a
 * missing row, and right for an extra one. Neither side is being read meanwhile. */
typedef bool (*DifferenceVisitor)(void *context, const Cell *held, const Cell *right, Error *err);

/* A zeroed CompareOptions will do. */
typedef struct {
    size_t memory_bytes; /* the whole budget, or 0 for the default */
    /* Set from any thread, it makes the work fail soon with ERROR_STOPPED. May be NULL. */
    const _Atomic bool *cancelled;
    /* Called on the caller's thread, every few thousand rows. May be NULL. */
    void (*progress)(void *context, const char *table, uint64_t done, uint64_t total);
    void *progress_context;
    DifferenceVisitor visit; /* may be NULL */
    void *visit_context;
} CompareOptions;

/* A difference is a result, not a failure. The two must not read from the same Target, and neither
 * may change meanwhile: have a transaction or a snapshot open. */
bool compare_rows(const RowSource *held, const RowSource *right, const CompareOptions *options,
                  Difference *out, Error *err);
/* The same, but it says only whether they are equal, which one pass over each can tell. */
bool compare_sums(const RowSource *held, const RowSource *right, const CompareOptions *options,
                  bool *equal, Error *err);
/* Visits every row of right as a comparison would if table were empty, but reads it only once. */
bool compare_with_empty(const Table *table, const RowSource *right, const CompareOptions *options,
                        Difference *out, Error *err);

static inline uint64_t difference_rows(const Difference *difference)
{
    return difference->missing + difference->extra + difference->different;
}

/* "1 missing, 0 extra, 2 different (id=5, 7, 9)"; table is the held side's. */
void difference_describe(const Difference *difference, const Table *table, Buffer *out);
