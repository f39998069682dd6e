/* replay/rows/tables.h: matches the names in records with a target's tables and columns. */
#pragma once

#include "base/map.h"
#include "base/task.h"
#include "replay/cursor.h"
#include "replay/rows/fold.h"

/* A table that records name. */
typedef struct {
    const Table *table; /* NULL if its records are passed over */
    const char *name;   /* "schema.table" */
    Identity identity;
    bool hand_made;
    ColumnList computed; /* columns whose default is not a constant */
    Slice *column_names;
    uint16_t *guesses; /* where the last before-image's fields went, then the last after-image's */
    FoldMode mode;     /* for the batch, which also keeps the next two */
    size_t first_change, change_count;
} Mapped;

/* Set the first group of members, and zero the rest. */
typedef struct {
    const Schema *schema;   /* as the target has it */
    const Schema *previous; /* what it was before this link's change; may be NULL */
    Target *target;
    Cursor *cursor; /* its filter and retired columns are used; hand-made tables are added */
    Arena *arena;   /* the cursor's */
    const TableFilter *only; /* if set, all but these of schema's tables are passed over */
    bool accept_inferred;
    Task *writer; /* may be NULL: has the target while it runs */

    Map by_name;
    Buffer name;
    Arena own;
} Tables;

void tables_free(Tables *tables);

/* ERROR_REFUSED for a table that is followed, but that neither schema nor the target has. */
bool tables_find(Tables *tables, const char *schema, const char *name, Mapped **out, Error *err);
/* Converts a record of that table into arena. A row of a full becomes an insert. */
bool tables_convert(Tables *tables, Mapped *mapped, const Record *record, Arena *arena, Change *out,
                    Error *err);
/* Whether a new row's value in column would differ from one run to the next. */
bool column_is_computed(const Column *column, Dialect source);
