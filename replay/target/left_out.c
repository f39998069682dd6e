#include "replay/target/left_out.h"

#include "base/text.h"

void left_out_add(LeftOutList *list, const char *kind, const Table *table, const char *name,
                  const char *reason, Arena *arena)
{
    /* The room doubles each time the count reaches a power of two. */
    if ((list->count & (list->count - 1)) == 0) {
        LeftOut *items = arena_alloc(arena, list->count ? 2 * list->count : 1, sizeof *items);

        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = (LeftOut){
        .kind = kind,
        .name = table ? arena_printf(arena, "%s.%s", table->name, name) : arena_strdup(arena, name),
        .reason = arena_strdup(arena, reason),
    };
}

static size_t count_kind(const LeftOut *items, size_t count, const char *kind)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        found += text_equal(items[i].kind, kind);
    return found;
}

void left_out_summarise(LeftOutList list, Buffer *out)
{
    for (size_t i = 0; i < list.count; i++) {
        const char *kind = list.items[i].kind;

        if (count_kind(list.items, i, kind) > 0)
            continue;
        size_t count = count_kind(list.items, list.count, kind);
        if (count > 1 && text_equal(kind, "index"))
            kind = "indexe";
        else if (count > 1 && text_equal(kind, "policy"))
            kind = "policie";
        buffer_printf(out, "%s%zu %s%s", i ? ", " : "", count, kind, text_plural(count));
    }
}
