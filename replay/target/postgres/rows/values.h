/* replay/target/postgres/rows/values.h: cells as the server takes them. Most are its own spelling
 * already; the rest come from other engines. */
#pragma once

#include "replay/target/postgres/rows/relation.h"
#include "replay/target/postgres/wire/pipeline.h"

/* {"a","b"} */
void pg_array_literal(Names items, Buffer *out);
/* The members of a MySQL set, as an array. */
void pg_set_literal(Slice members, Buffer *out);

/* Whether the column's cells are sets that the database keeps as arrays. */
bool pg_keeps_set_as_array(const Binding *binding, size_t place);
/* Whether the column's cells are bytes, and go to the server as bytea. */
bool pg_takes_bytes(const Binding *binding, size_t place);
/* Refuses what another engine holds, and PostgreSQL would round, reinterpret or reject. */
bool pg_admit(const Binding *binding, const RowSet *set, Error *err);

typedef enum {
    CELLS_TO_MATCH, /* those of a change's before; a NULL among them is no parameter */
    CELLS_TO_SET,   /* those of its after */
} CellUse;

/* Appends 32 bits, as the binary format has its lengths. */
void pg_put_word(size_t value, Buffer *out);
/* Appends an array, in the binary format, of one column's cells from rows first to end. */
void pg_encode_column(const Binding *binding, size_t place, const RowChange *first,
                      const RowChange *end, CellUse use, Buffer *out);
/* Adds a row's cells as parameters, which borrow from it. */
void pg_add_cells(Postgres *pg, const Binding *binding, ColumnList columns, const Cell *row,
                  CellUse use, Parameters *parameters);
