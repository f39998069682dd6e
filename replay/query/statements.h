/* replay/query/statements.h: writes changes of rows as SQL, in an order in which every unique key
 * and foreign key holds after each statement. Where rows wait for each other in a circle, as two
 * that trade a unique value do, one of them takes an extra step. Not thread-safe. */
#pragma once

#include "replay/query/sink.h"
#include "replay/target/script.h"

typedef struct Statements Statements;

/* Borrows schema. The rows go to a file; about 16 bytes for each of them, and as many again for
 * each key that it changes, must fit in half of budget_bytes. */
Statements *statements_new(const Schema *schema, ScriptMode mode, size_t budget_bytes);
void statements_free(Statements *statements); /* accepts NULL */

/* table is one of the schema's. The rows are whole; an insert has no before and a delete no after.
 * No row may be added twice. */
bool statements_add(Statements *statements, const Table *table, RowChange change, Error *err);
/* Writes them all, with no BEGIN or COMMIT. ERROR_REFUSED if there is no such order. */
bool statements_write(Statements *statements, Sink *sink, Error *err);
