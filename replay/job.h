/* replay/job.h: what the parts of one catch-up share. */
#pragma once

#include "replay/log/pass.h"
#include "replay/log/until.h"

typedef struct {
    ReplayParts parts;
    const ReplayOptions *options;
    /* Set only for a rebuild: the tables that it makes. A rebuild logs no warnings. */
    const TableFilter *only;
    const Chain *chain;
    Stop stop;
    Cursor cursor; /* as committed */
    Arena arena;   /* holds the cursor's strings */
    size_t links_applied;
    bool met_stop; /* a transaction beyond the stop's position was seen */
} Job;

typedef bool (*RecordVisitor)(void *context, const Record *record, Error *err);

/* The shares of the memory budget. Two batches exist at a time; the rest is for folding, the driver
 * and the program. */
size_t job_batch_bytes(const Job *job);
size_t job_fetch_bytes(const Job *job);
int64_t job_monotonic_ms(const Job *job);

/* Visits the records of the incrementals from first to just before end. visit may be NULL, to
 * check only that they can be read. */
bool job_visit_links(const Job *job, size_t first, size_t end, RecordVisitor visit, void *context,
                     Error *err);

/* Of schema, the tables that cursor and the job follow. */
const Schema *job_followed(const Job *job, const Cursor *cursor, const Schema *schema,
                           Arena *arena);
/* A cursor for a target that has none, or that starts over, at the end of link. */
Cursor job_new_cursor(Job *job, const Link *link);
/* Notes in cursor that the target has link's schema. */
void job_take_schema(Job *job, Cursor *cursor, const Link *link);
/* Logs text, and keeps it in cursor until a reseed. */
void job_warn_for_good(Job *job, Cursor *cursor, const char *text);
/* For what the chain cannot tell. With --accept-inferred the message becomes such a warning, so it
 * must not differ from row to row. Otherwise this fails with ERROR_REFUSED. */
bool job_accept_doubt(Job *job, Cursor *cursor, Error *err, const char *hint, const char *fmt, ...)
    __attribute__((format(printf, 5, 6)));

/* Readies cursor to be stored over the job's. */
void job_stamp(const Job *job, Cursor *cursor);
/* Takes note that the target has committed cursor. step may be NULL. */
void job_committed(Job *job, const Cursor *cursor, ReplayStep *step);
/* Stores cursor in the open transaction, and commits it. */
bool job_commit(Job *job, Cursor *cursor, ReplayStep *step, Error *err);
/* The same in a transaction of its own. */
bool job_store_cursor(Job *job, Cursor *cursor, Error *err);

/* These tell the observer. */
void job_report_place(const Job *job);
void job_report_progress(const Job *job, const char *what, uint64_t done, uint64_t total);
