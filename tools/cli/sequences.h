/* tools/cli/sequences.h: reports where restore and promote have set the sequences. */
#pragma once

#include "base/jsonout.h"
#include "replay/target/target.h"

json_t *sequences_to_json(SequenceMoves moves);
