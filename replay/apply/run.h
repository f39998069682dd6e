/* replay/apply/run.h: one attempt at the links of a span, with their migration and commits. */
#pragma once

#include "replay/apply/advance.h"
#include "replay/apply/span.h"

/* What a retry does differently, after rows did not fit. A zeroed Care is a first attempt. */
typedef struct {
    bool link_by_link;  /* commits each link, to find the one at fault */
    Names relax;        /* tables whose constraints give way */
    bool judges_rows;   /* the first link is judged by its rows too, even if it changes no schema */
    bool blanks_values; /* old values that the target could not make up or cast are left NULL */
} Care;

/* The names are in the standby's arena. */
typedef struct {
    Span span;
    bool migrates;
    bool limit_met;
    Pause pause;
    const Link *waiting_at;

    /* After a failure. */
    bool lost_good_links;   /* whole links were rolled back with the one that failed */
    const char *objecting;  /* the table, if it was a rule beside its primary key that objected */
    bool may_be_unenforced; /* the source may not hold its rows to that rule */
    bool objecting_was_altered; /* DDL has changed that table, at some time */
    const char *unproven_for;   /* if the rows did not fit an unproven table: why it is that */
    bool reading_failed; /* a doubt was accepted, and the target then refused the schema change */
    bool met_stranger;   /* rows named a table or a column that no schema has */
    Names in_doubt;
} RunReport;

/* Applies the run that begins at from. On failure the target stands at the end of some link. */
bool run_links(Standby *standby, const ApplyOptions *options, const Location *from,
               const Care *care, RunReport *out, Error *err);
