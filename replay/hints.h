/* replay/hints.h: the next steps that many refusals share. */
#pragma once

#include "chain/hints.h"

#define HINT_HEAL "a later full heals this: " HINT_ROTATE ", then run this again"
#define HINT_VERIFY "run tailrace verify on the store"
#define HINT_DRIFT                                                                                 \
    "run tailrace audit --repair, then this again; if the audit finds nothing, the chain lacks a " \
    "change: follow with --heal, or --reseed --yes"
#define HINT_RESEED "add --reseed --yes once the store has a later full; to get one, " HINT_ROTATE
/* effect is a literal that says what accepting does, and what that may lose. */
#define HINT_HEAL_OR_ACCEPT(effect) HINT_HEAL ". Or add --accept-inferred, which " effect
#define HINT_RESEED_OR_ACCEPT(effect) HINT_RESEED ". Or add --accept-inferred to " effect
