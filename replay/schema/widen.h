/* replay/schema/widen.h: which changes of a column's type leave its values as they are. Pure. */
#pragma once

#include "chain/schema.h"

/* Finds a type that holds every value of from and of to. False if going from the one to the other
 * can alter a value, which a chain does not record. */
bool widen_types(const Type *from, const Type *to, Arena *arena, Type *out);
