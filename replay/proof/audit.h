/* replay/proof/audit.h: compares a target with the chain at the target's own cursor. It takes no
 * lock, so the follower may go on meanwhile. */
#pragma once

#include "replay/proof/compare.h"
#include "replay/replay.h"

typedef struct {
    const Table *table;
    Difference difference;
    bool absent; /* the target has no such table */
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
    return difference_rows(&table->difference) == 0 && !table->absent;
}
