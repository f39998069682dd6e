/* chain/hints.h: the next steps that several faults of a chain have in common. */
#pragma once

/* A full that is taken any other way in the same store destroys the chain. */
#define HINT_ROTATE "restart the writer with --retain-rotate-at-chain-length 1 until it has rotated"
#define HINT_UPGRADE "upgrade tailrace: a newer sluice may have written this chain"
#define HINT_RESTORE "restore the object from another copy of the chain"
#define HINT_DISTRUST "do not trust this copy of the chain"
#define HINT_TAMPERED HINT_DISTRUST "; " HINT_RESTORE
#define HINT_UNFINISHED "wait for the backup to finish, or run it again"
/* For a chunk whose hash is right and whose content is not. */
#define HINT_BAD_CHUNK "run `tailrace verify` on the store to see what can still be restored"
