#include "replay/schema/answers.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/names.h"

/* A kept answer opens with this. A link's opening time outlasts its growth, unlike its id. */
static const char *prefix_of(const Link *link, Arena *arena)
{
    return arena_printf(arena, "%" PRId64 " ", link->created_ns);
}

static Names with_kept(Names given, Names kept, const char *prefix, Arena *arena)
{
    for (size_t i = 0; i < kept.count; i++)
        if (text_starts_with(kept.items[i], prefix))
            given = names_with(given, kept.items[i] + strlen(prefix), arena);
    return given;
}

Answers answers_for_link(Answers given, Answers kept, const Link *link, Arena *arena)
{
    const char *prefix = prefix_of(link, arena);

    return (Answers){with_kept(given.renames, kept.renames, prefix, arena),
                     with_kept(given.fills, kept.fills, prefix, arena)};
}

static Names with_used(Names kept, Names offered, Names used, const Link *link, Arena *arena)
{
    for (size_t i = 0; i < offered.count; i++)
        if (names_contain(used, offered.items[i]))
            kept = names_with(
                kept, arena_printf(arena, "%s%s", prefix_of(link, arena), offered.items[i]), arena);
    return kept;
}

Answers answers_keep(Answers kept, Answers offered, Names used, const Link *link, Arena *arena)
{
    return (Answers){with_used(kept.renames, offered.renames, used, link, arena),
                     with_used(kept.fills, offered.fills, used, link, arena)};
}

static void warn_of_unused(const char *flag, Names given, Names kept, const char *why)
{
    for (size_t i = 0; i < given.count; i++) {
        bool used = false;

        for (size_t j = 0; j < kept.count; j++)
            used |= text_equal(kept.items[j] + strcspn(kept.items[j], " ") +
                                   (strchr(kept.items[j], ' ') != NULL),
                               given.items[i]);
        if (!used)
            log_warn("%s %s matches nothing: no link that was applied %s", flag, given.items[i],
                     why);
    }
}

void answers_warn_of_unused(Answers given, Answers kept)
{
    warn_of_unused("--rename", given.renames, kept.renames, "loses the one name and has the other");
    warn_of_unused("--fill", given.fills, kept.fills, "adds that column");
}
