/* chain/chunk/damage.h: the next step for a chunk whose hash is right and whose content is not. */
#pragma once

#define DAMAGE_HINT "run `tailrace verify` on the store to see what can still be restored"
