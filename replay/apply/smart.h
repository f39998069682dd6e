/* replay/apply/smart.h: keeps replay exact in a link that smart compaction may have rewritten.
 *
 * There the changes to a key are merged into one, which moves to a later transaction and keeps its
 * first position. Truncates, key changes and keyless rows are fixed: they never move. Whatever lies
 * inside a transaction that was applied before is still old, so it is skipped as usual. But a
 * merged change may be partly old, and an old insert may have been cancelled, along with the new
 * delete of its row. No manifest says that any of this happened, so it is told from the records. */
#pragma once

#include "replay/apply/retract.h"
#include "replay/log/transactions.h"

/* A link that ends inside a transaction gets all its merged changes there, so that fragment cannot
 * be forgotten. It is held open, and the next link's whole copy is laid over it. The fixed changes
 * keep their order in both, so counting them finds the seam. */
typedef struct {
    uint64_t fixed; /* how many the open transaction has had; the copy counts them off */
    bool held;
    bool copy_began;
} Fragment;

/* Set the first group of members, and zero the rest. */
typedef struct {
    Pending *pending;
    Tables *tables;
    const Transactions *transactions;
    Fragment *fragment; /* outlasts the link */
    size_t link;
    bool resumes;  /* the cursor is inside the link */
    bool cascades; /* replay makes the source's */

    /* What the link has shown so far. */
    bool rewritten;   /* proof of smart compaction */
    bool hollow;      /* a sign of it: a transaction that the target has is empty */
    bool untouched;   /* a sign against: one before the last ends with a movable change */
    bool overlaps;    /* it holds changes that were applied before, so keyed ones must be lenient */
    bool untraceable; /* and which rows those inserted cannot be found out */
    bool deletes;
    bool took; /* a new transaction */

    /* Of the transaction being read. */
    struct {
        bool is_repeat; /* it is the last one that was applied */
        bool is_empty;
        bool has_moved_changes; /* from other transactions */
        bool ends_movable;
    } current;
    Retraction retraction;
    HeldPosition mark_past_stop;
} SmartLink;

/* Fails if the link is beyond telling before it is read. */
bool smart_begin(const SmartLink *smart, Error *err);
void smart_free(SmartLink *smart);

/* Sees each record, after transactions_turn and before replay acts on the turn, which it may make
 * a skip. */
bool smart_see(SmartLink *smart, const Record *record, Turn *turn, Error *err);
/* Sees each change that replay takes. */
void smart_count(SmartLink *smart, const TableChange *taken);
/* Sees the records from the stop on, to learn whether earlier changes were moved among them. */
void smart_see_past_stop(SmartLink *smart, const Record *record);

/* At the link's end: holds the open transaction if that is called for. next_follows says that
 * another link follows under the same schema. */
bool smart_hold(SmartLink *smart, bool next_follows, Error *err);
/* After that: fails if what replay took of the link may not be exact, or warns in cursor. */
bool smart_judge(SmartLink *smart, bool took_any, Cursor *cursor, Error *err);
