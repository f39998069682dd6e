/* replay/target/sqlite/rebuild.h: changing a table in a way that ALTER TABLE cannot: by copying
 * it. */
#pragma once

#include "replay/target/sqlite/layout.h"

/* Copies the table into one of the new layout. stored names the columns that it has now, and old
 * may be NULL. */
bool sqlite_rebuild(Sqlite *lite, const Table *from, const Table *to, const SqliteLayout *old,
                    const SqliteLayout *layout, Names stored, Fault *fault, Error *err);
