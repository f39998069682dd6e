/* replay/target/common/sets.h: reading a RowSet, and saying why it did not fit. */
#pragma once

#include "replay/target/rows.h"

/* How a row is found by its match columns. */
typedef enum {
    MATCH_EQUAL, /* as the database compares */
    MATCH_EXACT, /* 1.0 is not 1.00, and 'a' is not 'A' */
} Matching;

static inline Matching set_matching(const RowSet *set)
{
    return set->by_key ? MATCH_EQUAL : MATCH_EXACT;
}

/* Whether its changes have an after, with the set columns. */
static inline bool set_has_values(const RowSet *set)
{
    return set->op == ROWS_INSERT || set->op == ROWS_UPDATE;
}

/* Whether its changes have a before, with the match columns. */
static inline bool set_has_match(const RowSet *set)
{
    return set->op != ROWS_INSERT && set->op != ROWS_CLEAR;
}

/* Whether a change that finds no row is a fault. */
static inline bool set_must_find(const RowSet *set)
{
    return set->op == ROWS_UPDATE || set->op == ROWS_DELETE;
}

/* Whether they differ only in their rows. */
bool set_same_shape(const RowSet *a, const RowSet *b);
/* Whether list has every part of index. */
bool column_list_covers(const Table *table, ColumnList list, const Index *index);

/* Leaves fault->set as it is. */
void fault_describe(Fault *fault, int kind, const char *fmt, ...)
    __attribute__((format(printf, 3, 4)));
