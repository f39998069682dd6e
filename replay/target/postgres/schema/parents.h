/* replay/target/postgres/schema/parents.h: tables that read through to others.
 *
 * A parent that replay made is a plain table, which its children inherit from. One that the
 * operator made may be partitioned; only the operator can attach a table to that, since a chain
 * holds no bounds. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* Makes each table of to inherit from its parent, where it does not yet. from (may be NULL) is the
 * schema that the target had. The children's checks must be in place. */
bool pg_parents_link(Ddl *ddl, const Schema *from, const Schema *to, Error *err);
/* Frees each table that to keeps from a parent that it no longer has, or that is about to be
 * dropped and would take the table along. */
bool pg_parents_unlink(Ddl *ddl, const Schema *from, const Schema *to, Error *err);
bool pg_same_parent(const Table *a, const Table *b);
