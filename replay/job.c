#include "replay/job.h"

#include <stdarg.h>

#include "base/log.h"
#include "base/mem.h"
#include "replay/cursor/locate.h"
#include "replay/log/transactions.h"
#include "replay/names.h"

enum { DEFAULT_BUDGET_MIB = 256, BATCHES_IN_BUDGET = 24, FETCHES_IN_BUDGET = 16 };

static size_t budget_bytes(const Job *job)
{
    return job->options->memory_bytes ? job->options->memory_bytes : DEFAULT_BUDGET_MIB * MIB;
}

size_t job_batch_bytes(const Job *job)
{
    return budget_bytes(job) / BATCHES_IN_BUDGET;
}

size_t job_fetch_bytes(const Job *job)
{
    return budget_bytes(job) / FETCHES_IN_BUDGET;
}

int64_t job_monotonic_ms(const Job *job)
{
    return job->parts.clock->monotonic_ms(job->parts.clock);
}

bool job_visit_links(const Job *job, size_t first, size_t end, RecordVisitor visit, void *context,
                     Error *err)
{
    const Record *record;
    Pass pass;
    bool ok;

    pass_start(&pass, &job->parts, job->chain, (Place){.link = first}, end, job_fetch_bytes(job));
    do {
        ok = pass_read(&pass, &record, err) && (!record || !visit || visit(context, record, err));
    } while (ok && record);
    pass_free(&pass);
    return ok;
}

const Schema *job_followed(const Job *job, const Cursor *cursor, const Schema *schema, Arena *arena)
{
    schema = filter_schema(&cursor->filter, schema, arena);
    return job->only ? filter_schema(job->only, schema, arena) : schema;
}

void job_take_schema(Job *job, Cursor *cursor, const Link *link)
{
    cursor->schema = link->schema->text;
    cursor->schema_digest = cursor_schema_digest(link->schema, &job->arena);
    cursor->schema_created_ns = link->created_ns;
    cursor->tightening = false;
}

Cursor job_new_cursor(Job *job, const Link *link)
{
    const TableFilter *given = &job->options->filter;
    Cursor cursor = {
        .source_engine = job->chain->source_engine,
        .system = "",
        .end = POSITION_NONE,
        .commit = link->end,
        .floor = transactions_floor_after_full(link->end),
        .filter = filter_is_empty(given) ? job->cursor.filter : *given,
        .accepted_gaps = job->cursor.accepted_gaps,
    };

    cursor_move_to(&cursor, link, &job->arena);
    job_take_schema(job, &cursor, link);
    if (link->redacted)
        job_warn_for_good(job, &cursor, "the chain is redacted: some values are not the source's");
    return cursor;
}

void job_warn_for_good(Job *job, Cursor *cursor, const char *text)
{
    if (!job->only && !names_contain(cursor->warnings, text))
        log_warn("%s", text);
    cursor->warnings = names_with(cursor->warnings, text, &job->arena);
}

bool job_accept_doubt(Job *job, Cursor *cursor, Error *err, const char *hint, const char *fmt, ...)
{
    Buffer text = {0};
    va_list args;

    va_start(args, fmt);
    buffer_vprintf(&text, fmt, args);
    va_end(args);
    if (job->options->accept_inferred)
        job_warn_for_good(job, cursor, buffer_text(&text));
    else
        error_set(err, ERROR_REFUSED, hint, "%s", buffer_text(&text));
    buffer_free(&text);
    return job->options->accept_inferred;
}

void job_stamp(const Job *job, Cursor *cursor)
{
    cursor->generation = job->cursor.generation;
    cursor->origin = job->chain->origin;
    cursor->is_signed = job->cursor.is_signed || job->chain->is_signed;
    cursor->verified = job->cursor.verified || job->chain->verified;
    cursor->moved_ms = job->parts.clock->unix_ms(job->parts.clock);
    cursor->apply_delay_ms = job->options->apply_delay_ms;
    cursor->diverged = "";
}

void job_committed(Job *job, const Cursor *cursor, ReplayStep *step)
{
    const ReplayObserver *observer = &job->options->observer;

    job->cursor = *cursor;
    job->cursor.generation++;
    job->cursor.schema = NULL;
    if (!step)
        return;
    job->links_applied += step->links;
    step->cursor = &job->cursor;
    if (observer->committed)
        observer->committed(observer->context, step);
    job_report_place(job);
}

bool job_commit(Job *job, Cursor *cursor, ReplayStep *step, Error *err)
{
    Target *target = job->parts.target;

    job_stamp(job, cursor);
    if (!cursor_write(target, cursor, err) || !target->ops->commit(target, err))
        return false;
    job_committed(job, cursor, step);
    return true;
}

bool job_store_cursor(Job *job, Cursor *cursor, Error *err)
{
    Target *target = job->parts.target;

    return target->ops->begin(target, TX_WRITE, err) && job_commit(job, cursor, NULL, err);
}

void job_report_place(const Job *job)
{
    const ReplayObserver *observer = &job->options->observer;
    Location location;
    Error ignored;

    if (observer->located && locate_cursor(job->chain, &job->cursor, &location, &ignored))
        observer->located(observer->context, job->chain, &job->cursor, location.next);
}

void job_report_progress(const Job *job, const char *what, uint64_t done, uint64_t total)
{
    const ReplayObserver *observer = &job->options->observer;

    if (observer->progress)
        observer->progress(observer->context, what, done, total);
}
