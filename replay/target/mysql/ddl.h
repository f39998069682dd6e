/* replay/target/mysql/ddl.h: running DDL on tables that others read, as common/lock_wait.h says. */
#pragma once

#include "replay/target/mysql/driver.h"

/* As mydb_run, but it never keeps a new reader waiting for long behind an old one: it steps back,
 * names that reader, and tries again for as long as it takes. table is the one that it locks, or
 * NULL if there are several. It commits the open transaction. */
bool mydb_ddl(Mydb *db, const char *table, Error *err, const char *fmt, ...);
/* The same under settings, a SET statement that holds for this statement alone. */
bool mydb_ddl_under(Mydb *db, const char *table, const char *settings, const char *sql, Error *err);
/* One attempt of the same. Sets blocked if it failed for want of a lock. */
bool mydb_try_ddl(Mydb *db, const char *sql, bool *blocked, Error *err);

bool mydb_read_blocker(Target *target, Arena *arena, const char **out, Error *err);
