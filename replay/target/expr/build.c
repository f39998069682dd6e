/* Operators: which sorts each takes in each dialect, and what it gives. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/text.h"
#include "replay/target/expr/tree.h"
#include "replay/target/traits.h"

enum { WEIGHT_LIMIT = 2000, MYSQL_SCALE_LIMIT = 30, INTEGER_DIGITS = 18 };

/* PostgreSQL's own collations, such as C and en_US, hold only equal bytes equal; one made by a user
 * may not. */
static bool is_bytewise(const char *collation)
{
    return !*collation || text_equal(collation, "default") || text_equal(collation, "POSIX") ||
           text_equal(collation, "C") || text_starts_with(collation, "C.") ||
           strcasecmp(collation, "binary") == 0 || text_ends_with(collation, "-x-icu") ||
           (strlen(collation) >= 5 && collation[2] == '_' && isupper((unsigned char)collation[3]));
}

Sort tree_sort(const Type *type)
{
    type = type_base(type);
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return SORT_BOOLEAN;
    case TYPE_INTEGER:
        return type_is_uint64(type) ? SORT_DECIMAL : SORT_INTEGER;
    case TYPE_DECIMAL:
        return SORT_DECIMAL;
    case TYPE_FLOAT:
        return SORT_FLOAT;
    case TYPE_CHAR:
    case TYPE_VARCHAR:
    case TYPE_TEXT:
        return SORT_TEXT;
    case TYPE_ENUM:
    case TYPE_UUID:
        return SORT_LABEL;
    case TYPE_DATE:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return SORT_MOMENT;
    default:
        return SORT_OTHER;
    }
}

const Node *tree_node(const Scope *scope, Node node, const Node *const *operands, size_t count)
{
    node.weight = 1;
    for (size_t i = 0; i < count; i++) {
        if (!operands[i])
            return NULL;
        node.weight += operands[i]->weight;
        node.collated |= operands[i]->collated && operands[i]->sort == SORT_TEXT;
    }
    node.operands = count ? arena_copy(scope->arena, operands, count, sizeof(Node *)) : NULL;
    node.count = count;
    return node.weight <= WEIGHT_LIMIT ? arena_copy(scope->arena, &node, 1, sizeof node) : NULL;
}

const Node *tree_column(const Scope *scope, const Column *column)
{
    const Type *type = type_base(&column->type);
    Dialect dialect = scope->table->dialect;
    Node node = {.kind = NODE_COLUMN,
                 .sort = tree_sort(type),
                 .column = column,
                 .single = type->kind == TYPE_FLOAT && type->width == 32};

    if (type->kind == TYPE_DECIMAL)
        node.scale = type->precision < 0 ? -1 : MAX(type->scale, 0);
    if (node.sort == SORT_TEXT && dialect != DIALECT_MYSQL && !is_bytewise(type->collation))
        node.collated = true;
    const Node *made = tree_node(scope, node, NULL, 0);
    /* PostgreSQL takes no notice of the padding. */
    if (type->kind == TYPE_CHAR && dialect == DIALECT_POSTGRES)
        return tree_call(scope, "rtrim", NODES(made));
    return made;
}

const Node *tree_constant(const Scope *scope, Sort sort, const char *text)
{
    const char *point = text && sort == SORT_DECIMAL ? strchr(text, '.') : NULL;

    return tree_node(scope,
                     (Node){.kind = NODE_CONSTANT,
                            .sort = sort,
                            .text = text ? arena_strdup(scope->arena, text) : NULL,
                            .scale = point ? (int)strlen(point + 1) : 0},
                     NULL, 0);
}

const Node *tree_number(const Scope *scope, const char *text)
{
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;

    if (whole == 0 || (whole > 1 && *digits == '0') ||
        digits[whole + (fraction ? fraction + 1 : 0)])
        return NULL;
    return tree_constant(scope, fraction || whole > INTEGER_DIGITS ? SORT_DECIMAL : SORT_INTEGER,
                         text);
}

static bool is_number(const Node *node)
{
    return node->sort == SORT_INTEGER || node->sort == SORT_DECIMAL || node->sort == SORT_FLOAT;
}

/* Outside PostgreSQL a truth is a number, and a number a truth. */
static const Node *as_number(const Scope *scope, const Node *node)
{
    if (!node || node->sort != SORT_BOOLEAN)
        return node;
    return tree_choice(scope, NODE_CASE,
                       NODES(node, tree_number(scope, "1"),
                             tree_logic(scope, NODE_NOT, NODES(node)), tree_number(scope, "0"),
                             tree_constant(scope, SORT_NULL, NULL)));
}

const Node *tree_condition(const Scope *scope, const Node *node)
{
    if (node && node->sort == SORT_INTEGER)
        return tree_compare(scope, "<>", node, tree_number(scope, "0"));
    return node && node->sort == SORT_BOOLEAN ? node : NULL;
}

const Node *tree_logic(const Scope *scope, NodeKind kind, const Node *const *operands, size_t count)
{
    const Node **conditions = arena_alloc(scope->arena, count, sizeof(Node *));

    for (size_t i = 0; i < count; i++)
        conditions[i] = tree_condition(scope, operands[i]);
    return count ? tree_node(scope, (Node){.kind = kind, .sort = SORT_BOOLEAN}, conditions, count)
                 : NULL;
}

static const Node *float_constant(const Scope *scope, const Node *node, bool single)
{
    char text[40];

    snprintf(text, sizeof text, "%.17e",
             single ? strtof(node->text, NULL) : strtod(node->text, NULL));
    return tree_node(scope,
                     (Node){.kind = NODE_CONSTANT,
                            .sort = SORT_FLOAT,
                            .text = arena_strdup(scope->arena, text),
                            .single = single},
                     NULL, 0);
}

static bool converts(const Scope *scope, const Node *node, Sort sort)
{
    bool postgres = scope->table->dialect == DIALECT_POSTGRES;

    if (sort == SORT_TEXT)
        return node->sort == SORT_INTEGER || node->sort == SORT_LABEL ||
               (node->sort == SORT_DECIMAL && (postgres || node->kind == NODE_COLUMN));
    if (node->sort == SORT_TEXT)
        return postgres && (sort == SORT_INTEGER || sort == SORT_DECIMAL);
    if (sort == SORT_FLOAT)
        return is_number(node);
    return (sort == SORT_INTEGER && node->sort == SORT_DECIMAL) ||
           (sort == SORT_DECIMAL && node->sort == SORT_INTEGER);
}

const Node *tree_convert_sized(const Scope *scope, const Node *node, Sort sort, bool single)
{
    if (node && node->sort == SORT_BOOLEAN && sort != SORT_BOOLEAN &&
        (sort == SORT_INTEGER || scope->table->dialect != DIALECT_POSTGRES))
        node = as_number(scope, node);
    if (!node || (node->sort == sort && node->single == single))
        return node;
    if (node->kind == NODE_CONSTANT && !node->text)
        return tree_constant(scope, sort, NULL);
    if (!converts(scope, node, sort))
        return NULL;
    if (node->kind == NODE_CONSTANT && sort == SORT_FLOAT)
        return float_constant(scope, node, single);
    if (node->kind == NODE_CONSTANT && node->sort == SORT_INTEGER)
        return tree_constant(scope, sort, node->text);
    return tree_node(scope,
                     (Node){.kind = NODE_CONVERT,
                            .sort = sort,
                            .single = single,
                            .scale = node->sort == SORT_TEXT ? -1 : 0},
                     NODES(node));
}

const Node *tree_convert(const Scope *scope, const Node *node, Sort sort)
{
    return tree_convert_sized(scope, node, sort, false);
}

/* MySQL and MariaDB keep different numbers of a quotient's digits, but both keep four more than the
 * dividend has. That is enough if 10,000 is a multiple of the divisor. */
static bool is_exact_quotient(const Scope *scope, const Node *node)
{
    if (scope->table->dialect != DIALECT_MYSQL || node->kind != NODE_ARITHMETIC ||
        node->sort != SORT_OTHER)
        return false;
    const Node *divisor = node->operands[1];
    long value = divisor->kind == NODE_CONSTANT && divisor->text && divisor->scale == 0
                     ? strtol(divisor->text, NULL, 10)
                     : 0;

    return value > 0 && 10000 % value == 0;
}

const Node *tree_round(const Scope *scope, const Node *node, int scale)
{
    if (node && scale >= 0 && is_exact_quotient(scope, node))
        return tree_node(
            scope,
            (Node){.kind = NODE_ARITHMETIC, .sort = SORT_DECIMAL, .text = "/", .scale = scale},
            node->operands, 2);
    if (!node || node->sort == SORT_TEXT || scope->table->dialect == DIALECT_SQLITE)
        return NULL;
    return tree_node(scope, (Node){.kind = NODE_ROUND, .sort = SORT_DECIMAL, .scale = scale},
                     NODES(tree_convert(scope, node, SORT_DECIMAL)));
}

/* Brings two numbers to the wider of their sorts. */
static bool widen(const Scope *scope, const Node **a, const Node **b)
{
    *a = as_number(scope, *a);
    *b = as_number(scope, *b);
    if (!*a || !*b || !is_number(*a) || !is_number(*b))
        return false;
    Sort sort = MAX((*a)->sort, (*b)->sort);
    bool single = (*a)->single && (*b)->single && scope->table->dialect == DIALECT_POSTGRES;
    *a = tree_convert_sized(scope, *a, sort, single);
    *b = tree_convert_sized(scope, *b, sort, single);
    return *a && *b;
}

/* Whether other is a column of like's kind, or a constant spelled just as like's values are. */
static bool is_alike(const Scope *scope, const Node *like, const Node *other)
{
    Error ignored;
    Cell cell;

    if (like->kind != NODE_COLUMN)
        return false;
    const Type *type = type_base(&like->column->type);
    if (other->kind == NODE_COLUMN)
        return type_base(&other->column->type)->kind == type->kind &&
               (type->kind != TYPE_ENUM || scope->table->dialect == DIALECT_POSTGRES);
    if (other->kind != NODE_CONSTANT || !other->text || other->sort < SORT_TEXT)
        return false;
    if (type->kind == TYPE_ENUM)
        return names_contain(type->labels, other->text);
    return type->kind != TYPE_TIMESTAMP &&
           (type->kind == TYPE_UUID || (strlen(other->text) > 4 && other->text[4] == '-' &&
                                        !text_ends_with(other->text, "BC"))) &&
           cell_from_text(slice_of(other->text), type, scope->table->dialect, scope->arena, &cell,
                          &ignored) &&
           slice_is(cell_slice(cell), other->text);
}

const Node *tree_compare(const Scope *scope, const char *op, const Node *a, const Node *b)
{
    Node node = {.kind = NODE_COMPARE, .sort = SORT_BOOLEAN, .text = op};
    bool equality = text_equal(op, "=") || text_equal(op, "<>");
    bool known;

    if (!a || !b)
        return NULL;
    if (a->sort == SORT_TEXT && b->sort == SORT_TEXT) {
        node.collated = scope->table->dialect == DIALECT_MYSQL;
        known = equality && !a->collated && !b->collated;
    } else if (a->sort == SORT_MOMENT || b->sort == SORT_MOMENT) {
        known = is_alike(scope, a, b) || is_alike(scope, b, a);
    } else if (a->sort == SORT_LABEL || b->sort == SORT_LABEL) {
        known = equality && (is_alike(scope, a, b) || is_alike(scope, b, a));
    } else {
        known = (a->sort == SORT_BOOLEAN && b->sort == SORT_BOOLEAN && equality) ||
                widen(scope, &a, &b);
    }
    return known ? tree_node(scope, node, NODES(a, b)) : NULL;
}

static int result_scale(char op, const Node *a, const Node *b)
{
    if (a->scale < 0 || b->scale < 0 || op == '/')
        return -1;
    return op == '*' ? a->scale + b->scale : MAX(a->scale, b->scale);
}

const Node *tree_arithmetic(const Scope *scope, const char *op, const Node *a, const Node *b)
{
    Dialect dialect = scope->table->dialect;
    bool whole_quotient = text_equal(op, "div");

    if (!widen(scope, &a, &b) || (a->sort != SORT_INTEGER && dialect == DIALECT_SQLITE) ||
        (a->sort != SORT_INTEGER && (whole_quotient || *op == '%')))
        return NULL;
    Node node = {.kind = NODE_ARITHMETIC,
                 .sort = a->sort,
                 .text = whole_quotient ? "/" : op,
                 .scale = a->sort == SORT_DECIMAL ? result_scale(*op, a, b) : 0,
                 .single = a->single};
    if (dialect == DIALECT_MYSQL && node.scale > MYSQL_SCALE_LIMIT)
        return NULL;
    if (dialect == DIALECT_MYSQL && *op == '/' && a->sort != SORT_FLOAT)
        node.sort = SORT_OTHER;
    return tree_node(scope, node, NODES(a, b));
}

const Node *tree_choice(const Scope *scope, NodeKind kind, const Node *const *operands,
                        size_t count)
{
    const Node **typed = arena_alloc(scope->arena, count, sizeof(Node *));
    Node node = {.kind = kind};

    for (size_t i = 0; i < count; i++) {
        bool is_condition = kind == NODE_CASE && i % 2 == 0 && i + 1 < count;

        if (!operands[i])
            return NULL;
        if (is_condition && !(typed[i] = tree_condition(scope, operands[i])))
            return NULL;
        if (!is_condition && operands[i]->sort > node.sort)
            node.sort = operands[i]->sort;
    }
    /* Dates of different kinds would be converted, and the rest is opaque. */
    if (node.sort == SORT_NULL || node.sort >= SORT_MOMENT)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (typed[i])
            continue;
        /* Whether the source then computes with 32 bits or 64 is not worth telling. */
        if (operands[i]->single || !(typed[i] = tree_convert(scope, operands[i], node.sort)))
            return NULL;
        if (node.scale >= 0 && (typed[i]->scale < 0 || typed[i]->scale > node.scale))
            node.scale = typed[i]->scale;
    }
    return tree_node(scope, node, typed, count);
}

const Node *tree_concat(const Scope *scope, const Node *const *operands, size_t count)
{
    const Node **texts = arena_alloc(scope->arena, count, sizeof(Node *));

    for (size_t i = 0; i < count; i++)
        texts[i] = tree_convert(scope, operands[i], SORT_TEXT);
    return count ? tree_node(scope, (Node){.kind = NODE_CONCAT, .sort = SORT_TEXT}, texts, count)
                 : NULL;
}
