/* replay/hints.h: the next steps that many refusals share. */
#pragma once

/* A full taken any other way in the same store would destroy the chain. */
#define HINT_ROTATE "restart the writer with --retain-rotate-at-chain-length 1 until it has rotated"
#define HINT_HEAL "a later full heals this: " HINT_ROTATE ", then run this again"
#define HINT_VERIFY "run tailrace verify on the store"
#define HINT_DRIFT \
    "find what differs with tailrace audit, then repair the row or add --reseed --yes"
#define HINT_RESEED "take a new full backup and add --reseed --yes"
/* effect is a literal that says what accepting would do, such as "let it cascade". */
#define HINT_RESEED_OR_ACCEPT(effect) HINT_RESEED "; or add --accept-inferred to " effect
