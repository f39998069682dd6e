/* replay/target/mysql/layout.h: how a table of the source is declared in MySQL. Results live in
 * arena. */
#pragma once

#include "replay/target/mysql/types.h"

enum { MYDB_NAME_LIMIT = 64 }; /* in characters */

typedef struct {
    enum { PART_INDEX, PART_CHECK } kind;
    const char *name;
    const char *head, *body; /* what goes before the name and after it */
} MydbPart;

/* A table's definition, in pieces that can be compared. */
typedef struct {
    const MydbType *types;
    Names columns;
    const char *primary_key;  /* "(a, b)", or empty */
    const char *lone_counter; /* a counter that needs an index of its own, or empty */
    const MydbPart *parts;
    size_t part_count;
    const char *notes; /* see common/notes.h */
} MydbLayout;

bool mydb_layout(Mydb *db, const Table *table, Arena *arena, MydbLayout *out, Error *err);
/* Whether MySQL itself computes this generated column. */
bool mydb_generates(const Table *table, const Column *column);
/* The one AUTO_INCREMENT column, or NULL. */
const Column *mydb_counter(const Table *table);
/* Appends the column's DEFAULT clause, if it has a default. False if that has no such clause. */
bool mydb_default(const Table *table, const Column *column, const MydbType *type, Buffer *out);
bool mydb_check_names(const Schema *schema, Error *err);
