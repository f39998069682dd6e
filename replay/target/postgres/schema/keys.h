/* replay/target/postgres/schema/keys.h: indexes and constraints. One that the database cannot
 * define is a warning, except a primary key; one that the rows break is a failure with SQLSTATE
 * 23. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

typedef enum {
    KEYS_SEEDED,   /* the table has none yet; a check that its rows break was NOT VALID */
    KEYS_MIGRATED, /* those that it has are passed over */
    KEYS_RETRIED,  /* likewise, and one that the rows break stays out, or is NOT VALID */
} KeysMode;

/* The primary key, indexes, exclusions and checks. */
bool pg_keys_add(Ddl *ddl, const Table *table, KeysMode mode, Error *err);
/* Why the chain says too little to make the index, or NULL. */
const char *pg_index_obstacle(const Table *table, const Index *index);
/* The names that these may have in the database. */
Names pg_index_names(Ddl *ddl, const Table *table, const Index *index);
const char *pg_check_name(Ddl *ddl, const Check *check);
const char *pg_foreign_key_name(Ddl *ddl, const ForeignKey *key);
/* These pass over what is not there. */
bool pg_index_drop(Ddl *ddl, const Table *table, const Index *index, Error *err);
bool pg_check_drop(Ddl *ddl, const Table *table, const Check *check, Error *err);
bool pg_foreign_key_drop(Ddl *ddl, const Table *table, const ForeignKey *key, Error *err);

typedef enum {
    KEYS_NOT_VALID, /* the rows are not looked at: the source has checked them */
    KEYS_VALIDATED,
} Validity;

/* Adds the foreign keys that are missing, where schema has both tables. */
bool pg_foreign_keys_add(Ddl *ddl, const Schema *schema, Validity validity, Error *err);
/* Gives the indexes whose names derive from their table's the names that go with now, which is old
 * under another name. Call it before the table is renamed. */
bool pg_keys_rename(Ddl *ddl, const Table *old, const Table *now, Error *err);

/* Whether the chain gave table what the database has under that name. kind is "index",
 * "constraint", "foreign key", "policy" or "row security"; the chain has nothing of any other kind.
 */
bool pg_table_defines(Ddl *ddl, const Table *table, const char *kind, const char *name);
