/* replay/query/point.h: reads as much of a chain as a point in it calls for. */
#pragma once

#include "replay/replay.h"

/* Reaches back to the link that holds point. Where no point is given, that is the first link. */
Anchor point_anchor(const Until *point);
