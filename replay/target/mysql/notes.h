/* replay/target/mysql/notes.h: the table tailrace_notes, in which a follower leaves for `status`
 * what the catalog cannot tell: why the server would not take something, and who holds up a schema
 * change. It exists only while it has rows. Writing to it commits the open transaction. */
#pragma once

#include "replay/target/mysql/driver.h"

/* kind and name are as in a LeftOut. */
bool mydb_note(Mydb *db, const char *kind, const char *name, const char *text, Error *err);
bool mydb_erase_note(Mydb *db, const char *kind, const char *name, Error *err);
/* Notes why a part of table (or, if that is NULL, an object) is left out, and logs that. */
bool mydb_note_left_out(Mydb *db, const char *kind, const Table *table, const char *name,
                        const char *reason, Error *err);
/* The same, with the server's latest error for the reason. */
bool mydb_note_refusal(Mydb *db, const char *kind, const Table *table, const char *name,
                       Error *err);
/* The kind, name and text of each note, one after another. */
bool mydb_read_notes(Mydb *db, Arena *arena, Names *out, Error *err);
