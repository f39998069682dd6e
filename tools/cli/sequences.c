#include "tools/cli/sequences.h"

#include <errno.h>
#include <stdlib.h>

/* MySQL's counters are unsigned, and can lie beyond the numbers that jansson holds. */
static json_t *number_to_json(const char *decimal)
{
    char *end;

    errno = 0;
    long long number = strtoll(decimal, &end, 10);
    return errno || end == decimal || *end ? jsonout_text(decimal) : json_integer(number);
}

json_t *sequences_to_json(SequenceMoves moves)
{
    json_t *list = json_array();

    for (size_t i = 0; i < moves.count; i++)
        json_array_append_new(list,
                              json_pack("{s:o,s:o}", "name", jsonout_text(moves.items[i].name),
                                        "next", number_to_json(moves.items[i].next)));
    return list;
}
