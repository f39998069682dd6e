/* replay/rows/convert.h: turns a record into a change to a target's table. */
#pragma once

#include "replay/rows/tables.h"

/* A change, and the table that it is to. */
typedef struct {
    Mapped *mapped;
    Change change;
} TableChange;

/* Converts a record of that table into arena. A row of a full becomes an insert. */
bool convert_record(Tables *tables, Mapped *mapped, const Record *record, Arena *arena, Change *out,
                    Error *err);
/* Finds the table first. out->mapped is NULL if its records are passed over. */
bool convert_change(Tables *tables, const Record *record, Arena *arena, TableChange *out,
                    Error *err);
