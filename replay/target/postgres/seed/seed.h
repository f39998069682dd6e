/* replay/target/postgres/seed/seed.h: what the files of the seed share.
 *
 * Tables are loaded and indexed in a staging schema, one for each schema that they will end up in,
 * and a last transaction moves them all into place. The table tailrace_seed, in the staging schema
 * of our home, is the seed's journal. Each step writes its entry in the transaction that does the
 * work, so the journal says exactly what to go on with after a kill, or what to undo.
 *
 * A role that may not create schemas has nowhere to stage. Its seed is then one transaction, in
 * place and on one connection. */
#pragma once

#include "replay/target/postgres/rows/copy.h"
#include "replay/target/postgres/schema/ddl.h"

/* The kinds of entry in the journal. Names of tables and schemas are quoted. */
#define ENTRY_IDENTITY "identity" /* name: SeedPlan.identity. Written last by seed_begin */
#define ENTRY_SCHEMA "schema"     /* name: a staging schema; detail: the one that it stands for */
/* For these four, name is a staged relation, and detail the schema that it belongs in. */
#define ENTRY_CREATED "created"   /* a table made from the chain's definition */
#define ENTRY_PREPARED "prepared" /* the operator's own empty table, moved here */
#define ENTRY_ABOVE "above"       /* a view or parent that would show its rows, moved with it */
#define ENTRY_ROWS "rows"         /* only holds the new rows of a table that a reseed keeps */
#define ENTRY_INDEX "index"       /* name: a prepared table; detail: SQL that rebuilds an index */
#define ENTRY_UNMUTE "unmute"     /* detail: SQL that switches a trigger back on */
#define ENTRY_TYPE "type"         /* name: a type that the seed made */
#define ENTRY_RETIRED "retired"   /* name: the alias of a type that made way; detail: its name */
#define ENTRY_SAVED "saved"       /* name: a note given to seed_save */
#define ENTRY_INDEXED "indexed"   /* name: a staged table that seed_index is done with */

/* The columns of what pg_journal_read gives. */
enum { ENTRY_NAME, ENTRY_DETAIL };

/* One connection's part in a seed. */
struct Seed {
    const SeedPlan *plan; /* NULL while one is discarded */
    Ddl ddl;
    bool in_place; /* there is no staging schema */
    const char *journal;
    const char *opening; /* the SQL that starts a step, once the first has worked it out */

    Copy copy;
    const Table *copying; /* or NULL */
    Buffer copied_columns;
};

/* journal.c */

/* Ends this connection's part in any other seed, and gives it one in this. */
Seed *pg_seed_new(Postgres *pg, const SeedPlan *plan);
/* The staging schema for a schema of the database, not quoted. */
const char *pg_staging_schema(Seed *seed, const char *space);
/* Creates it unless this seed has. */
bool pg_seed_make_staging(Seed *seed, const char *space, Error *err);
/* The quoted name of table while it is staged. DDL on seed->ddl then goes to that schema. */
const char *pg_seed_select(Seed *seed, const Table *table);
/* Opens a transaction unless one is open. */
bool pg_seed_open_step(Seed *seed, Error *err);
bool pg_seed_commit_step(Seed *seed, Error *err);

bool pg_journal_create(Seed *seed, Error *err);
/* Also drops the staging schemas, which must hold nothing else. */
bool pg_journal_drop(Seed *seed, Error *err);
bool pg_journal_add(Seed *seed, const char *kind, const char *name, const char *detail, Error *err);
/* The same for each row of a query, which gives name and detail. args are the query's. */
bool pg_journal_add_all(Seed *seed, const char *kind, const char *query, Names args, Error *err);
/* In the order written. name may be NULL for all of that kind. */
bool pg_journal_read(Seed *seed, const char *kind, const char *name, Answer *out, Error *err);
/* Runs the SQL in the details of those entries. */
bool pg_journal_run(Seed *seed, const char *kind, const char *name, Error *err);
/* Moves the relations that the entries of that kind name to the schemas that they belong in. */
bool pg_journal_move_out(Seed *seed, const char *kind, Error *err);

/* prepared.c */

/* Readies the operator's empty table for a load: nothing on it reacts, and the indexes that can be
 * rebuilt exactly are dropped. Then moves it to its staging schema. */
bool pg_prepared_stage(Seed *seed, const Table *table, Error *err);
/* Moves the views and parents that read such tables after them. */
bool pg_prepared_hide_readers(Seed *seed, Error *err);
/* Moves all of those back, and switches their triggers on. */
bool pg_prepared_return(Seed *seed, Error *err);
/* For a discarded seed: empties them, rebuilds their indexes and returns them. */
bool pg_prepared_undo(Seed *seed, Error *err);

/* additions.c: what the operator has added to a table that a reseed replaces. */

/* Builds on the staged table the indexes and constraints that the live one has beside the chain's.
 * Passes over those that are there. */
bool pg_additions_index(Seed *seed, const Table *table, Error *err);
/* Reads the rest before the tables go: triggers, foreign keys, policies and so on. */
bool pg_additions_read(Seed *seed, Names quoted_relations, Answer *out, Error *err);
/* Makes them again once the new tables and the views are in place. */
bool pg_additions_restore(Seed *seed, const Answer *additions, Error *err);

/* publish.c */

/* The last transaction, up to its commit. */
bool pg_seed_publish(Seed *seed, Error *err);
