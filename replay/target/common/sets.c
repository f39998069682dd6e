#include "replay/target/common/sets.h"

#include <stdio.h>

static bool same_list(ColumnList a, ColumnList b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.places, b.places, a.count * sizeof *a.places) == 0);
}

bool set_same_shape(const RowSet *a, const RowSet *b)
{
    return a->table == b->table && a->op == b->op && a->by_key == b->by_key &&
           same_list(a->match, b->match) && same_list(a->set, b->set);
}

bool column_list_covers(const Table *table, ColumnList list, const Index *index)
{
    for (size_t i = 0; i < index->part_count; i++) {
        int place = table_column(table, index->parts[i].column);

        if (place < 0 || column_list_find(list, (size_t)place) < 0)
            return false;
    }
    return true;
}

void fault_describe(Fault *fault, int kind, const char *fmt, ...)
{
    va_list args;

    fault->kind = kind;
    va_start(args, fmt);
    vsnprintf(fault->detail, sizeof fault->detail, fmt, args);
    va_end(args);
}
