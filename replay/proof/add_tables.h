/* replay/proof/add_tables.h: gives a standby tables that it lacks, as they stood at its cursor. */
#pragma once

#include "replay/proof/expected.h"

/* Begins a write transaction in which the target has every table of cursor's schema, empty if it is
 * one of missing ("schema.table"). cursor was read with its schema. Where DDL commits by itself,
 * readers see those tables before their rows. */
bool add_tables_begin(Target *target, const Cursor *cursor, Names missing, Arena *arena,
                      Error *err);

/* Changes nothing: fails if the tables that only filter takes could not be added to parts->target.
 * cursor is its own, read with its schema. It may load another chain from parts->cache. */
bool add_tables_check(const ReplayParts *parts, const Cursor *cursor, const TableFilter *filter,
                      size_t memory_bytes, Error *err);
/* Commits cursor, which is the standby's own with a new filter, together with the tables that only
 * the new filter takes. It may load another chain from parts->cache, and leaves it in the standby.
 */
bool add_tables_and_commit(Standby *standby, const ReplayParts *parts, const ReplayOptions *options,
                           Cursor *cursor, Error *err);
