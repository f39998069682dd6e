/* tools/synth/model/judge.h: whether what a target holds is a state of the source. */
#pragma once

#include "tools/synth/model/source.h"

/* A target, and what it has been told and says of itself. Tables are named bare or with a schema.
 */
typedef struct {
    const Source *source;
    Moment seen;
    SynthNames include, exclude; /* the globs of its filter */
    SynthNames unproven;
    SynthNames relaxed; /* their constraints wait */
    size_t proven;      /* the moment of the last full that it has had to prove itself against */
    /* Where DDL commits by itself, the next link's change shows before the cursor moves. */
    bool shows_next_change;
} Evidence;

bool judge_is_followed(const Evidence *evidence, const char *table);
bool judge_is_unproven(const Evidence *evidence, const char *table);
/* A table may differ if, after the proven moment, it changed with no trace in any link, or was
 * migrated and is listed as unproven. That counts from first to last, and for any table that has
 * its name meanwhile. */
bool judge_may_differ(const Evidence *evidence, const Fingerprint *table, size_t first,
                      size_t last);
/* Appends how the target differs from the source at moment, and is true if it does not. Its schema
 * may be that of any moment up to last, so only the core columns are compared, unless is_settled
 * says that it is that of moment. Then every column, constraint and table counts. */
bool judge_agrees(const Evidence *evidence, size_t moment, size_t last, bool is_settled,
                  Buffer *out);
/* The next moment after this one at which the schema changes. A writer that lags can show that
 * change in a link that ends here. */
size_t judge_schema_horizon(const Source *source, size_t moment);
