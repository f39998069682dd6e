#include "replay/query/point.h"

#include "base/timefmt.h"

Anchor point_anchor(const Until *point)
{
    switch (point->kind) {
    case UNTIL_LINK:
        return (Anchor){.kind = FROM_PREFIX, .id = point->text};
    case UNTIL_POSITION:
        return (Anchor){.kind = FROM_POSITION, .position = point->text};
    case UNTIL_TIME:
        return (Anchor){.kind = FROM_TIME, .created_ns = point->unix_ms * NS_PER_MS};
    default:
        return (Anchor){.kind = FROM_START};
    }
}
