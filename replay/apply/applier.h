/* replay/apply/applier.h: the log's consumer for a run. It converts each change, hands it to
 * Pending, and commits at the end of a link where it may. */
#pragma once

#include "replay/apply/advance.h"
#include "replay/apply/cascade.h"
#include "replay/apply/span.h"
#include "replay/log/txlog.h"
#include "replay/schema/migration.h"

/* Its members point at each other, so it must not move. */
typedef struct {
    Standby *standby;
    const Limit *limit;
    const Migration *migration;
    bool link_by_link;

    TxLog *log;
    Cursor cursor; /* at the end of the last whole link that was read */
    Inferences inferences;
    Tables tables;
    Pending pending;
    Cascades cascades;

    ProveLevel prove;
    const Link *full_ahead; /* the rotated full whose snapshot the log watches for, or NULL */
    const Link *waiting_at; /* set if the run has stopped there, to have tables compared */

    size_t last_link;
    bool link_took_transaction;
    bool filling; /* the link's own changes are written, and the batch holds only EVENT_FILL's */
    /* What has been read since Pending was last told that links had ended. */
    struct {
        size_t links;
        bool took_transaction;
    } uncommitted;
} Applier;

/* Borrows all but span. The caller then reads the span from applier->log. */
void applier_init(Applier *applier, Standby *standby, const ApplyOptions *options,
                  const Migration *migration, const Span *span, bool link_by_link);
/* Rolls back whatever is not committed. */
void applier_free(Applier *applier);

/* The cursor after the last whole transaction that was read. */
Cursor applier_cursor(const Applier *applier);
/* Commits the whole transactions that were read, with that cursor. */
bool applier_commit(Applier *applier, const Cursor *cursor, Error *err);
