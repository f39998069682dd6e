/* tools/synth/notation/type.h: the type in a column's spec. */
#pragma once

#include "tools/synth/notation/words.h"

/* An enum with no name of its own is named after its column. */
SynthType words_type(Words *scan, const char *column);
