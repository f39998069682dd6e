/* tools/synth/model/rules.h: compares the columns, defaults, constraints and indexes of a source's
 * table with those that a target's catalog shows. */
#pragma once

#include "tools/synth/table.h"

/* Each takes in the one before. */
typedef enum {
    RULES_THAT_REFUSE, /* NOT NULL, keys that are not deferrable, and checks */
    RULES_IN_REPLAY,   /* columns, literal defaults and indexes too */
    RULES_ALL,         /* and foreign keys, which some targets get only when they are promoted */
} RuleScope;

/* Words for the first thing that table has and other lacks, or NULL. Unless also is NULL, only what
 * also has too is looked for. The words last until the next call. */
const char *rules_find_lacking(const SynthTable *table, const SynthTable *other,
                               const SynthTable *also, RuleScope scope);
