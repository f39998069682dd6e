/* replay/target/postgres/rows/copy.h: rows streamed in by COPY, through a small buffer however
 * large they are. From the first rows to pg_copy_end the session takes nothing else. */
#pragma once

#include "replay/target/postgres/rows/relation.h"

/* Zeroed, but for pg and freeze, it is ready. */
typedef struct {
    Postgres *pg;
    bool freeze; /* needs a table that the same subtransaction made */
    enum { COPY_CLOSED, COPY_BINARY, COPY_TEXT } state;
    Buffer unsent;
} Copy;

/* Until the end, every call has the same table and columns. A row that the server rejects may be
 * reported only by pg_copy_end. */
bool pg_copy_rows(Copy *copy, const Binding *binding, const RowSet *inserts, Error *err);
/* Leaves copy ready for another table. */
bool pg_copy_end(Copy *copy, Error *err);
/* Ends it in a way that fails the transaction. Harmless if it is closed. */
void pg_copy_abandon(Copy *copy);
