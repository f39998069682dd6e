/* replay/target/mysql/catalog.h: what the database holds, as information_schema describes it. */
#pragma once

#include "replay/target/mysql/driver.h"

/* For a query of information_schema. */
#define MYDB_THIS_TABLE " WHERE table_schema = database() AND table_name = %S"

/* type is "BASE TABLE", "VIEW" or "%". */
bool mydb_list_tables(Mydb *db, const char *type, Arena *arena, Names *out, Error *err);
/* Whether one of the stored names is this table's, on a server that may fold their case. */
bool mydb_table_is_among(const Mydb *db, Names stored, const char *name);
/* The names of what a table has of one kind, as a LeftOut names kinds: "index", "unique key",
 * "check", "foreign key" or "default". None for another kind. */
bool mydb_list_parts(Mydb *db, const char *table, const char *kind, Arena *arena, Names *out,
                     Error *err);
/* type is "CHECK" or "FOREIGN KEY". */
bool mydb_list_constraints(Mydb *db, const char *table, const char *type, Arena *arena, Names *out,
                           Error *err);
