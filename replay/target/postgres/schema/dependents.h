/* replay/target/postgres/schema/dependents.h: the indexes, constraints, triggers and policies of
 * tables that are about to change. Some must make way for the change, and others go with what it
 * drops. They come back as the database had them, which is more than a chain records, and includes
 * those that the operator made. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* Lives in scratch. */
typedef struct {
    const char *tables; /* as an array */
    Answer found;
} Dependents;

/* Also takes the foreign keys that point at the tables. */
bool pg_dependents_note(Ddl *ddl, Names quoted_tables, Dependents *out, Error *err);
/* Drops the triggers and policies, since the server converts no column that one of them names. */
bool pg_dependents_make_way(Ddl *ddl, const Dependents *noted, Error *err);
/* Makes those that are gone again, but not the ones dropped for good. One that no longer fits
 * is passed over, with a warning if this is the last try. */
bool pg_dependents_restore(Ddl *ddl, const Dependents *noted, bool is_last_try, Error *err);
