/* replay/apply/smart.h: keeps replay exact in a link that smart compaction may have rewritten.
 *
 * There the changes to a key are merged into one, which moves to a later transaction and keeps its
 * first position. Whatever lies inside a transaction that was applied before is still old, so it is
 * skipped as usual. But a merged change may be partly old, and an old insert may have been
 * cancelled, along with the new delete of its row. */
#pragma once

#include "replay/apply/pending.h"
#include "replay/transactions.h"

/* A link that ends inside a transaction gets all its merged changes there, so that fragment cannot
 * be forgotten. It is held open, and the next link's whole copy is laid over it. Changes that
 * compaction never moves keep their order in both, so counting them finds the seam. */
typedef struct {
    uint64_t fixed; /* how many of those the open transaction has had */
    bool held;
    bool rejoined; /* the copy has begun */
} Fragment;

typedef struct {
    Pending *pending;
    Tables *tables;
    Fragment *fragment;
    size_t link;
    bool resumes;   /* the cursor is inside the link */
    bool cascades;  /* replay makes the source's */
    bool rewritten; /* it shows that it was smart-compacted */
    bool overlaps;  /* it holds changes that were applied before, so keyed ones must be lenient */
    bool blind;     /* which rows those inserted cannot be found out */
    bool deletes;   /* it deletes keyed rows */
    bool took;      /* it has a new transaction */
    bool moved_in;  /* the current transaction holds changes of others */
    bool is_empty;  /* the current transaction, so far */
    bool stays;     /* it ends, so far, with a change that smart compaction would have moved */
    bool untouched; /* a transaction before the last ends so */
    bool hollow;    /* one that the target has is empty, and may have been emptied */
    bool repeats;   /* the current transaction is the last one applied */
    Map kept;       /* the keys that it still writes itself */
} SmartLink;

/* Sees each record of the link, after transactions_turn and before replay acts on the turn, which
 * it may make a skip. */
bool smart_see(SmartLink *smart, const Transactions *t, const Record *record, Turn *turn,
               Error *err);
/* Sees each change that replay takes. */
void smart_count(SmartLink *smart, const Mapped *mapped, const Change *change);
/* At the link's end: holds the open transaction if that is called for. may_hold says that another
 * link follows under the same schema. */
bool smart_hold(SmartLink *smart, const Transactions *t, bool may_hold, Error *err);
/* Fails if the link cannot be applied exactly. cut says that replay leaves out a transaction that
 * it has read, being unfinished or past the stop. */
bool smart_judge(SmartLink *smart, bool cut, Cursor *cursor, Error *err);
void smart_free(SmartLink *smart);
