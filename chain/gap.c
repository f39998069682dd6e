#include "chain/gap.h"

Position gap_start(const Chain *chain, size_t index)
{
    /* A follower passes the rotated full by. */
    if (chain->links[index]->gap == GAP_ROTATION)
        index--;
    for (; index > 0 && chain->links[index - 1]; index--)
        if (!position_is_empty(chain->links[index - 1]->end))
            return chain->links[index - 1]->end;
    return POSITION_NONE;
}

const char *gap_name(Gap gap)
{
    if (gap == GAP_NONE)
        return "";
    return gap == GAP_POSSIBLE ? "possible gap" : "gap";
}

void gap_describe(const Chain *chain, size_t index, Buffer *out)
{
    const Link *link = chain->links[index];
    Position from = gap_start(chain, index);

    buffer_printf(out, "%s before %.8s: ", gap_name(link->gap), link->id);
    if (link->gap != GAP_POSSIBLE)
        buffer_printf(out, "%s covers %s to %s",
                      link->gap == GAP_ROTATION ? "only its full" : "no link",
                      position_format(from).text, position_format(link->start).text);
    else if (position_is_empty(from))
        buffer_puts(out, "nothing records where it took over");
    else
        buffer_printf(out, "changes after %s may have been skipped", position_format(from).text);
}
