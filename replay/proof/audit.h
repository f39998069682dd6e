/* replay/proof/audit.h: compares a target with the chain at the target's own cursor. It takes no
 * lock, so the follower may go on meanwhile. */
#pragma once

#include "replay/replay.h"

enum { AUDIT_MOST_EXAMPLES = 3 };

typedef struct {
    const Table *table;
    uint64_t rows; /* that the chain gives it */
    /* In a table with no primary key, a changed row counts as one missing and one extra. */
    uint64_t missing, extra, different;
    bool absent;                               /* the target has no such table */
    const char *examples[AUDIT_MOST_EXAMPLES]; /* keys of such rows: "id=5" */
    size_t example_count;
} TableAudit;

typedef struct {
    Cursor cursor;
    TableAudit *tables;
    size_t table_count;
    bool equal;
    Arena arena; /* holds all of the above */
} Audit;

typedef struct {
    TableFilter filter;
    size_t memory_bytes;     /* 0 for the default; the chain's copy spills to an encrypted file */
    ReplayObserver observer; /* only its progress is used */
} AuditOptions;

/* A difference is a result. A value that the chain does not hold, such as that of a generated
 * column or an inferred one, is not compared. Call audit_free either way. */
bool audit_target(const ReplayParts *parts, const AuditOptions *options, Audit *out, Error *err);
void audit_free(Audit *audit);

static inline bool audit_table_is_equal(const TableAudit *table)
{
    return !table->missing && !table->extra && !table->different && !table->absent;
}
