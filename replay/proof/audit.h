/* replay/proof/audit.h: compares a target with the chain at the target's own cursor, and may repair
 * it. Comparing takes no lock, so the follower may go on meanwhile. */
#pragma once

#include "replay/proof/compare.h"
#include "replay/replay.h"

typedef struct {
    const Table *table;
    Difference difference;
    bool absent;   /* the target had no such table */
    bool repaired; /* it differed, and no longer does */
    /* It differs, but the chain may be what is wrong, as expected_is_outdated and
     * expected_is_unsure tell. Such a table is not repaired. */
    bool ahead_of_chain;
} TableAudit;

typedef struct {
    Cursor cursor;
    TableAudit *tables;
    size_t table_count;
    bool equal;  /* after any repair */
    Arena arena; /* holds all of the above */
} Audit;

typedef struct {
    TableFilter filter;
    bool repair; /* takes the follower's lock, and writes the rows that differ in one transaction */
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

/* Logs what the audit could not cover, and what may explain its differences. */
void audit_log_caveats(const Audit *audit);
