/* replay/target/rows.h: the unit of work that a target takes. */
#pragma once

#include "chain/chunk/cell.h"

typedef enum {
    ROWS_INSERT,
    ROWS_UPDATE,  /* each change must find its row */
    ROWS_DELETE,  /* likewise */
    ROWS_DISCARD, /* deletes the row if there is one */
    ROWS_ABSENT,  /* changes nothing: no row may match */
    ROWS_CLEAR,   /* empties the table, in a way that a reader's snapshot and a rollback survive */
} RowOp;

/* Places in Table.columns. */
typedef struct {
    const uint16_t *places;
    size_t count;
} ColumnList;

/* The position of place in list, or -1. */
static inline int column_list_find(ColumnList list, size_t place)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.places[i] == place)
            return (int)i;
    return -1;
}

typedef struct {
    const Cell *before; /* holds the match columns */
    const Cell *after;  /* holds the set columns */
} RowChange;

/* Changes of one shape, which may be applied in any order or all at once. */
typedef struct {
    const Table *table;
    RowOp op;
    ColumnList match;
    ColumnList set; /* never a generated column; an insert's other columns take their defaults */
    /* If by_key, match is a unique key, with no NULL and no key twice in the set. Otherwise rows
     * are matched by exact value (NULL finds NULL, 1.0 is not 1.00, 'a' is not 'A'), and each
     * change takes one row of its own, however many are equal. An update that is not by_key, or
     * that changes its match columns, is alone in its set. */
    bool by_key;
    const RowChange *changes;
    size_t count;
} RowSet;

/* Why the rows did not fit. Replay decides whether that is drift or calls for another order. */
typedef struct {
    enum {
        FAULT_NONE,
        FAULT_MISSING,    /* an update or delete found too few rows */
        FAULT_SURPLUS,    /* a key found several rows, or ROWS_ABSENT found one */
        FAULT_CONFLICT,   /* a primary key, unique index or exclusion constraint objected */
        FAULT_CONSTRAINT, /* NOT NULL, a check or a foreign key objected */
    } kind;
    size_t set;       /* which one */
    char detail[256]; /* the database's words, if any */
} Fault;

/* Gets a row with a cell for each column; generated ones are absent. Borrowed for the call, which
 * must not use the same target. */
typedef bool (*RowVisitor)(void *context, const Cell *row, Error *err);
