/* replay/target/traits.h: what the drivers ask about a type, a column or a key. */
#pragma once

#include "chain/schema.h"

/* The first two take a type that is under no domain. */

/* The one integer that fits no signed 64 bits. */
static inline bool type_is_uint64(const Type *type)
{
    return type->kind == TYPE_INTEGER && type->is_unsigned && type->width == 64;
}

/* A date, with or without a time. */
static inline bool type_is_moment(const Type *type)
{
    return type->kind == TYPE_DATE || type->kind == TYPE_DATETIME || type->kind == TYPE_TIMESTAMP;
}

/* A char(n) value without the spaces that fill it. */
static inline Slice slice_unpadded(Slice text)
{
    while (text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

/* Whether it takes its values from a counter or a sequence. */
bool column_is_counter(const Column *column);

/* None if a part is an expression. */
Names index_column_names(const Index *index, Arena *arena);
bool index_has_column(const Index *index, const char *column); /* index may be NULL */
/* Whether it orders whole values, as every ordinary index of SQLite and MySQL does. */
bool index_is_ordered(const Index *index);
/* Whether, if it is unique, it may be checked as each row is written. */
bool index_is_immediate(const Index *index);

/* NULL if schema lacks it. */
const Table *foreign_key_parent(const Schema *schema, const Table *child, const ForeignKey *key);

/* Whatever the case of its ASCII letters. */
bool names_contain_caseless(Names names, const char *name);
