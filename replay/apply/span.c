#include "replay/apply/span.h"

#include <sys/param.h>

#include "replay/schema/migration.h"

/* With file positions a transaction can go on over several links. The cursor then stays in the
 * link where it began, and all of them are read again. */
static bool transactions_span_links(const Job *job)
{
    return position_style(job->cursor.end) == LOG_FILE_POS;
}

static size_t first_fresh(const Job *job, const Location *from)
{
    size_t fresh = from->resumes ? from->next + 1 : from->next;

    /* The target has the schema of the last link that was read. */
    if (from->resumes && job->cursor.link_unfinished)
        for (size_t i = fresh; i < job->stop.limit; i++)
            if (job->chain->links[i]->created_ns == job->cursor.schema_created_ns)
                fresh = i + 1;
    return MIN(locate_incremental(job->chain, fresh), job->stop.limit);
}

static size_t last_incremental(const Job *job)
{
    size_t index = job->stop.limit - 1;

    while (job->chain->links[index]->is_full)
        index--;
    return index;
}

Span span_from(const Job *job, const Location *location)
{
    Span span = {.first = location->next,
                 .resumes = location->resumes,
                 .fresh = first_fresh(job, location),
                 .schema_link = location->next};

    if (span.resumes && transactions_span_links(job))
        span.schema_link = span.fresh < job->stop.limit ? span.fresh : last_incremental(job);
    span.end = span.schema_link + 1;
    return span;
}

void span_extend(const Job *job, Span *span)
{
    const Schema *schema = job->chain->links[span->schema_link]->schema;

    for (; span->end < job->stop.limit; span->end++) {
        const Link *link = job->chain->links[span->end];
        if (!link->is_full && (link->schema != schema || migration_is_forced(link)))
            break;
    }
}

bool span_end_at_break(const Job *job, Span *span, bool stays_whole, Error *err)
{
    bool rereads = job->cursor.link_unfinished && transactions_span_links(job);
    Cursor cursor = job->cursor;
    Arena arena = {0};
    size_t first = span->first;

    if (span->resumes)
        cursor_move_to(&cursor, job->chain->links[first++], &arena);
    size_t end = locate_first_break(job->chain, first, span->end, &cursor, err);
    arena_free(&arena);
    if (end < span->end && (stays_whole || end <= (rereads ? span->fresh : span->first)))
        return false;
    span->end = end;
    return true;
}
