/* replay/apply/cascade.h: makes the changes that MySQL's foreign keys make, and its log leaves out.
 */
#pragma once

#include "replay/apply/pending.h"

/* Set the first group of members, and zero the rest. */
typedef struct {
    Pending *pending;
    Tables *tables;
    const Schema *schema;   /* the link's, for its foreign keys */
    const Schema *previous; /* before this link's change, for those that it drops; may be NULL */

    Map by_parent;
    Arena arena;
} Cascades;

void cascades_free(Cascades *cascades);
/* Adds change to the open transaction, and all that follows from it. */
bool cascades_add(Cascades *cascades, Mapped *mapped, Change change, Error *err);

bool cascades_exist(const Schema *schema);
/* ERROR_USAGE if filter takes a table, but not one whose changes cascade into it. */
bool cascades_check_filter(const Schema *schema, const TableFilter *filter, Error *err);
