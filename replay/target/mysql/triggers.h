/* replay/target/mysql/triggers.h: keeping the operator's triggers from acting on replayed rows.
 *
 * The source's triggers have already done their work, and the chain holds the result. MySQL cannot
 * be told to pass over a trigger, so each is held: its definition is committed to tailrace_held,
 * and only then is it dropped. Every step can be repeated after a kill. */
#pragma once

#include "replay/target/mysql/driver.h"

/* Holds those of one table. Commits the open transaction. */
bool mydb_hold_triggers(Mydb *db, const char *table, Error *err);
/* The same before a write, for triggers that were made since the seed or put back by a restore. It
 * keeps the open transaction if it can, and otherwise ends it and fails with ERROR_TRANSIENT. */
bool mydb_hold_new_triggers(Mydb *db, const char *table, Error *err);
/* Makes the held triggers of a table again, or of all if that is NULL. One that the server refuses
 * stays held, with a note. */
bool mydb_put_back_triggers(Mydb *db, const char *table, Error *err);
/* For a table that the source has dropped. */
bool mydb_forget_triggers(Mydb *db, const char *table, Error *err);
