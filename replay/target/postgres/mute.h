/* replay/target/postgres/mute.h: keeps a table from reacting to replay, or refusing it.
 *
 * Triggers are switched off and on again within the transaction, under a lock that lets readers
 * through. Rules, foreign keys (unless the session is a replica), forced row security and
 * GENERATED ALWAYS need a lock that stops readers, so they are taken out once and noted in the
 * table tailrace_held, from which finish puts them back. */
#pragma once

#include "replay/target/postgres/relation.h"

bool pg_mute(Postgres *pg, const Binding *bindings, size_t count, Error *err);
/* Before the commit, and before DDL. Deferred constraints may be checked by it. */
bool pg_unmute(Postgres *pg, Error *err);

void pg_muted_save(Muted *muted);
void pg_muted_rewind(Muted *muted);
void pg_muted_free(Muted *muted);

/* Rows of a table's quoted name, and the clause of ALTER TABLE that puts one thing back. */
bool pg_held_list(Postgres *pg, Answer *out, Error *err);
/* Forgets the constraint of that name; with a NULL name, all that was held of the table. */
bool pg_held_forget(Postgres *pg, const char *quoted_table, const char *name, Error *err);
bool pg_held_forget_all(Postgres *pg, Error *err);
