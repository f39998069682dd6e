/* replay/query/constraints.h: how unique keys and foreign keys make one row's statement wait for
 * another's. Pure.
 *
 *   Under a       a statement that        waits for one that
 *   unique key    takes a value           gives that value up
 *   foreign key   points at a parent      makes that parent
 *   foreign key   removes a parent        stops a child pointing at it
 *
 * Each value is reduced to a hash. Values that the database may take for equal hash alike; that
 * two others do so too costs only a needless wait. */
#pragma once

#include "replay/target/script.h"

typedef enum {
    CONSTRAINT_UNIQUE,
    CONSTRAINT_CHILD,  /* a foreign key of this table */
    CONSTRAINT_PARENT, /* a foreign key that points at this table */
} ConstraintKind;

typedef struct {
    ConstraintKind kind;
    ColumnList columns;
    const Index *index;       /* of a unique key */
    const ForeignKey *key;    /* of the other two */
    ColumnList child_columns; /* of CONSTRAINT_PARENT */
    bool is_guess; /* a predicate or an expression may keep equal values from colliding */
} Constraint;

/* A table, with those of its constraints that are checked at each statement. */
typedef struct {
    ScriptTable script;
    const Constraint *items;
    size_t count;
} Constraints;

/* The primary key, else a unique key with no nullable column, else no column. */
ColumnList constraints_row_key(const Table *table, Arena *arena);
/* table is one of schema's. The result borrows both, and lives in arena. */
Constraints constraints_of(const Schema *schema, const Table *table, Arena *arena);

/* Whether change waits for another under constraint, or lets others go on. The hashes of the two
 * are equal. */
bool constraint_waits(const Table *table, const Constraint *constraint, RowChange change,
                      uint64_t *hash);
bool constraint_frees(const Table *table, const Constraint *constraint, RowChange change,
                      uint64_t *hash);

/* Whether a foreign key that cascades, or sets NULL or a default, points at that unique key. */
bool constraints_cascade_from(const Constraints *constraints, const Constraint *unique);
/* These two change row so that it no longer holds its value under constraint, and say whether they
 * could. The first sets NULL. The second is for a unique key, and makes up a value in arena that no
 * row is likely to have; serial tells apart those that exist at one time. */
bool constraints_set_null(const Constraints *constraints, const Constraint *constraint, Cell *row);
bool constraints_set_spare(const Constraints *constraints, const Constraint *unique,
                           unsigned serial, Cell *row, Arena *arena);
