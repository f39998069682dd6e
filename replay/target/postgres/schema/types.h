/* replay/target/postgres/schema/types.h: a column's type in PostgreSQL, and the enums and domains
 * that must exist for it. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* A type that the database lacks becomes text or bytea, with a warning. */
bool pg_type_sql(Ddl *ddl, const Table *table, const Column *column, const char **out, Error *err);
/* " COLLATE x", or nothing. */
bool pg_collation_sql(Ddl *ddl, const Table *table, const Column *column, const char **out,
                      Error *err);

/* Makes the enums and domains of to. known (may be NULL) is what the database was last given.
 *
 * A transaction cannot use a label that it added, so labels are added, and committed, over a second
 * connection; an unused label harms nothing. A type that cannot be brought into line that way is
 * retired, and a new one takes its name. */
bool pg_types_define(Ddl *ddl, const Schema *known, const Schema *to, Error *err);
/* Adds a check to the column's domain; a refusal is a warning. */
bool pg_domain_check_add(Ddl *ddl, const Table *table, const Column *column, const Check *check,
                         Error *err);
bool pg_type_is_retired(const Ddl *ddl, const Table *table, const Column *column);
/* SQL that the server printed, with each retired type's successor in its place. */
const char *pg_types_renew(const Ddl *ddl, const char *sql);
/* Converts the columns that still have a retired type, and drops it. No view may use them. */
bool pg_types_settle(Ddl *ddl, Error *err);

/* For the files behind this header. */
const char *pg_type_space(const Ddl *ddl, const Table *table);
const char *pg_type_name(const Ddl *ddl, const Table *table, const Column *column,
                         const Type *type);
bool pg_type_has_own_name(const Type *type);
bool pg_type_spell(Ddl *ddl, const Table *table, const Column *column, const Type *type,
                   const char **out, Error *err);
