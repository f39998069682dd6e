/* replay/schema/activity.h: what a link's records do to each table, without their values. Some
 * schema changes can be told apart only by this. Pure. */
#pragma once

#include "base/map.h"
#include "chain/chunk/record.h"
#include "chain/schema.h"

/* A list of columns that some new rows have. */
typedef struct {
    Names columns;
    bool *has_value; /* for each: one of those rows does not have NULL there */
} RowShape;

typedef struct {
    const char *schema, *name; /* schema is empty unless the source is PostgreSQL */
    uint64_t inserts, updates, deletes;
    bool truncated;
    bool had_rows;       /* its first record is an update or a delete */
    int64_t rows_gained; /* by inserts and deletes, since the last truncate */
    RowShape *shapes;
    size_t shape_count;
} TableActivity;

/* Zeroed but for dialect, it is ready, and stands for a link with no rows. */
typedef struct {
    Dialect dialect;
    TableActivity **tables; /* in order of their first records */
    size_t count;
    Map by_name;
    Buffer key;
    Arena arena;
} Activity;

/* Takes a record in. It has the form of a record visitor, and never fails. */
bool activity_note(void *activity, const Record *record, Error *err);
void activity_free(Activity *activity);

/* NULL if no record names that table. */
const TableActivity *activity_of(const Activity *activity, const char *schema, const char *name);
/* Whether one row has both columns; they may be the same. table may be NULL. */
bool activity_has_columns(const TableActivity *table, const char *a, const char *b);
/* Whether some row has that column, and not as NULL. table may be NULL. */
bool activity_has_value(const TableActivity *table, const char *column);
