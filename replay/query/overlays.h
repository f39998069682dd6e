/* replay/query/overlays.h: the quick way to a table's rows at a point. One pass over the log from a
 * full fills an overlay for each table, and the full's rows then stream past that. No database is
 * involved, and no row is kept that the log does not touch.
 *
 * That is exact only where a table's life is plain, so a table gets no overlay if
 * - its definition changes, or a table of its shape comes or goes;
 * - it may be the parent of partitions, or of tables that inherit from it;
 * - it is truncated, or a change that MySQL does not record may cascade into it;
 * - the log has rows for a table that no manifest describes, or was smart-compacted;
 * - its overlay outgrows the memory.
 * Replay into a scratch copy takes those tables, and alone decides what to refuse. */
#pragma once

#include "replay/query/overlay.h"
#include "replay/query/point.h"

typedef struct Overlays Overlays;

typedef struct {
    const ChainPoint *point;
    /* An earlier point with the same full, for overlays_visit_changes. NULL for overlays_scan. */
    const ChainPoint *since;
    const TableFilter *filter;
    /* May be NULL. Maps names_of_table to the `only` of that table's overlay. */
    const Map *only;
    size_t budget_bytes;
} OverlayRequest;

/* Borrows query and all that request points to. */
Overlays *overlays_read(Query *query, const OverlayRequest *request, Error *err);
void overlays_free(Overlays *overlays); /* accepts NULL */

/* Whether they cover every table that the filter takes, or none. */
bool overlays_cover_all(const Overlays *overlays);
bool overlays_cover_none(const Overlays *overlays);
bool overlays_cover(const Overlays *overlays, const Table *table);

/* Whether full may repeat child's rows in parent. Only reading them tells for sure. */
bool overlays_may_be_child(const Link *full, const Table *parent, const Table *child);

/* Each of these two can be called once for a table that is covered. Only that table's chunks of the
 * full are fetched. */
bool overlays_scan(Overlays *overlays, const Table *table, RowVisitor visit, void *context,
                   Error *err);
/* Visits the rows that were touched between the two points, as they were and as they became. */
bool overlays_visit_changes(Overlays *overlays, const Table *table, ChangeVisitor visit,
                            void *context, Error *err);
