/* replay/target/postgres/rows/relation.h: tables as the database has them. Statements follow these
 * types and not the chain's, since sluice or a person may have made the table. */
#pragma once

#include "replay/target/postgres/driver.h"

typedef enum {
    EQUALITY_NONE,  /* the type may have no = */
    EQUALITY_LOOSE, /* different values can be equal, like 1.0 and 1.00 */
    EQUALITY_EXACT,
} Equality;

typedef struct {
    const char *name, *quoted;
    /* Under any domain and with no length, so that a cast to it cuts nothing off. */
    const char *type;
    Equality equality;
    bool is_array, is_enum;
    bool is_padded; /* char(n) */
    bool leads_index;
} Attribute;

typedef struct {
    const char *quoted;
    const char *oid;
    bool partitioned;
    bool may_react; /* has something that mute.h must look at */
    Attribute *attributes;
    size_t attribute_count;
} Relation;

/* A chain's table, tied to the database's. */
typedef struct {
    const Table *table;
    Relation *relation;
    const Attribute **attributes; /* by place; NULL where the database has no such column */
} Binding;

/* Fills in each binding from its table, in at most one round trip. They live in scratch.
 * A table that the database lacks is ERROR_REFUSED. */
bool pg_bind(Postgres *pg, Binding *bindings, size_t count, Error *err);
/* The same for one table that stands under another name. */
bool pg_bind_as(Postgres *pg, const char *quoted_name, Binding *binding, Error *err);
/* ERROR_REFUSED if the database lacks one of the columns. */
bool pg_binding_has(const Binding *binding, ColumnList columns, Error *err);
void pg_relations_forget(Postgres *pg);
