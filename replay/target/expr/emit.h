/* replay/target/expr/emit.h: a tree as SQL. */
#pragma once

#include "replay/target/expr/tree.h"

typedef enum {
    EMIT_EXACT,
    EMIT_OR_NULL, /* the exact value, or NULL for a row where that is not known */
} Fidelity;

/* Appends to out, or returns false; node may be NULL. Names are in double quotes, in MySQL too. */
bool emit_tree(const Node *node, Dialect from, Dialect to, Fidelity fidelity, Buffer *out);
/* Whether MySQL's DECIMAL can hold every number of this type. */
bool emit_fits_mysql_decimal(const Type *type);
