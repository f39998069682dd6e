/* replay/target/mysql/types.h: which of MySQL's types holds each column. */
#pragma once

#include "replay/target/common/layout.h"
#include "replay/target/mysql/driver.h"

extern const Abilities mydb_abilities;

/* Whether the type is held as its text in a LONGTEXT, for want of a type of MySQL's own. */
bool mydb_is_kept_as_text(const Type *type);
bool mydb_is_native_json(const Mydb *db, const Type *type, Dialect source);
bool mydb_is_bit_field(const Type *type);

typedef struct {
    const char *sql;
    const char *collation; /* empty if the type has none */
    /* A chain does not hold the collation of an ENUM or a SET, so this one is the table's. */
    bool collation_is_inferred;
    bool is_string;
    bool is_long;  /* a TEXT or BLOB, which is indexed only by a prefix */
    size_t length; /* of any other string, in characters; else 0 */
    bool is_cut;   /* shorter than the source's, to fit in a key */
} MydbType;

/* One for each column. NULL only if the server cannot be asked. */
const MydbType *mydb_types(Mydb *db, const Table *table, Arena *arena, LeftOutList *left_out,
                           Error *err);
/* Appends the type with that collation. */
void mydb_type_sql(const char *type, const char *collation, Buffer *out);
/* What the source's table most likely has as its default: the commonest collation of its columns,
 * or else the default of the target database. NULL only if the server cannot be asked. */
const char *mydb_table_collation(Mydb *db, const Table *table, Error *err);
/* Whether MySQL is to hold the index unique: it checks each row as that is written. */
bool mydb_enforces(const Table *table, const Index *index);
/* How many characters of each string these columns may put in one index; 0 if all of them. */
size_t mydb_key_share(const Table *table, const MydbType *types, Names columns);

/* ERROR_REFUSED for a value that the server would cut short without a word. */
bool mydb_check_lengths(const Mydb *db, const RowSet *set, Error *err);
