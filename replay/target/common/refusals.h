/* replay/target/common/refusals.h: the errors that more than one driver gives. Each refuse_
 * function fills err and returns false. */
#pragma once

#include "replay/target/target.h"

#define HINT_EXCLUDE "leave the table and all its rows out with --exclude-table"
#define HINT_EXCLUDE_OR_OTHER_KIND HINT_EXCLUDE ", or use another kind of target"
#define HINT_EXCLUDE_OR_SOURCE_KIND HINT_EXCLUDE ", or use a target of the source's kind"
#define HINT_CHANGED_BY_HAND \
    "if the target was changed by hand, undo that or run follow --reseed --yes"

/* A generated column that the target cannot compute. */
bool refuse_generated(const Table *table, const Column *column, Error *err);
/* A new column whose values for the old rows it cannot compute. */
bool refuse_fill(const Table *table, const Column *column, Error *err);
/* The rows of a full break a constraint. detail may point into err. */
bool refuse_full(const char *detail, Error *err);
/* ERROR_BUSY, for a compare-and-set that found another generation. */
bool refuse_moved_cursor(Error *err);
/* ERROR_BUSY, for a seed whose saved work another process has added to or discarded. */
bool refuse_shared_seed(Error *err);
/* ERROR_TRANSIENT: what, a "seed" or a "transaction", was rolled back under its caller. */
bool refuse_ended(const Target *target, const char *what, Error *err);

/* Fails as refuse_full does if there is a fault. */
bool check_seeded_rows(const Table *table, const Fault *fault, Error *err);
/* For SQLite and MySQL. ERROR_REFUSED if two tables, or two columns of one, have one name when case
 * and namespace are set aside, or if a table has the name of one of ours. engine is for the
 * message. If tables_keep_case, those of the tables may differ only in that. */
bool check_bare_names(const Schema *schema, const char *engine, bool tables_keep_case, Error *err);
