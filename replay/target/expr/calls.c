/* The functions and casts whose results are known. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/expr/tree.h"
#include "replay/target/traits.h"

enum { PG = 1 << DIALECT_POSTGRES, MY = 1 << DIALECT_MYSQL, LITE = 1 << DIALECT_SQLITE };
enum { ALL = PG | MY | LITE, MANY = 100, SMALL_LIMIT = 100000 };

typedef struct {
    const Scope *scope;
    NodeKind kind;
    const char *text;
    const Node *const *operands;
    size_t count;
} Call;

/* The value of a small constant that is not negative, or -1. */
static int small_constant(const Node *node)
{
    long value = node->kind == NODE_CONSTANT && node->sort == SORT_INTEGER && node->text
                     ? strtol(node->text, NULL, 10)
                     : -1;

    return value >= 0 && value <= SMALL_LIMIT ? (int)value : -1;
}

static const Node *on_text(const Call *call)
{
    Sort sort = call->kind == NODE_LENGTH ? SORT_INTEGER : SORT_TEXT;

    if (call->operands[0]->sort != SORT_TEXT)
        return NULL;
    return tree_node(call->scope, (Node){.kind = call->kind, .sort = sort, .text = call->text},
                     call->operands, call->count);
}

static const Node *substring(const Call *call)
{
    if (small_constant(call->operands[1]) < 1 ||
        (call->count == 3 && small_constant(call->operands[2]) < 0))
        return NULL;
    return on_text(call);
}

static const Node *left(const Call *call)
{
    return tree_call(call->scope, "substr",
                     NODES(call->operands[0], tree_number(call->scope, "1"), call->operands[1]));
}

static const Node *concat(const Call *call)
{
    return tree_concat(call->scope, call->operands, call->count);
}

/* Puts the separator before each value that is there, and cuts off the first. */
static const Node *concat_with_separator(const Call *call)
{
    const Scope *scope = call->scope;
    const Node *separator = call->operands[0];
    const Node **parts = arena_alloc(scope->arena, call->count, sizeof(Node *));

    if (separator->kind != NODE_CONSTANT || !separator->text)
        return NULL;
    for (size_t i = 1; i < call->count; i++)
        parts[i - 1] = tree_choice(scope, NODE_COALESCE,
                                   NODES(tree_concat(scope, NODES(separator, call->operands[i])),
                                         tree_constant(scope, SORT_TEXT, "")));
    const char *start =
        arena_printf(scope->arena, "%zu", utf8_count(slice_of(separator->text)) + 1);
    return tree_call(scope, "substr",
                     NODES(tree_concat(scope, parts, call->count - 1), tree_number(scope, start)));
}

static const Node *choice(const Call *call)
{
    return tree_choice(call->scope, call->kind, call->operands, call->count);
}

static const Node *null_if(const Call *call)
{
    const Scope *scope = call->scope;

    return tree_choice(scope, NODE_CASE,
                       NODES(tree_compare(scope, "=", call->operands[0], call->operands[1]),
                             tree_constant(scope, SORT_NULL, NULL), call->operands[0]));
}

static const Node *absolute(const Call *call)
{
    const Node *number = call->operands[0];

    if (number->sort != SORT_INTEGER && number->sort != SORT_DECIMAL)
        return NULL;
    return tree_node(call->scope,
                     (Node){.kind = NODE_ABS, .sort = number->sort, .scale = number->scale},
                     NODES(number));
}

static const Node *round_to(const Call *call)
{
    int scale = call->count == 2 ? small_constant(call->operands[1]) : 0;

    return scale >= 0 ? tree_round(call->scope, call->operands[0], scale) : NULL;
}

static const Node *arithmetic(const Call *call)
{
    return tree_arithmetic(call->scope, call->text, call->operands[0], call->operands[1]);
}

/* Not of an instant, whose date depends on a session's time zone. */
static const Node *date_part(const Call *call)
{
    const Node *moment = call->operands[0];

    if (moment->kind != NODE_COLUMN || moment->sort != SORT_MOMENT ||
        type_base(&moment->column->type)->kind == TYPE_TIMESTAMP)
        return NULL;
    return tree_node(call->scope,
                     (Node){.kind = NODE_DATE_PART, .sort = SORT_INTEGER, .text = call->text},
                     NODES(moment));
}

/* Takes only paths of plain keys, such as $.a.b. */
static const Node *json_extract(const Call *call)
{
    const Node *json = call->operands[0], *path = call->operands[1];
    const char *at = path->kind == NODE_CONSTANT && path->text ? path->text : "";

    if (!text_starts_with(at, "$."))
        return NULL;
    for (at++; *at == '.';) {
        const char *key = ++at;

        while (isalnum((unsigned char)*at) || *at == '_')
            at++;
        key = arena_strndup(call->scope->arena, key, (size_t)(at - key));
        json = tree_json_step(call->scope, json, tree_constant(call->scope, SORT_TEXT, key), false);
    }
    return *at ? NULL : json;
}

static const Node *json_unquote(const Call *call)
{
    const Node *json = call->operands[0];

    if (json->kind != NODE_JSON_TEXT || json->sort != SORT_OTHER)
        return NULL;
    return tree_node(call->scope, (Node){.kind = NODE_JSON_TEXT, .sort = SORT_TEXT}, json->operands,
                     json->count);
}

static const struct {
    const char *name;
    unsigned dialects;
    unsigned char least, most;
    const Node *(*build)(const Call *call);
    NodeKind kind;
    const char *text;
} functions[] = {
    {"lower", ALL, 1, 1, on_text, NODE_LOWER, NULL},
    {"lcase", MY, 1, 1, on_text, NODE_LOWER, NULL},
    {"upper", ALL, 1, 1, on_text, NODE_UPPER, NULL},
    {"ucase", MY, 1, 1, on_text, NODE_UPPER, NULL},
    {"length", PG | LITE, 1, 1, on_text, NODE_LENGTH, NULL},
    {"char_length", PG | MY, 1, 1, on_text, NODE_LENGTH, NULL},
    {"character_length", PG | MY, 1, 1, on_text, NODE_LENGTH, NULL},
    {"trim", ALL, 1, 1, on_text, NODE_TRIM, "trim"},
    {"btrim", PG, 1, 1, on_text, NODE_TRIM, "trim"},
    {"ltrim", ALL, 1, 1, on_text, NODE_TRIM, "ltrim"},
    {"rtrim", ALL, 1, 1, on_text, NODE_TRIM, "rtrim"},
    {"substr", ALL, 2, 3, substring, NODE_SUBSTRING, NULL},
    {"substring", ALL, 2, 3, substring, NODE_SUBSTRING, NULL},
    {"left", PG | MY, 2, 2, left, NODE_SUBSTRING, NULL},
    {"concat", MY, 1, MANY, concat, NODE_CONCAT, NULL},
    {"concat_ws", MY, 2, MANY, concat_with_separator, NODE_CONCAT, NULL},
    {"coalesce", ALL, 2, MANY, choice, NODE_COALESCE, NULL},
    {"ifnull", MY | LITE, 2, 2, choice, NODE_COALESCE, NULL},
    {"if", MY, 3, 3, choice, NODE_CASE, NULL},
    {"nullif", ALL, 2, 2, null_if, NODE_CASE, NULL},
    {"abs", ALL, 1, 1, absolute, NODE_ABS, NULL},
    {"round", PG | MY, 1, 2, round_to, NODE_ROUND, NULL},
    {"mod", PG | MY, 2, 2, arithmetic, NODE_ARITHMETIC, "%"},
    {"year", PG | MY, 1, 1, date_part, NODE_DATE_PART, "year"},
    {"month", PG | MY, 1, 1, date_part, NODE_DATE_PART, "month"},
    {"day", PG | MY, 1, 1, date_part, NODE_DATE_PART, "day"},
    {"dayofmonth", MY, 1, 1, date_part, NODE_DATE_PART, "day"},
    {"json_extract", MY, 2, 2, json_extract, NODE_JSON_TEXT, NULL},
    {"json_unquote", MY, 1, 1, json_unquote, NODE_JSON_TEXT, NULL},
};

const Node *tree_call(const Scope *scope, const char *name, const Node *const *operands,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!operands[i])
            return NULL;
    for (size_t i = 0; i < ARRAY_LEN(functions); i++)
        if (strcasecmp(functions[i].name, name) == 0 &&
            (functions[i].dialects & (1U << scope->table->dialect)) &&
            count >= functions[i].least && count <= functions[i].most)
            return functions[i].build(&(Call){.scope = scope,
                                              .kind = functions[i].kind,
                                              .text = functions[i].text,
                                              .operands = operands,
                                              .count = count});
    return NULL;
}

const Node *tree_json_step(const Scope *scope, const Node *json, const Node *key, bool as_text)
{
    if (!json || !key || key->kind != NODE_CONSTANT || key->sort != SORT_TEXT || !key->text)
        return NULL;
    bool is_path = json->kind == NODE_JSON_TEXT && json->sort == SORT_OTHER;
    if (!is_path &&
        (json->kind != NODE_COLUMN || type_base(&json->column->type)->kind != TYPE_JSON))
        return NULL;

    size_t count = is_path ? json->count : 1;
    const Node **operands = arena_alloc(scope->arena, count + 1, sizeof(Node *));
    for (size_t i = 0; i < count; i++)
        operands[i] = is_path ? json->operands[i] : json;
    operands[count] = key;
    return tree_node(scope,
                     (Node){.kind = NODE_JSON_TEXT, .sort = as_text ? SORT_TEXT : SORT_OTHER},
                     operands, count + 1);
}

static Sort sort_named(const char *type)
{
    static const struct {
        const char *name;
        Sort sort;
    } sorts[] = {
        {"smallint", SORT_INTEGER},       {"integer", SORT_INTEGER}, {"bigint", SORT_INTEGER},
        {"numeric", SORT_DECIMAL},        {"real", SORT_FLOAT},      {"text", SORT_TEXT},
        {"double precision", SORT_FLOAT}, {"bpchar", SORT_TEXT},     {"boolean", SORT_BOOLEAN},
        {"character varying", SORT_TEXT},
    };

    for (size_t i = 0; i < ARRAY_LEN(sorts); i++)
        if (text_equal(sorts[i].name, type))
            return sorts[i].sort;
    return SORT_OTHER;
}

/* A string under a cast is how PostgreSQL prints most constants. */
static const Node *typed_constant(const Scope *scope, const char *text, const char *type, Sort sort)
{
    if (sort == SORT_INTEGER || sort == SORT_DECIMAL || sort == SORT_FLOAT)
        return tree_number(scope, text);
    if (text_equal(type, "bpchar"))
        text = arena_slice(scope->arena, slice_unpadded(slice_of(text))).data;
    return tree_constant(scope, sort == SORT_TEXT ? SORT_TEXT : SORT_OTHER, text);
}

const Node *tree_cast(const Scope *scope, const Node *node, const char *type, int precision,
                      int scale)
{
    Sort sort = sort_named(type);

    if (!node || (precision >= 0 && sort != SORT_DECIMAL))
        return NULL;
    if (node->kind == NODE_CONSTANT && node->sort == SORT_TEXT && node->text)
        node = typed_constant(scope, node->text, type, sort);
    if (sort == SORT_OTHER)
        return node && node->kind == NODE_CONSTANT ? node : NULL;
    node = tree_convert_sized(scope, node, sort, text_equal(type, "real"));
    if (node && node->kind != NODE_CONSTANT && text_equal(type, "bpchar"))
        return tree_call(scope, "rtrim", NODES(node));
    return precision >= 0 ? tree_round(scope, node, scale > 0 ? scale : 0) : node;
}
