/* replay/rows/tables.h: matches the table names in records with a target's tables. */
#pragma once

#include "base/map.h"
#include "base/task.h"
#include "replay/cursor/cursor.h"
#include "replay/inferences.h"
#include "replay/rows/fold.h"

/* A table that records name. */
typedef struct {
    const Table *table; /* NULL if its records are passed over */
    const char *name;   /* "schema.table" */
    Identity identity;
    bool hand_made;      /* the target has it, and no manifest describes it */
    ColumnList computed; /* columns whose default is not a constant */

    Renames old_names; /* of its columns and labels, which late rows may still use */

    ColumnList counters; /* the columns whose values the cursor keeps the range of */
    IdRange **ranges;    /* one for each */

    /* convert.c's: where each field of the last before-image and after-image went. */
    Slice *column_names;
    uint16_t *before_places, *after_places;

    /* batch.c's: how the table is folded, and where its changes lie once sorted. */
    FoldMode mode;
    size_t first_change, change_count;
} Mapped;

typedef struct {
    const Schema *schema; /* as the target has it */
    Cursor *cursor;       /* its filter and retired columns are used; hand-made tables are added */
    Inferences *inferences;
    /* These may be set after tables_of. */
    /* Where to look for a table that schema lacks. If NULL, its records are passed over. */
    Target *hand_made_in;
    const Schema *previous; /* the schema before this link's change */
    Task *writer;           /* has that target while it runs */
    const char *link_id;    /* of the link being read */
    bool transcoded;        /* as the link being read is */
    /* The link's whole schema, if the verdicts on it have not seen its rows. Rows that no schema
     * accounts for then fail, and set met_stranger, so that the link is judged again with them. */
    const Schema *unjudged;
    bool has_answers;

    bool met_stranger; /* May be NULL. Gets the name of each table whose records are passed over, in
                        * the arena of inferences. */
    Names *passed_over;

    Map by_name;
    Buffer name;
    Arena arena;
} Tables;

/* Borrows all three. */
Tables tables_of(const Schema *schema, Cursor *cursor, Inferences *inferences);
void tables_free(Tables *tables);

/* The result lasts as long as tables. ERROR_REFUSED for a table that is followed, but that neither
 * schema nor the target has. */
bool tables_find(Tables *tables, const char *schema, const char *name, Mapped **out, Error *err);
/* As inferences_accept. A table for which the reading is accepted is unproven. */
bool tables_accept(Tables *tables, const char *table, Error *err, const char *hint, const char *fmt,
                   ...) __attribute__((format(printf, 5, 6)));
