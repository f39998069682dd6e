/* replay/target/expr/textual.h: the nodes that work on text and JSON, for formulas. */
#pragma once

#include "replay/target/expr/tree.h"

/* No value is NULL. Appends the result, or clears *is_set if that is NULL. Returns NULL, or the
 * reason why the result is not certain. */
const char *textual_apply(const Node *node, const Cell *values, Dialect source, Buffer *out,
                          bool *is_set);
/* Whether two texts are unequal under every MySQL collation. */
bool textual_surely_differ(Slice a, Slice b);
