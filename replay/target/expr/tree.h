/* replay/target/expr/tree.h: an expression as a typed tree, which means the same whatever dialect
 * it came from. Every function that builds a node returns NULL if it is given NULL, or if the
 * source's result for such operands is not known. */
#pragma once

#include "chain/chunk/cell.h"

/* The kinds of value. Code relies on their order: the numbers from narrow to wide, then text, then
 * the sorts on which less and less is known. */
typedef enum {
    SORT_NULL, /* the constant */
    SORT_BOOLEAN,
    SORT_INTEGER,
    SORT_DECIMAL,
    SORT_FLOAT,
    SORT_TEXT,
    SORT_LABEL,  /* an enum or a UUID: equal or not */
    SORT_MOMENT, /* a date or a timestamp */
    SORT_OTHER,  /* NULL or not */
} Sort;

typedef enum {
    NODE_COLUMN,
    NODE_CONSTANT, /* text is as a cell spells it */
    NODE_AND,
    NODE_OR,
    NODE_NOT,
    NODE_IS_NULL,
    NODE_COMPARE,    /* text is = <> < <= > >= */
    NODE_ARITHMETIC, /* text is + - * / % */
    NODE_ABS,
    NODE_ROUND,   /* to scale places, half away from zero */
    NODE_CONVERT, /* to sort */
    NODE_CONCAT,
    NODE_LOWER,
    NODE_UPPER,
    NODE_LENGTH,    /* in characters */
    NODE_TRIM,      /* text is trim, ltrim or rtrim */
    NODE_SUBSTRING, /* of the first operand, from the second, for as many as the third */
    NODE_DATE_PART, /* text is year, month or day */
    NODE_JSON_TEXT, /* the value at a path of keys, as text */
    NODE_COALESCE,
    NODE_CASE, /* condition, value, ..., else */
} NodeKind;

typedef struct Node Node;

struct Node {
    NodeKind kind;
    Sort sort;
    const char *text;
    const Column *column;
    int scale;     /* of a decimal; -1 if it depends on the row */
    bool single;   /* a float of 32 bits */
    bool collated; /* a comparison under a collation that may hold unequal texts equal */
    const Node *const *operands;
    size_t count;
    size_t weight; /* how many nodes, counting shared ones each time */
};

typedef struct {
    const Table *table;
    const Column *value; /* what VALUE stands for in a domain's check, or NULL */
    Arena *arena;
} Scope;

const Node *tree_parse(const Scope *scope, const char *sql);
/* A generated column's expression or a default, converted as storing it in column does. */
const Node *tree_parse_value(const Scope *scope, const char *sql, const Column *column);
Sort tree_sort(const Type *type);

/* build.c */

const Node *tree_node(const Scope *scope, Node node, const Node *const *operands, size_t count);
const Node *tree_column(const Scope *scope, const Column *column);
/* text is NULL for SQL's NULL. */
const Node *tree_constant(const Scope *scope, Sort sort, const char *text);
const Node *tree_number(const Scope *scope, const char *text);
const Node *tree_condition(const Scope *scope, const Node *node);
/* AND, OR or NOT. */
const Node *tree_logic(const Scope *scope, NodeKind kind, const Node *const *operands,
                       size_t count);
const Node *tree_compare(const Scope *scope, const char *op, const Node *a, const Node *b);
const Node *tree_arithmetic(const Scope *scope, const char *op, const Node *a, const Node *b);
/* COALESCE or CASE. */
const Node *tree_choice(const Scope *scope, NodeKind kind, const Node *const *operands,
                        size_t count);
const Node *tree_convert(const Scope *scope, const Node *node, Sort sort);
/* The same, to a float of 32 bits if single. */
const Node *tree_convert_sized(const Scope *scope, const Node *node, Sort sort, bool single);
const Node *tree_round(const Scope *scope, const Node *node, int scale);
const Node *tree_concat(const Scope *scope, const Node *const *operands, size_t count);

/* calls.c */

const Node *tree_call(const Scope *scope, const char *name, const Node *const *operands,
                      size_t count);
/* PostgreSQL's ::type, with up to two modifiers, or -1 for each that is absent. */
const Node *tree_cast(const Scope *scope, const Node *node, const char *type, int precision,
                      int scale);
/* -> if not as_text, else ->>. */
const Node *tree_json_step(const Scope *scope, const Node *json, const Node *key, bool as_text);

/* An array of nodes and its count, as two arguments. Each node is evaluated once. */
#define NODES(...) \
    (const Node *[]){__VA_ARGS__}, sizeof((const Node *[]){__VA_ARGS__}) / sizeof(const Node *)
