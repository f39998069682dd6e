/* replay/start/prepared.h: finds the tables that the operator has made for a full, and whether they
 * can take its rows. It changes nothing, so `check` foresees what a seed will say. */
#pragma once

#include "chain/chain.h"
#include "replay/target/target.h"

typedef struct {
    bool *found; /* for each table of the full: the target has it, and it can be used */
    size_t found_count;
    bool has_misfit; /* after a failure: a table is empty, but does not fit */
} Prepared;

/* For a target with no cursor. full is what it follows of the schema of the chain's links[index].
 * Each of those tables that it has must be empty and fit; else this is ERROR_REFUSED, and names the
 * table. So is a target that has only other tables. */
bool prepared_find(Target *target, const Chain *chain, size_t index, const Schema *full,
                   Arena *arena, Prepared *out, Error *err);
/* For the reseed of a prepared target, which holds the tables of old. One that fits neither its
 * definition there nor the full's is not found, and so is replaced, with a warning. */
bool prepared_find_again(Target *target, const Schema *old, const Schema *full, Arena *arena,
                         Prepared *out, Error *err);
