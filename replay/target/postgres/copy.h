/* replay/target/postgres/copy.h: rows streamed in by COPY, through a small buffer however large
 * they are. From copy_begin to copy_end the session takes nothing else. */
#pragma once

#include "replay/target/postgres/relation.h"

/* freeze needs a table that the same subtransaction made. */
bool pg_copy_begin(Postgres *pg, const Binding *binding, ColumnList columns, bool freeze,
                   Error *err);
/* A failure closes the session. A row that the server rejects is reported by copy_end. */
bool pg_copy_rows(Postgres *pg, const Binding *binding, const RowSet *inserts, Error *err);
/* With abandon, the transaction fails. */
bool pg_copy_end(Postgres *pg, bool abandon, Error *err);
