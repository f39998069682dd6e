/* replay/target/common/layout.h: the one decision on how much of a source's table SQLite, MySQL or
 * the scratch target can hold. A driver says what its database is able to do, gets back what to
 * declare and what is left out, and only has to spell that in its own DDL.
 *
 * The decision is pure: it depends on the table and the abilities alone, so a seed, a migration,
 * `check` and `status` all reach the same one. Results live in arena, and borrow from the table. */
#pragma once

#include "replay/target/expr/formula.h"
#include "replay/target/left_out.h"

/* The kind of a LeftOut that a prepared table does not lack, whatever the chain says. */
#define LOST_CHARACTER "character"

typedef struct {
    const char *engine; /* for messages */
    Dialect dialect;
    /* The scratch target only has to give back the rows that it was given. It gets the unique keys
     * that find them, and no other index, constraint, counter, generated column or view. */
    bool rows_only;
    bool has_partial_indexes;
    bool needs_unique_parent; /* for a foreign key */
    Names index_methods;      /* those that it has beside the ordinary, ordered one */

    /* The one column that the database numbers by itself, or NULL. */
    const Column *(*counter)(const Table *table);
    /* Whether it allows this column to be generated, given a translation of the expression. */
    bool (*may_generate)(const Table *table, const Column *column);
    /* Whether the column can hold this value. */
    bool (*holds)(const Table *table, const Column *column, Cell value);
} Abilities;

/* Where a column's value comes from when a write gives it none. */
typedef enum {
    FILL_NOTHING,    /* it is NULL */
    FILL_CONSTANT,   /* constant; an absent one stands for a value that only the source knows */
    FILL_EXPRESSION, /* the default in sql */
    FILL_LEFT_OUT,   /* the source has a default that the database has no way to declare */
    FILL_COUNTER,    /* the database numbers the rows */
    FILL_GENERATED,  /* the database computes it from sql */
    FILL_COMPUTED,   /* an ordinary column, which the driver computes from formula as it writes */
    FILL_IMPOSSIBLE, /* a generated column that neither can compute, so the table is refused */
} Fill;

typedef struct {
    bool not_null;
    Fill fill;
    Cell constant;
    const char *sql;
    const Formula *formula;
} ColumnLayout;

typedef struct {
    const Index *source;
    bool unique;
    const char *const *expressions; /* for each part: its SQL, or NULL if it is a column */
    const char *predicate;          /* SQL, or empty */
} IndexLayout;

typedef struct {
    const char *name;
    const char *sql;
    const Column *column; /* set for a check of this column's domain */
} CheckLayout;

typedef struct {
    const ColumnLayout *columns; /* one for each of the table's */
    const Index *primary_key;    /* NULL if there is none, or if it is among the indexes */
    const IndexLayout *indexes;
    size_t index_count;
    const CheckLayout *checks;
    size_t check_count;
    const ForeignKey *foreign_keys;
    size_t foreign_key_count;
} TableLayout;

/* Adds what is left out to left_out. ERROR_REFUSED for a FILL_IMPOSSIBLE column. */
bool layout_table(const Abilities *abilities, const Table *table, Arena *arena, TableLayout *out,
                  LeftOutList *left_out, Error *err);
/* One column's part of that decision. */
ColumnLayout layout_column(const Abilities *abilities, const Table *table, const Column *column,
                           Arena *arena);
/* Whether the database gets an index on these columns or expressions, if they can be translated. */
bool layout_keeps_index(const Abilities *abilities, const Table *table, const Index *index);
/* Why the database cannot have this foreign key of table, whatever the rows are; else NULL. */
const char *layout_foreign_key_obstacle(const Abilities *abilities, const Schema *schema,
                                        const Table *table, const ForeignKey *key, Arena *arena);
/* Whether it also keeps that index unique. */
bool layout_enforces(const Abilities *abilities, const Table *table, const Index *index);
