/* replay/log/smart.h: keeps the log exact in a link that smart compaction may have rewritten.
 *
 * Smart compaction merges the changes to a key into one, which moves to a later transaction of the
 * link and keeps its first position. Truncates, key changes and keyless rows are "fixed": they
 * never move. So only the link's end is a state that the source had.
 *
 * Whatever still lies inside a repeated transaction is old, and is left out as usual. But a merged
 * change may be partly old, and an old insert may have been cancelled together with the new delete
 * of its row. No manifest says that any of this happened, so it is told from the records. */
#pragma once

#include "replay/inferences.h"
#include "replay/log/retract.h"
#include "replay/log/transactions.h"

/* A link that ends inside a transaction gets all its merged changes there, so that fragment cannot
 * be aborted. It is held open instead, and the next link's whole copy of the transaction goes on
 * from where the fragment ended. The fixed changes keep their order in both, so counting them finds
 * that point. */
typedef struct {
    uint64_t fixed; /* how many the open transaction has had; the copy counts them off */
    bool held;
    bool copy_began;
} Fragment;

/* Set the first group of members, and zero the rest. */
typedef struct {
    const ChainSource *source;
    size_t link;
    const Transactions *transactions;
    Fragment *fragment;       /* outlasts the link */
    const Bookmark *bookmark; /* if the consumer has part of the link; else NULL */
    RecordVisitor retract;    /* see retraction_find */
    void *context;

    /* The evidence that the link has shown so far. */
    bool rewritten;      /* it surely was */
    bool has_empty_old;  /* it may have been: a transaction that the consumer has is empty */
    bool has_unmoved;    /* it was not: a change that could have moved ends an early transaction */
    bool overlaps;       /* it holds changes that the consumer has had */
    bool untraceable;    /* and which rows those inserted cannot be found out */
    bool deletes;        /* it holds a delete */
    bool has_new_commit; /* it holds a transaction that the consumer lacks */

    /* Of the transaction being read. */
    struct {
        bool is_repeat; /* it is the last one that the consumer has */
        bool is_empty;
        bool has_moved_changes; /* from other transactions */
        bool ends_movable;
    } current;
    Retraction retraction;
} SmartLink;

/* How the reading of a link ended. */
typedef struct {
    bool limit_met;
    bool took_transaction;
    bool next_follows; /* the next link is read straight after it, under the same schema */
} SmartEnd;

/* Fails if the link cannot be exact, whatever its records say. */
bool smart_begin(const SmartLink *smart, Error *err);
void smart_free(SmartLink *smart);

/* Sees each record, after transactions_turn and before the log acts on the turn, which this may
 * make a skip. */
bool smart_see(SmartLink *smart, const Record *record, Turn *turn, Error *err);
/* Sees each change that the log passes on. */
void smart_count(SmartLink *smart, const Record *record);
/* At the link's end: holds the open transaction if that is called for. Then it fails, or warns, if
 * what the consumer got of the link may not be exact. */
bool smart_end(SmartLink *smart, SmartEnd end, Inferences *inferences, Error *err);
bool smart_seems_rewritten(const SmartLink *smart);
