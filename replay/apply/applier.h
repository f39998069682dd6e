/* replay/apply/applier.h: reads incrementals record by record, and hands what is new to the target.
 */
#pragma once

#include "replay/apply/cascade.h"
#include "replay/apply/smart.h"

/* The place after a record. */
typedef struct {
    size_t link, chunk;
    uint64_t record;
} Place;

/* Set the first group of members, init pending and transactions, and zero the rest. */
typedef struct {
    Job *job;
    Cursor cursor; /* at the last link that was read */
    Tables tables;
    Cascades cascades;
    bool has_cascades;
    struct Feed *feed; /* has the chunks that apply_first_chunk says, link after link */

    Pending pending;
    Transactions transactions;
    Fragment fragment;
    Place boundary; /* the last place outside any transaction */
    bool took;      /* a new transaction, from the last link */
} Applier;

/* Where reading link begins: at the bookmark if it is resumed, and at its end if the target has all
 * of it from a full. */
Place apply_first_place(const Job *job, size_t link, bool resumes);
/* Reads the link from there to its end, or to the job's stop. A transaction that is left open is
 * forgotten, unless the next link will go on with it. has_next says that one follows under the
 * same schema. */
bool apply_link(Applier *applier, Place from, bool resumes, bool has_next, Error *err);
