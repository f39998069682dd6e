/* replay/apply/span.h: chooses the links of the next run: those that share the target's schema, or
 * one that changes it. Pure. */
#pragma once

#include "replay/cursor/locate.h"
#include "replay/job.h"

/* Indexes into the job's chain. The fulls among them are passed over. */
typedef struct {
    size_t first, end;
    bool resumes;       /* first is the cursor's own link */
    size_t fresh;       /* the first link that was never read; those before it are read again */
    size_t schema_link; /* the one whose schema the run ends with */
} Span;

/* The shortest run from location, which lies before the job's stop. */
Span span_from(const Job *job, const Location *location);
/* Takes in the links after it that need no migration. */
void span_extend(const Job *job, Span *span);
/* Ends span before its first link that does not join on. Fails with that link's error if this
 * leaves nothing new, or if span must stay whole. */
bool span_end_at_break(const Job *job, Span *span, bool stays_whole, Error *err);
