/* tools/synth/writer/type.h: the type in a column's spec. */
#pragma once

#include "tools/synth/writer/scan.h"

/* An enum with no name of its own is named after its column. */
SynthType scan_type(Scan *scan, const char *column);
