#include "replay/apply/span.h"

#include <sys/param.h>

#include "replay/schema/migration.h"

/* With file positions a transaction can go on over several links. The cursor then stays in the
 * link where it began, and all of them are read again. */
static bool transactions_span_links(const Cursor *cursor)
{
    return position_style(cursor->place.end) == LOG_FILE_POS;
}

static size_t first_fresh(const Chain *chain, const Cursor *cursor, const Location *from,
                          size_t end)
{
    size_t fresh = from->resumes ? from->next + 1 : from->next;

    /* The target has the schema of the last link that was read. */
    if (from->resumes && cursor->place.link_unfinished)
        for (size_t i = fresh; i < end; i++)
            if (chain->links[i]->created_ns == cursor->schema.created_ns)
                fresh = i + 1;
    return MIN(chain_next_incremental(chain, fresh), end);
}

static size_t last_incremental(const Chain *chain, size_t end)
{
    size_t index = end - 1;

    while (chain->links[index]->is_full)
        index--;
    return index;
}

Span span_from(const Chain *chain, const Cursor *cursor, const Location *location, size_t end)
{
    Span span = {.first = location->next,
                 .resumes = location->resumes,
                 .fresh = first_fresh(chain, cursor, location, end),
                 .schema_link = location->next};

    if (span.resumes && transactions_span_links(cursor))
        span.schema_link = span.fresh < end ? span.fresh : last_incremental(chain, end);
    span.end = span.schema_link + 1;
    return span;
}

void span_extend(Span *span, const Chain *chain, size_t end)
{
    const Schema *schema = chain->links[span->schema_link]->schema;

    for (; span->end < end; span->end++) {
        const Link *link = chain->links[span->end];
        if (!link->is_full && (link->schema != schema || migration_is_forced(link)))
            break;
    }
}

bool span_end_at_break(Span *span, const Chain *chain, const Cursor *cursor, bool stays_whole,
                       Error *err)
{
    bool rereads = cursor->place.link_unfinished && transactions_span_links(cursor);
    Cursor start = *cursor;
    Arena arena = {0};
    size_t first = span->first;

    if (span->resumes)
        cursor_move_to(&start, chain->links[first++], &arena);
    size_t end = locate_first_break(chain, first, span->end, &start, err);
    arena_free(&arena);
    if (end < span->end && (stays_whole || end <= (rereads ? span->fresh : span->first)))
        return false;
    span->end = end;
    return true;
}
