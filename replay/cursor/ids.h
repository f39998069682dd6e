/* replay/cursor/ids.h: the furthest values that replay has seen in each column with a counter. A
 * chain does not record a counter, and the rows that had its last values may have been deleted
 * since, so only these keep a promoted target from giving an id out twice.
 *
 * The ranges only widen, and one that is wider than the committed rows show does no harm. So all
 * copies of a cursor share one SeenIds, and a rollback leaves it alone. */
#pragma once

#include "chain/chunk/cell.h"
#include "replay/target/rename.h"

/* low is above high until a value is seen. */
typedef struct {
    int64_t low, high;
} IdRange;

#define ID_RANGE_EMPTY ((IdRange){INT64_MAX, INT64_MIN})

typedef struct {
    const char *column; /* "schema.table.column" */
    IdRange range;
} SeenId;

/* A zeroed SeenIds has seen none. */
typedef struct {
    SeenId **items; /* sorted by column */
    size_t count;
} SeenIds;

/* Passes over what is not a 64-bit integer. */
void id_range_note(IdRange *range, Cell cell);
void id_range_join(IdRange *range, IdRange other);

/* The name that the values of a column of schema's table are kept under, or NULL if it has no
 * counter. A partition's values count as its parent's. */
const char *seen_ids_name(const Schema *schema, const Table *table, const Column *column,
                          Arena *arena);
/* Adds an empty range if there is none. It lasts as long as arena, the one that holds ids. */
IdRange *seen_ids_range(SeenIds *ids, const char *column, Arena *arena);
/* Adds what from has seen. from may be NULL. */
void seen_ids_join(SeenIds *ids, const SeenIds *from, Arena *arena);
/* Has the values go on under their new name too. schema is the one before the rename. */
void seen_ids_rename(SeenIds *ids, const Schema *schema, const Rename *rename, Arena *arena);
/* Forgets the columns that schema lacks. ids may be NULL. */
void seen_ids_keep(SeenIds *ids, const Schema *schema);
/* sequences, and a nameless one for each counter of schema whose values were seen, as a target's
 * finish takes them. ids may be NULL. */
Sequences seen_ids_add_to(const SeenIds *ids, const Schema *schema, Sequences sequences,
                          Arena *arena);
