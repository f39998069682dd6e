/* replay/apply/children.h: finds the rows that a foreign key ties to a parent's row.
 *
 * The source compares text by its collation, and a target by its bytes. So for a key with such
 * text, the child table is read once to learn how it spells each value, and every spelling is then
 * looked up. Plain lower and upper case are always tried, and need not be kept. */
#pragma once

#include "replay/apply/cascade_rules.h"
#include "replay/apply/pending.h"

/* Set rule and pending, and zero the rest. */
typedef struct {
    const CascadeRule *rule;
    Pending *pending;
    enum {
        SPELLINGS_UNREAD,
        SPELLINGS_KNOWN,
        SPELLINGS_TOO_MANY, /* for the memory budget, so each search reads the whole table */
    } state;
    uint64_t rollbacks; /* Pending's, when they were read: another may bring rows back */
    Map spellings;      /* by the folded key */
    Arena arena;
} Children;

typedef struct {
    const Cell **items; /* the caller frees the list; the rows are in the batch's cells */
    size_t count;
    bool may_be_others; /* only the collation's own rules tell whether all are this parent's */
} Rows;

void children_free(Children *children);
/* Call it for each row that is written to the child table. */
void children_note(Children *children, const Cell *row);
/* Fills an empty out with the children of the row that parent, which is in the batch, changes. */
bool children_find(Children *children, const Change *parent, Rows *out, Error *err);

/* A copy of child, or a blank row for NULL, that points at parent. With no parent it holds
 * NULLs. */
Cell *child_pointing_at(const CascadeRule *rule, const Cell *child, const Cell *parent,
                        Arena *arena);
