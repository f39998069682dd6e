/* Expressions as the three sources print them, by recursive descent. */
#include <stdlib.h>

#include "base/text.h"
#include "replay/target/expr/token.h"
#include "replay/target/expr/tree.h"

enum { DEPTH_LIMIT = 60, LIST_LIMIT = 500 };

typedef struct {
    const Scope *scope;
    Dialect dialect;
    const Token *at;
    int depth;
} Parser;

typedef struct {
    const Node **items;
    size_t count;
} List;

static const Node *parse_or(Parser *parser);

static bool take(Parser *parser, const char *text)
{
    bool found = token_is(parser->at, text);

    parser->at += found;
    return found;
}

static bool append(Parser *parser, List *list, const Node *node)
{
    if (!node || list->count == LIST_LIMIT)
        return false;
    if (!list->items)
        list->items = arena_alloc(parser->scope->arena, LIST_LIMIT, sizeof(Node *));
    list->items[list->count++] = node;
    return true;
}

/* FROM and FOR part the arguments of SUBSTRING. */
static bool parse_list(Parser *parser, const char *closer, List *list)
{
    do {
        if (!append(parser, list, parse_or(parser)))
            return false;
    } while (take(parser, ",") || take(parser, "FROM") || take(parser, "FOR"));
    return take(parser, closer);
}

static const Node *parse_call(Parser *parser, const Token *name)
{
    const char *function = name->text;
    List arguments = {0};

    if (token_is(name, "EXTRACT") && token_among(parser->at, "year month day")) {
        function = (parser->at++)->text;
        take(parser, "FROM");
    } else if (token_is(name, "TRIM") && take(parser, "BOTH")) {
        take(parser, "FROM");
    }
    if (!parse_list(parser, ")", &arguments))
        return NULL;
    const Node *call = tree_call(parser->scope, function, arguments.items, arguments.count);
    if (token_is(name, "EXTRACT") && parser->dialect == DIALECT_POSTGRES)
        return tree_convert(parser->scope, call, SORT_DECIMAL);
    return call;
}

static const Node *parse_case(Parser *parser)
{
    const Node *subject = NULL;
    List parts = {0};

    if (!token_is(parser->at, "WHEN") && !(subject = parse_or(parser)))
        return NULL;
    while (take(parser, "WHEN")) {
        const Node *when = parse_or(parser);

        if (!append(parser, &parts,
                    subject ? tree_compare(parser->scope, "=", subject, when) : when) ||
            !take(parser, "THEN") || !append(parser, &parts, parse_or(parser)))
            return NULL;
    }
    const Node *otherwise =
        take(parser, "ELSE") ? parse_or(parser) : tree_constant(parser->scope, SORT_NULL, NULL);
    if (parts.count == 0 || !append(parser, &parts, otherwise) || !take(parser, "END"))
        return NULL;
    return tree_choice(parser->scope, NODE_CASE, parts.items, parts.count);
}

static const Node *parse_primary(Parser *parser)
{
    const Scope *scope = parser->scope;

    if (parser->at->kind == TOKEN_END)
        return NULL;
    if (token_among(parser->at, "_utf8mb4 _utf8mb3 _utf8") && parser->at[1].kind == TOKEN_STRING)
        parser->at++;
    const Token *token = parser->at++;
    if (token->kind == TOKEN_STRING)
        return token->escaped ? NULL : tree_constant(scope, SORT_TEXT, token->text);
    if (token->kind == TOKEN_NUMBER)
        return tree_number(scope, token->text);
    if (token_is(token, "(")) {
        const Node *inner = parse_or(parser);

        return take(parser, ")") ? inner : NULL;
    }
    if (token_is(token, "CASE"))
        return parse_case(parser);
    if (token_is(token, "NULL"))
        return tree_constant(scope, SORT_NULL, NULL);
    if (token_among(token, "true false"))
        return tree_constant(scope, SORT_BOOLEAN, token_is(token, "true") ? "t" : "f");
    if (token->kind != TOKEN_SYMBOL && take(parser, "("))
        return parse_call(parser, token);
    if (scope->value)
        return token_is(token, "VALUE") ? tree_column(scope, scope->value) : NULL;
    int place = token_column(token, scope->table);
    return place >= 0 ? tree_column(scope, &scope->table->columns[place]) : NULL;
}

static int parse_modifier(Parser *parser)
{
    return parser->at->kind == TOKEN_NUMBER ? (int)(strtol((parser->at++)->text, NULL, 10) & 0xffff)
                                            : -1;
}

static const Node *parse_cast(Parser *parser, const Node *node)
{
    Buffer name = {0};
    int precision = -1, scale = -1;

    for (bool more = true; more && parser->at->kind != TOKEN_END;) {
        buffer_printf(&name, "%s%s", name.size ? " " : "", (parser->at++)->text);
        more = take(parser, ".") ||
               token_among(parser->at, "precision varying with without time zone");
    }
    if (take(parser, "(")) {
        precision = parse_modifier(parser);
        scale = take(parser, ",") ? parse_modifier(parser) : -1;
        if (!take(parser, ")"))
            node = NULL;
    }
    node = tree_cast(parser->scope, node, buffer_text(&name), precision, scale);
    buffer_free(&name);
    return node;
}

static const Node *parse_operand(Parser *parser)
{
    bool negative = take(parser, "-");

    if (negative && parser->at->kind == TOKEN_NUMBER && !token_is(parser->at + 1, "::")) {
        const char *text = arena_printf(parser->scope->arena, "-%s", (parser->at++)->text);

        return tree_number(parser->scope, text);
    }
    const Node *node = parse_primary(parser);
    while (node && parser->dialect == DIALECT_POSTGRES && take(parser, "::"))
        node = parse_cast(parser, node);
    return negative ? tree_arithmetic(parser->scope, "*", node, tree_number(parser->scope, "-1"))
                    : node;
}

/* || binds tightest in SQLite. PostgreSQL prints parentheses around every operator. */
static const Node *parse_joined(Parser *parser)
{
    const Node *node = parse_operand(parser);

    while (node && parser->dialect != DIALECT_MYSQL && token_among(parser->at, "|| -> ->>")) {
        const Token *op = parser->at++;
        const Node *right = parse_operand(parser);

        if (token_is(op, "||"))
            node = tree_concat(parser->scope, NODES(node, right));
        else if (parser->dialect == DIALECT_POSTGRES)
            node = tree_json_step(parser->scope, node, right, token_is(op, "->>"));
        else
            node = NULL;
    }
    return node;
}

static const Node *parse_product(Parser *parser)
{
    const Node *node = parse_joined(parser);

    while (node && token_among(parser->at, "* / % DIV MOD")) {
        const Token *token = parser->at++;
        const char *op = token->text;

        if (token->kind == TOKEN_WORD)
            op = token_is(token, "DIV") ? "div" : "%";
        node = tree_arithmetic(parser->scope, op, node, parse_joined(parser));
    }
    return node;
}

static const Node *parse_sum(Parser *parser)
{
    const Node *node = parse_product(parser);

    while (node && token_among(parser->at, "+ -")) {
        const char *op = (parser->at++)->text;

        node = tree_arithmetic(parser->scope, op, node, parse_product(parser));
    }
    return node;
}

static const Node *compare_each(Parser *parser, const Node *node, const char *op, List list,
                                NodeKind joint)
{
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = tree_compare(parser->scope, op, node, list.items[i]);
    return tree_logic(parser->scope, joint, list.items, list.count);
}

/* (ARRAY[...]) or ((ARRAY[...])::text[]), after ANY or ALL. */
static bool parse_array(Parser *parser, List *list)
{
    if (!take(parser, "("))
        return false;
    bool nested = take(parser, "(");
    if (!take(parser, "ARRAY") || !take(parser, "[") || !parse_list(parser, "]", list) ||
        (nested && !take(parser, ")")))
        return false;
    if (take(parser, "::") && !(take(parser, "text") && take(parser, "[") && take(parser, "]")))
        return false;
    return take(parser, ")");
}

static const Node *parse_comparison(Parser *parser, const Node *node)
{
    const Token *token = parser->at++;
    const char *op = token_is(token, "!=") ? "<>" : token->text;
    List list = {0};

    if (parser->dialect != DIALECT_POSTGRES || !token_among(parser->at, "ANY ALL"))
        return tree_compare(parser->scope, op, node, parse_sum(parser));
    NodeKind joint = token_is(parser->at++, "ANY") ? NODE_OR : NODE_AND;
    return parse_array(parser, &list) ? compare_each(parser, node, op, list, joint) : NULL;
}

static const Node *parse_is(Parser *parser, const Node *node)
{
    const Scope *scope = parser->scope;

    /* A composite is NULL when all of its fields are. */
    if (take(parser, "NULL"))
        return node->column && type_base(&node->column->type)->kind == TYPE_VERBATIM
                   ? NULL
                   : tree_node(scope, (Node){.kind = NODE_IS_NULL, .sort = SORT_BOOLEAN},
                               NODES(node));
    if (take(parser, "FALSE"))
        node = tree_logic(scope, NODE_NOT, NODES(node));
    else if (!take(parser, "TRUE"))
        return NULL;
    return tree_choice(scope, NODE_COALESCE,
                       NODES(tree_condition(scope, node), tree_constant(scope, SORT_BOOLEAN, "f")));
}

static const Node *parse_between(Parser *parser, const Node *node)
{
    const Node *low = tree_compare(parser->scope, ">=", node, parse_sum(parser));

    if (!take(parser, "AND"))
        return NULL;
    const Node *high = tree_compare(parser->scope, "<=", node, parse_sum(parser));
    return tree_logic(parser->scope, NODE_AND, NODES(low, high));
}

static const Node *parse_test(Parser *parser)
{
    const Node *node = parse_sum(parser);
    List list = {0};

    if (node && token_among(parser->at, "= <> != < <= > >="))
        return parse_comparison(parser, node);
    if (!node || !token_among(parser->at, "IS NOT IN BETWEEN"))
        return node;
    bool is = take(parser, "IS");
    bool negated = take(parser, "NOT");
    if (is)
        node = parse_is(parser, node);
    else if (take(parser, "BETWEEN"))
        node = parse_between(parser, node);
    else if (take(parser, "IN") && take(parser, "(") && parse_list(parser, ")", &list))
        node = compare_each(parser, node, "=", list, NODE_OR);
    else
        return NULL;
    return negated ? tree_logic(parser->scope, NODE_NOT, NODES(node)) : node;
}

static const Node *parse_not(Parser *parser)
{
    bool negated = take(parser, "NOT");
    const Node *node = parse_test(parser);

    return negated ? tree_logic(parser->scope, NODE_NOT, NODES(node)) : node;
}

static const Node *parse_series(Parser *parser, const char *word, NodeKind kind,
                                const Node *(*parse_item)(Parser *parser))
{
    const Node *node = parse_item(parser);

    while (node && take(parser, word)) {
        const Node *next = parse_item(parser);

        node = tree_logic(parser->scope, kind, NODES(node, next));
    }
    return node;
}

static const Node *parse_and(Parser *parser)
{
    return parse_series(parser, "AND", NODE_AND, parse_not);
}

static const Node *parse_or(Parser *parser)
{
    const Node *node =
        ++parser->depth <= DEPTH_LIMIT ? parse_series(parser, "OR", NODE_OR, parse_and) : NULL;

    parser->depth--;
    return node;
}

const Node *tree_parse(const Scope *scope, const char *sql)
{
    Parser parser = {.scope = scope, .dialect = scope->table->dialect};

    parser.at = token_split_for(scope->table, sql, scope->arena);
    const Node *node = parser.at ? parse_or(&parser) : NULL;
    return node && parser.at->kind == TOKEN_END ? node : NULL;
}

const Node *tree_parse_value(const Scope *scope, const char *sql, const Column *column)
{
    const Type *type = type_base(&column->type);
    const Node *node = tree_parse(scope, sql);
    Sort sort = tree_sort(type);

    if (!node || sort > SORT_TEXT)
        return node && node->column && node->sort == SORT_LABEL && sort == SORT_LABEL ? node : NULL;
    if (sort == SORT_BOOLEAN)
        return tree_condition(scope, node);
    if (type->kind == TYPE_DECIMAL && type->precision >= 0)
        return tree_round(scope, node, type->scale);
    if (type->kind == TYPE_INTEGER && node->sort != SORT_INTEGER && node->sort != SORT_BOOLEAN)
        node = tree_round(scope, node, 0);
    return tree_convert_sized(scope, node, sort, sort == SORT_FLOAT && type->width == 32);
}
