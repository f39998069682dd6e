#include "replay/names.h"

#include "base/text.h"

static const char *join(const char *outer, Slice inner, Arena *arena)
{
    return arena_printf(arena, "%s%s%.*s", outer, *outer ? "." : "", (int)inner.size, inner.data);
}

const char *names_qualify(const char *schema, const char *table, Arena *arena)
{
    return join(schema, slice_of(table), arena);
}

const char *names_of_table(const Table *table, Arena *arena)
{
    return names_qualify(table->schema, table->name, arena);
}

const char *names_of_column(const Table *table, Slice column, Arena *arena)
{
    return join(names_of_table(table, arena), column, arena);
}

Names names_with(Names names, const char *name, Arena *arena)
{
    return names_contain(names, name) ? names : names_append(names, (Names){&name, 1}, arena);
}

Names names_with_all(Names names, Names more, Arena *arena)
{
    for (size_t i = 0; i < more.count; i++)
        names = names_with(names, more.items[i], arena);
    return names;
}

Names names_append(Names names, Names more, Arena *arena)
{
    const char **items = arena_alloc(arena, names.count + more.count, sizeof *items);

    for (size_t i = 0; i < names.count; i++)
        items[i] = names.items[i];
    for (size_t i = 0; i < more.count; i++)
        items[names.count + i] = arena_strdup(arena, more.items[i]);
    return (Names){items, names.count + more.count};
}

Names names_without(Names names, const char *name, Arena *arena)
{
    const char **items = arena_alloc(arena, names.count, sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < names.count; i++)
        if (!text_equal(names.items[i], name))
            items[count++] = names.items[i];
    return (Names){items, count};
}

Names names_copy(Names names, Arena *arena)
{
    return names_append((Names){0}, names, arena);
}
