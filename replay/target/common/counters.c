#include "replay/target/common/counters.h"

#include <inttypes.h>

#include "base/text.h"

/* A default names it as in nextval('s'), nextval('app.s') or nextval('"S"'). */
static bool feeds(const Sequence *sequence, const Table *table, const Column *column)
{
    const char *text = column->default_text;
    size_t size = strlen(sequence->name);

    for (const char *at = text; size && (at = strstr(at, sequence->name)); at++)
        if (at > text && strchr("'\".", at[-1]) && (at[size] == '\'' || at[size] == '"'))
            return true;
    return text_equal(sequence->owner_table, table->name) &&
           text_equal(sequence->owner_column, column->name);
}

int64_t counter_next_value(const Table *table, const Column *column, Sequences sequences,
                           int64_t highest, int64_t margin)
{
    int64_t next;

    for (size_t i = 0; i < sequences.count; i++) {
        const Sequence *sequence = &sequences.items[i];

        if (sequence->last_value_valid && sequence->is_called && sequence->last_value > highest &&
            feeds(sequence, table, column))
            highest = sequence->last_value;
    }
    if (__builtin_add_overflow(highest, margin, &next) || next == INT64_MAX)
        return INT64_MAX;
    return next + 1;
}

SequenceMove counter_move(const Table *table, const Column *column, uint64_t next, Arena *arena)
{
    return (SequenceMove){.name = arena_printf(arena, "%s.%s", table->name, column->name),
                          .next = arena_printf(arena, "%" PRIu64, next)};
}
