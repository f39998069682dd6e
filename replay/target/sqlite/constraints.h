/* replay/target/sqlite/constraints.h: checks and foreign keys that the source's own rows break. A
 * chain does not say which are NOT VALID or NOT ENFORCED; only the rows show it.
 *
 * SQLite's ALTER TABLE can neither add nor drop a constraint. As they change nothing of how rows
 * are stored, its manual allows editing them in the table's text in sqlite_master, which spares
 * a copy of the table. That needs a writing transaction. */
#pragma once

#include "replay/target/sqlite/layout.h"

/* The CREATE TABLE statement of the table stored under name; empty if there is none. */
bool sqlite_read_definition(Sqlite *lite, const char *name, Arena *arena, const char **out,
                            Error *err);
/* Those of every table and view, by name. They live as long as the map. */
bool sqlite_read_definitions(Sqlite *lite, Map *out, Error *err);
/* Whether it is laid out as tailrace writes one, and not as the operator did. */
bool sqlite_is_our_definition(const char *definition);
/* Whether such a statement declares the constraint. */
bool sqlite_declares(const char *definition, const SqliteConstraint *constraint);
bool sqlite_declares_name(const char *definition, const char *name);
/* Whether a row of table, which is stored under name, breaks it. */
bool sqlite_rows_break(Sqlite *lite, const Table *table, const char *name,
                       const SqliteConstraint *constraint, bool *out, Error *err);
/* Adds it to the table stored under name, or takes it out. */
bool sqlite_set_constraint(Sqlite *lite, const char *name, const SqliteConstraint *constraint,
                           bool wanted, Error *err);
/* For a table that was filled with its checks off: takes out, and warns of, those that fail. */
bool sqlite_drop_broken_checks(Sqlite *lite, const Table *table, const SqliteLayout *layout,
                               Error *err);
