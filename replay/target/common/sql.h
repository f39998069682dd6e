/* replay/target/common/sql.h: pieces of SQL that are the same in every database. What takes a
 * Buffer appends to it. */
#pragma once

#include "chain/schema.h"

/* In double quotes, in MySQL too. */
void sql_name(const char *name, Buffer *out);
/* "a", "b" or 'a', 'b'. */
void sql_list(Names items, char quote, Buffer *out);
/* CONSTRAINT name FOREIGN KEY and the rest, up to its actions. parent_sql is a quoted name. */
void sql_foreign_key(const ForeignKey *key, const char *name, const char *parent_sql, Buffer *out);
/* The same for SQLite and MySQL, which have bare table names and no MATCH FULL. */
void sql_bare_foreign_key(const ForeignKey *key, const char *name, Buffer *out);
/* A query that gives a row if some row of table has no parent under key. Names are bare. */
const char *sql_orphan_query(const Table *table, const ForeignKey *key, Arena *arena);
/* Such as "MULTIPOINT". */
const char *sql_geometry_shape(const Type *type);
