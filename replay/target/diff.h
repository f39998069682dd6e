/* replay/target/diff.h: what differs between two definitions of a table. */
#pragma once

#include "chain/schema.h"

/* In the order in which they can be applied. A changed index or constraint is a drop and an add,
 * and so is a generated column whose expression changed. */
typedef enum {
    STEP_DROP_FOREIGN_KEY,
    STEP_DROP_CHECK,
    STEP_DROP_EXCLUSION,
    STEP_DROP_INDEX,
    STEP_DROP_PRIMARY_KEY,
    STEP_DROP_COLUMN,
    STEP_CHANGE_TYPE,
    STEP_ADD_COLUMN,
    STEP_CHANGE_DEFAULT,
    STEP_DROP_NOT_NULL,
    STEP_SET_NOT_NULL,
    STEP_ADD_PRIMARY_KEY,
    STEP_ADD_INDEX,
    STEP_ADD_EXCLUSION,
    STEP_ADD_CHECK,
    STEP_ADD_FOREIGN_KEY,
} StepKind;

/* Points into the old table for a drop, and into the new one otherwise. */
typedef struct {
    StepKind kind;
    const Column *column;
    const Column *old_column; /* of a column that changes */
    const Index *index;
    const Check *check; /* or exclusion */
    const ForeignKey *foreign_key;
} Step;

typedef struct {
    const Step *items;
    size_t count;
} Steps;

/* Column order, comments and row security make no step. */
Steps diff_tables(const Table *from, const Table *to, Arena *arena);

/* Whether there is no step from one to the other. */
bool diff_same_table(const Table *a, const Table *b);
bool diff_same_type(const Type *a, const Type *b);
bool diff_same_index(const Index *a, const Index *b);
bool diff_same_check(const Check *a, const Check *b);
bool diff_same_foreign_key(const ForeignKey *a, const ForeignKey *b);
