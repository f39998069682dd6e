/* replay/apply/cascade.h: makes the changes that MySQL's foreign keys make, and its log leaves
 * out. */
#pragma once

#include "replay/apply/children.h"

typedef struct {
    Pending *pending;
    Tables *tables;
    const Schema *schema; /* the link's, for its foreign keys */
    bool exist;           /* in it, or in tables->previous */
    Map by_parent;
    Children **all; /* one for each rule that has been met */
    size_t count;
    Arena arena;
} Cascades;

/* Borrows all three. */
void cascades_init(Cascades *cascades, Pending *pending, Tables *tables, const Schema *schema);
void cascades_free(Cascades *cascades);

/* Adds change to the open transaction, and all that follows from it. */
bool cascades_add(Cascades *cascades, TableChange change, Error *err);
