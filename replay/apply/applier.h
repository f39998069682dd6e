/* replay/apply/applier.h: reads a span's links record by record, and hands what is new to
 * Pending. */
#pragma once

#include "replay/apply/cascade.h"
#include "replay/apply/smart.h"
#include "replay/apply/span.h"
#include "replay/schema/migration.h"

/* Its members point at each other, so it must not move. */
typedef struct {
    Job *job;
    Span span;
    Cursor cursor; /* the caller moves it on after each link */
    Tables tables;
    Pending pending;
    Transactions transactions;
    Cascades cascades;
    Fragment fragment;

    Place *starts; /* where reading begins, in each link of the span */
    const ChunkRef **chunks;
    Feed *feed;

    Place boundary; /* the last place outside any transaction */
    bool took;      /* the last link had a new transaction */
} Applier;

/* Borrows job and migration, and starts to fetch. */
void applier_init(Applier *applier, Job *job, const Span *span, const Migration *migration,
                  bool link_by_link);
/* Rolls back whatever is not committed. */
void applier_free(Applier *applier);

/* Reads the span's next incremental to its end, or to the job's stop. A transaction that is left
 * open is forgotten, unless the next link will go on with it. */
bool applier_read_link(Applier *applier, size_t index, Error *err);
