#include "replay/start/choose.h"

#include "base/text.h"
#include "replay/cursor/locate.h"
#include "replay/start/prepared.h"

bool choose_full(Target *target, const Chain *chain, size_t newest, size_t end, CursorPolicy policy,
                 Arena *arena, FullChoice *out, Error *err)
{
    const Schema *tried = NULL;
    Survey survey = {0};

    *out = (FullChoice){.index = newest};
    if (!target->ops->survey(target, arena, &survey, err))
        return false;
    bool is_unfinished = out->has_leftovers = survey.unfinished_seed;
    if (!is_unfinished && survey.tables.count == 0)
        return true;

    for (size_t index = newest + 1; index-- > chain->first_read;) {
        const Link *full = chain->links[index];
        Error older = {0};
        Prepared prepared;

        if (!full->is_full || (is_unfinished ? !text_starts_with(survey.unfinished_seed, full->id)
                                             : full->schema == tried))
            continue;
        Cursor cursor = cursor_new(chain, full, policy, arena);
        if (index < newest && locate_first_break(chain, index + 1, end, &cursor, &older) < end)
            return is_unfinished;
        if (is_unfinished) {
            *out = (FullChoice){.index = index, .resumes = true};
            return true;
        }
        Error *cause = index == newest ? err : &older;
        if (prepared_find(target, chain, index, cursor_followed(&cursor, full->schema, arena),
                          arena, &prepared, cause)) {
            *out = (FullChoice){.index = index, .prepared_count = prepared.found_count};
            return true;
        }
        if (!prepared.has_misfit && index == newest)
            return false;
        if (cause->kind != ERROR_REFUSED) {
            *err = *cause;
            return false;
        }
        tried = full->schema;
    }
    out->wants_older = chain->first_read > 0;
    return is_unfinished;
}
