#include "base/spelling.h"

#include <ctype.h>
#include <sys/param.h>

enum { LONGEST_WORD = 40 };

/* Edits from a to b, where swapping two neighbours counts as one. */
static size_t edit_distance(Slice a, Slice b)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};

    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differs =
                tolower((unsigned char)a.data[i - 1]) != tolower((unsigned char)b.data[j - 1]);
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.size][b.size];
}

size_t spelling_distance(Slice typed, const char *name)
{
    if (typed.size > LONGEST_WORD || strlen(name) > LONGEST_WORD)
        return SPELLING_TOO_FAR;
    size_t edits = edit_distance(typed, slice_of(name));
    if (edits <= (typed.size > 4 ? 2U : 1U))
        return edits;
    bool is_part = typed.size >= 3 && memmem(name, strlen(name), typed.data, typed.size);
    return is_part ? edits : SPELLING_TOO_FAR;
}
