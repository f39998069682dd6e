/* replay/hints.h: the next steps that many refusals share. */
#pragma once

#define HINT_VERIFY "run tailrace verify on the store"
#define HINT_DRIFT \
    "find what differs with tailrace audit, then repair the row or add --reseed --yes"
#define HINT_RESEED "take a new full backup and add --reseed --yes"
/* effect is a literal that says what accepting would do, such as "let it cascade". */
#define HINT_RESEED_OR_ACCEPT(effect) HINT_RESEED "; or add --accept-inferred to " effect
