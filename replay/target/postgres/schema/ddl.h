/* replay/target/postgres/schema/ddl.h: what seeding, migration, finish and check share while they
 * define things. Inside a transaction. Each statement is sent alone, whatever a chain put into
 * it. */
#pragma once

#include "replay/target/postgres/driver.h"

/* A type that was renamed to make way for another of its name. */
typedef struct {
    const char *space, *name, *alias;
} Retired;

typedef struct {
    Postgres *pg;
    const char *table_space; /* if set, tables and views are made there */
    const char *type_space;  /* likewise types */
    FindingVisitor visit;    /* if set, this is a trial: it gets the warnings */
    void *context;
    Arena memory;
    Map available;       /* what was asked of the catalog, to "t" or "f" */
    bool drops_for_good; /* what is dropped now is not merely making way */
    Map dropped;         /* what was */
    Retired *retired;
    size_t retired_count;
} Ddl;

/* Makes the schemas that are missing, and puts them on the search path. Fill in pg first. */
bool ddl_begin(Ddl *ddl, const Schema *schema, Error *err);
/* Only the latter, until the transaction ends. */
bool ddl_set_path(Ddl *ddl, const Schema *schema, Error *err);
void ddl_free(Ddl *ddl);
/* An array of the names of those schemas, and the sequences'. */
const char *ddl_spaces(const Ddl *ddl, const Schema *schema, Sequences sequences);

/* The quoted name of a table or view. */
const char *ddl_relation(const Ddl *ddl, const char *chain_schema, const char *name);
const char *ddl_table(const Ddl *ddl, const Table *table);
/* The start of name and a hash of it all, which together fit. */
const char *ddl_hashed_name(const Ddl *ddl, const char *name);
/* name if it fits, or else that. */
const char *ddl_fit_name(const Ddl *ddl, const char *name);
/* ERROR_REFUSED if the server would cut the name of the table or a column short. */
bool ddl_check_names(const Table *table, Error *err);

bool ddl_run(Ddl *ddl, Error *err, const char *fmt, ...) __attribute__((format(printf, 3, 4)));
/* If the server refuses the statement, the transaction goes on: done is false, err says why and
 * the session has the SQLSTATE. Installs a well-known extension that it needs, where it may. */
bool ddl_try(Ddl *ddl, const char *sql, bool *done, Error *err);
/* For what the rows do not depend on: a refusal is a warning that what is left out. */
bool ddl_optional(Ddl *ddl, const char *what, const char *sql, Error *err);
/* Whether a statement of our own is accepted. The answer is remembered. */
bool ddl_probe(Ddl *ddl, const char *sql, bool *out, Error *err);
void ddl_warn(Ddl *ddl, const char *what, const char *outcome, const char *reason);
/* "table orders: index by_day" */
const char *ddl_what(const Ddl *ddl, const Table *table, const char *kind, const char *name);

/* So that dependents.h does not bring back what the chain has dropped. table is a bare name, and
 * kind is "index", "constraint" or "policy". */
void ddl_note_dropped(Ddl *ddl, const char *table, const char *kind, const char *name);
bool ddl_was_dropped(const Ddl *ddl, const char *table, const char *kind, const char *name);
