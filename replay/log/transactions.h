/* replay/log/transactions.h: tells, record by record, which of a chain's changes are new, and where
 * the source's transactions begin and end. Pure. */
#pragma once

#include "chain/chain.h"
#include "chain/chunk/record.h"

/* Transactions that begin before position have been taken, as has one at it if inclusive. */
typedef struct {
    Position position;
    bool inclusive;
} Floor;

typedef enum {
    TURN_SKIP,   /* the record was taken before, in a link that this one repeats or overlaps */
    TURN_BEGIN,  /* a new transaction; forget the changes of one that is still open */
    TURN_CHANGE, /* a change of the open transaction */
    TURN_COMMIT,
    TURN_ALONE, /* a change that is a transaction by itself: MySQL's truncate */
    /* A change of the last transaction. Smart compaction puts the rows that it merged at the end of
     * their link, also where that is such a truncate. */
    TURN_TRAILING,
} Turn;

typedef struct {
    LogStyle style;
    HeldPosition floor; /* see transactions_floor */
    bool floor_inclusive;
    HeldPosition begin;  /* of the open or skipped transaction */
    HeldPosition commit; /* of the last one taken */
    bool open;           /* a new transaction has begun and not committed */
    bool skipping;       /* inside one that was taken before */
    bool has_changes;    /* the open one has */
    bool after_alone;    /* the last one taken, in this link, stood alone */
    bool resent;         /* Vitess: the last change may or may not have been taken before */
} Transactions;

/* floor says what was taken before: a cursor's, or transactions_floor_after_full. */
void transactions_init(Transactions *t, Floor floor, Position commit);
void transactions_free(Transactions *t);

/* Takes the next record. Fails with ERROR_DAMAGED if it cannot come where it does. */
bool transactions_turn(Transactions *t, const Record *record, Turn *out, Error *err);
/* Call it after each link's last record. A source with no markers commits here, and only then is
 * the result true. A transaction that is left open stays so, for the next link to finish or
 * send again. */
bool transactions_end_link(Transactions *t, const Link *link);

/* Borrows from t, until the next commit. */
Floor transactions_floor(const Transactions *t);
/* Whether record is a change that smart compaction moved out of an earlier transaction. Give it
 * each record in turn; it keeps in mark how far the log has come. */
bool transactions_shows_move(HeldPosition *mark, const Record *record);
/* What a full with this end position holds. */
Floor transactions_floor_after_full(Position end);
