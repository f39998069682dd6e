/* replay/proof/comparer.h: compares the tables that a cursor lists as due, in a snapshot of the
 * target, on a thread and a connection of its own. Replay goes on meanwhile. It writes nothing. */
#pragma once

#include "replay/proof/expected.h"

typedef struct Comparer Comparer;

typedef struct {
    const char *table;
    enum {
        TABLE_EQUAL,
        TABLE_EQUAL_AS_INFERRED, /* to rows that rest on an inference themselves */
        TABLE_DIFFERS,
        TABLE_FAILED,
    } outcome;
    const Error *failure;
} TableResult;

/* All of it lasts as long as the comparer. */
typedef struct {
    Cursor cursor; /* as the snapshot had it */
    TableResult *tables;
    size_t table_count;
} ComparerReport;

/* Takes the snapshot before it returns. uncounted are the tables that are equal if their count is
 * the full's. The store and the keyring of parts must outlive it. NULL if it gets no connection. */
Comparer *comparer_start(const ReplayParts *parts, Names uncounted, size_t memory_bytes,
                         Error *err);
bool comparer_has_ended(const Comparer *comparer);
/* Waits for the end, and tells observer of the progress. Fails if no table could be compared. */
bool comparer_wait(Comparer *comparer, const ReplayObserver *observer, ComparerReport *out,
                   Error *err);
/* Gives up what is not done. Accepts NULL. */
void comparer_free(Comparer *comparer);

/* Whether target's table has as many rows as right, if it is known how many that has. */
bool comparer_count_agrees(Target *target, const Table *table, const RowSource *right, bool *out,
                           Error *err);
