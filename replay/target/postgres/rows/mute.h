/* replay/target/postgres/rows/mute.h: keeps a table from reacting to replay, or refusing it.
 *
 * Triggers are switched off and on again within the transaction, under a lock that lets readers
 * through. Rules, foreign keys (unless the session is a replica), forced row security and
 * GENERATED ALWAYS need a lock that stops readers, so they are taken out once and noted in the
 * table tailrace_held, from which finish puts them back. */
#pragma once

#include "replay/target/postgres/rows/relation.h"

bool pg_mute(Postgres *pg, const Binding *bindings, size_t count, Error *err);
/* Before the commit. Deferred constraints may be checked by it. */
bool pg_unmute(Postgres *pg, Error *err);
/* The same, and checks them all: a table cannot be altered while checks of its rows are pending. */
bool pg_ready_for_ddl(Postgres *pg, Error *err);

/* At the savepoint, and at a rollback to it. */
void pg_muted_save(Muted *muted);
void pg_muted_rewind(Muted *muted);
void pg_muted_free(Muted *muted);

/* Notes a clause of ALTER TABLE for finish to run. name is the constraint's, or empty. */
bool pg_hold(Postgres *pg, const char *quoted_table, const char *name, const char *clause,
             Error *err);
/* Rows of a table's quoted name, the clause that puts one thing back, and that thing's name.
 * Forced row security comes last, since it would hide rows from a key's validation. */
bool pg_held_list(Postgres *pg, Answer *out, Error *err);
/* Forgets the constraint of that name; with a NULL name, all that was held of the table. */
bool pg_held_forget(Postgres *pg, const char *quoted_table, const char *name, Error *err);
bool pg_held_forget_all(Postgres *pg, Error *err);
