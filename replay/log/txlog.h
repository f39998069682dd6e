/* replay/log/txlog.h: the transaction log. It turns links into the transactions that the source
 * committed, each once, and is the only code that knows how a chain hides them:
 *
 * - A repeat is a transaction that a link sends again, or that a rotated full already holds. It is
 *   left out.
 * - A fragment is the start of a transaction that its link does not finish. It is aborted, or,
 * where the next link goes on with it, kept open.
 * - Smart compaction merges the changes to a row and moves them; see replay/log/smart.h.
 *
 * A consumer is called with events, in this order:
 *
 *   link        = (transaction | RETRACT | SNAPSHOT)* FILL* LINK_END
 *   transaction = BEGIN (CHANGE | RETRACT | LINK_END)* (COMMIT | ABORT)
 *
 * The log knows no target. Not thread-safe. */
#pragma once

#include "replay/inferences.h"
#include "replay/log/limit.h"
#include "replay/log/records.h"
#include "replay/log/transactions.h"

typedef struct TxLog TxLog;

typedef enum {
    EVENT_BEGIN,
    EVENT_CHANGE,
    EVENT_COMMIT,
    EVENT_ABORT, /* forget the changes since the last BEGIN */
    /* Delete this row, if it is there, and never undo that. Smart compaction merged its insert,
     * which the consumer has had, with later changes. The record holds the primary key. */
    EVENT_RETRACT,
    /* An update that gives an old row its value of an added column. Newer writers read these from
     * the source after the window closed, so the row may not be there yet. */
    EVENT_FILL,
    /* The next transaction is the first that the watched snapshot lacks; see txlog_watch. */
    EVENT_SNAPSHOT,
    EVENT_LINK_END, /* also comes when the limit is met inside the link */
} EventKind;

/* Whether the consumer may have had a change before. */
typedef enum {
    CHANGE_IS_NEW,
    CHANGE_MAY_BE_MERGED, /* with an older change, if its table has a primary key */
    CHANGE_MAY_REPEAT,    /* Vitess: nothing tells whether the writer sent it twice */
} Novelty;

/* The pointers last for the call. */
typedef struct {
    EventKind kind;
    size_t link;
    const Record *record; /* CHANGE, RETRACT and FILL */
    /* BEGIN and COMMIT: the record's. CHANGE: empty, unless the change cannot be aborted and this
     * is where it took effect. */
    Position position;

    Novelty novelty; /* CHANGE */
    bool moved;      /* CHANGE: smart compaction took it out of its own transaction */

    /* COMMIT: the changes belong to the last transaction, and were stored after its end. */
    bool continues_last;

    bool cut_short; /* LINK_END: the link ends inside a transaction */
    bool rewritten; /* LINK_END: smart compaction seems to have rewritten the link */
} Event;

typedef enum {
    /* To arrive at the source's rows. Reading fails wherever the events would lead to a state that
     * the source never had. */
    READ_EXACTLY,
    /* To list what the chain records. Nothing is retracted, filled or refused for being inexact. */
    READ_AS_RECORDED,
} ReadMode;

typedef struct {
    ChainSource source;
    ReadMode mode;
    Limit limit; /* only its position is used; txlog_read is told which links to read */

    /* What the consumer has already. */
    Floor floor;
    Position commit;
    const Bookmark *bookmark; /* if it has part of the first link; else NULL */

    /* For READ_EXACTLY. */
    Inferences *inferences;
    Names accepted_gaps; /* see gap_is_accepted */

    void *context;
    bool (*consume)(void *context, const Event *event, Error *err);
    /* Called every few thousand records, with a link's id. May be NULL. */
    void (*progress)(void *context, const char *what, uint64_t done, uint64_t total);
} TxLogOptions;

/* How far the log has come. It borrows from the log until the next event. */
typedef struct {
    Floor floor;
    Position commit;
    Place boundary;  /* the last place that lies outside any transaction */
    bool limit_met;  /* a transaction beyond the limit was seen, so no more will be read */
    bool unfinished; /* there are records after boundary that a later reader needs */
} TxLogMark;

/* Whether one of ids, each a link's id or a prefix, accepts a possible gap before link. */
bool gap_is_accepted(const Link *link, Names ids);

/* Borrows all that options points to. */
TxLog *txlog_new(const TxLogOptions *options);
void txlog_free(TxLog *log); /* accepts NULL */

/* Reads the incrementals from first to just before end, and fetches no chunk ahead of those. It may
 * be called again for the links that follow. It returns early when the limit is met, or after
 * txlog_halt. A transaction that is still open then gets no ABORT. */
bool txlog_read(TxLog *log, size_t first, size_t end, Error *err);
/* For the consumer to call: no event follows this one. */
void txlog_halt(TxLog *log);
TxLogMark txlog_mark(const TxLog *log);

/* Asks for one EVENT_SNAPSHOT, in place of any that is still to come. There is none if snapshot is
 * empty, if the source marks no transactions, or if smart compaction has rewritten the link. */
void txlog_watch(TxLog *log, Position snapshot);
/* At a SNAPSHOT: goes no further, as if the limit were there. */
void txlog_meet_limit(TxLog *log);

/* For READ_AS_RECORDED: whether the transaction with this commit lies at the end of the link before
 * the first. That makes it a repeat, unless that link ended inside it, which only its chunks could
 * tell. */
bool txlog_is_likely_repeat(const TxLog *log, Position commit);
/* At a BEGIN: whether a full that ends at snapshot lacks this transaction. */
bool txlog_is_after(const TxLog *log, Position snapshot);

/* At a CHANGE, these look ahead, which fetches the chunks a second time. */

/* Finds the open transaction's commit, in the links before end. out is empty if it has none. */
bool txlog_find_commit(const TxLog *log, size_t end, HeldPosition *out, Error *err);
/* Whether smart compaction has rewritten this link, which may show only at its end. */
bool txlog_find_rewritten(TxLog *log, bool *out, Error *err);
