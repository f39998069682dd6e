#include "tools/cli/options/suggest.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/mem.h"

enum { LONGEST_WORD = 40, TOO_FAR = 100 };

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
            bool differs = tolower((unsigned char)a.data[i - 1]) != b.data[j - 1];
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.size][b.size];
}

/* Counts a typing slip, or a part of the name, such as "delay" for "apply-delay". */
static size_t distance(Slice typed, const char *name)
{
    if (typed.size > LONGEST_WORD || strlen(name) > LONGEST_WORD)
        return TOO_FAR;
    size_t edits = edit_distance(typed, slice_of(name));
    if (edits <= (typed.size > 4 ? 2U : 1U))
        return edits;
    bool is_part = typed.size >= 3 && memmem(name, strlen(name), typed.data, typed.size);
    return is_part ? edits : TOO_FAR;
}

const Command *suggest_command(const char *typed)
{
    /* What other tools call the same job. */
    static const struct {
        const char *word, *command;
    } synonyms[] = {{"sync", "follow"}, {"run", "follow"},       {"list", "inspect"},
                    {"ls", "inspect"},  {"info", "inspect"},     {"log", "changes"},
                    {"diff", "audit"},  {"failover", "promote"}, {"lag", "status"}};
    const Command *best = NULL;
    size_t least = TOO_FAR;

    for (size_t i = 0; i < ARRAY_LEN(synonyms); i++)
        if (slice_is(slice_of(typed), synonyms[i].word))
            return command_find(synonyms[i].command);
    for (const Command *command = commands; command->name; command++) {
        size_t edits = distance(slice_of(typed), command->name);

        if (edits < least) {
            least = edits;
            best = command;
        }
    }
    return best;
}

const Flag *suggest_flag(Slice typed, unsigned command_bits)
{
    const Flag *best = NULL;
    size_t least = TOO_FAR;

    for (const Flag *flag = flags; flag->name; flag++) {
        if (!(flag->commands & command_bits))
            continue;
        for (size_t i = 0; flag_spelling(flag, i); i++) {
            size_t edits = distance(typed, flag_spelling(flag, i));

            if (edits < least) {
                least = edits;
                best = flag;
            }
        }
    }
    return best;
}
