/* replay/target/mysql/layout.h: the layout of a table (common/layout.h) in MySQL's DDL. Results
 * live in arena. */
#pragma once

#include "replay/target/mysql/types.h"

enum { MYDB_NAME_LIMIT = 64 }; /* in characters */

typedef struct {
    enum { PART_INDEX, PART_CHECK } kind;
    const char *name;
    const char *head, *body; /* what goes before the name and after it */
    bool is_ours;            /* it only helps replay, and the source has nothing like it */
} MydbPart;

/* As a LeftOut has it. */
static inline const char *mydb_part_kind(const MydbPart *part)
{
    return part->kind == PART_CHECK ? "check" : "index";
}

/* A table's definition, in pieces that can be compared. */
typedef struct {
    const MydbType *types;
    const ColumnLayout *fills;
    Names columns;              /* their whole definitions */
    Names attributes;           /* of each: what follows its name, type and collation */
    const char *options;        /* of the table: its default character set, and its comment */
    const char *primary_key;    /* "(a, b)", or empty */
    const char *counter_column; /* a counter that does not lead the primary key, or empty */
    bool counter_is_indexed;    /* it leads one of the parts */
    const MydbPart *parts;      /* the checks, then the indexes */
    size_t part_count;
    LeftOutList notes;
} MydbLayout;

bool mydb_layout(Mydb *db, const Table *table, Arena *arena, MydbLayout *out, Error *err);
bool mydb_layout_has_part(const MydbLayout *layout, const char *stored_name);

/* The one AUTO_INCREMENT column, or NULL. */
const Column *mydb_counter(const Table *table);
/* ERROR_REFUSED unless every table and column can be stored under its own name. */
bool mydb_check_names(const Mydb *db, const Schema *schema, Error *err);
