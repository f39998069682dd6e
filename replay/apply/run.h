/* replay/apply/run.h: one attempt at the links of a span, with their migration and commits. */
#pragma once

#include "replay/apply/span.h"

/* What a retry does differently, after rows did not fit. A zeroed Care is a first attempt. */
typedef struct {
    bool link_by_link; /* commits each link, to find the one at fault */
    Names relax;       /* tables whose constraints give way */
} Care;

/* Set after a failure too. */
typedef struct {
    Span span;
    bool migrates;
    bool lost_good_links; /* whole links were rolled back with the one that failed */
    /* The table, if it was a rule beside its primary key that objected. In the job's arena. */
    const char *blocked;
    bool blocked_was_altered; /* DDL has changed that table, at some time */
} RunReport;

/* Applies the run that begins at from. On failure the target stands at the end of some link. */
bool run_links(Job *job, const Location *from, const Care *care, RunReport *out, Error *err);
