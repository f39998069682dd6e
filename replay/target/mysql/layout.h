/* replay/target/mysql/layout.h: the layout of a table (common/layout.h) in MySQL's DDL. Results
 * live in arena. */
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
    const ColumnLayout *fills;
    Names columns;
    const char *primary_key;  /* "(a, b)", or empty */
    const char *lone_counter; /* a counter that needs an index of its own, or empty */
    const MydbPart *parts;    /* the checks, then the indexes */
    size_t part_count;
    LeftOutList notes;
} MydbLayout;

bool mydb_layout(Mydb *db, const Table *table, Arena *arena, MydbLayout *out, Error *err);

/* The one AUTO_INCREMENT column, or NULL. */
const Column *mydb_counter(const Table *table);
/* ERROR_REFUSED unless every table and column can be stored under its own name. */
bool mydb_check_names(const Schema *schema, Error *err);
