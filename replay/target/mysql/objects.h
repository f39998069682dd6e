/* replay/target/mysql/objects.h: making and dropping tables and their parts. What comes from a
 * chain's expressions is sent while the server takes only one statement at a time. */
#pragma once

#include "replay/target/mysql/layout.h"

/* With its primary key, and none of its other parts. kind is "" or "TEMPORARY". */
bool mydb_create_table(Mydb *db, const Table *table, const MydbLayout *layout, const char *kind,
                       const char *name, Error *err);
/* MySQL wants some constraints' names to be the only ones in the database, so a name may be
 * stored with a random tail. find gives the stored name, or NULL. */
const char *mydb_distinct_name(const char *name, Arena *arena);
const char *mydb_find_name(Names stored, const char *name);
/* Runs ALTER TABLE with changes (may be empty) and the parts, at once if it can. A part that the
 * server does not take is left out, with a warning. */
bool mydb_alter(Mydb *db, const Table *table, const char *name, const char *changes,
                const MydbPart *parts, size_t count, Fault *fault, Error *err);
/* The parts of layout that the source has and the stored table lacks. */
bool mydb_missing_parts(Mydb *db, const Table *table, const MydbLayout *layout, Arena *arena,
                        MydbPart **out, size_t *count, Error *err);
/* Drops the tables and views whose names start so. */
bool mydb_drop_leftovers(Mydb *db, const char *prefix, Error *err);
