/* replay/target/left_out.h: what a chain describes and a target lacks, such as an index that needs
 * a function, or a view in another dialect. */
#pragma once

#include "chain/schema.h"

typedef struct {
    /* "index", "check", "exclusion", "foreign key", "default", "on update", "policy", "view",
     * "view option", "sequence", "trigger" or "partition". Static text. */
    const char *kind;
    const char *name;   /* "orders.by_day" for a part of a table, or else the object's own */
    const char *reason; /* "function norm(text) does not exist" */
} LeftOut;

/* A zeroed list is empty. It lives in the arena that it was added to with. */
typedef struct {
    LeftOut *items;
    size_t count;
} LeftOutList;

/* Copies name and reason. table is NULL for an object that is no part of one. */
void left_out_add(LeftOutList *list, const char *kind, const Table *table, const char *name,
                  const char *reason, Arena *arena);
/* "1 index, 2 checks" */
void left_out_summarise(LeftOutList list, Buffer *out);
