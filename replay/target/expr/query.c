#include "replay/target/expr/query.h"

#include "base/text.h"
#include "replay/target/expr/token.h"
#include "replay/target/expr/tree.h"

/* What may stand before a parenthesis. */
#define KNOWN_CALLS                                                                               \
    "SELECT DISTINCT FROM JOIN ON WHERE AND OR NOT IN EXISTS WHEN THEN ELSE BY HAVING UNION ALL " \
    "USING count coalesce"
/* Words that the target would take, but read in its own way. */
#define FOREIGN_WORDS                                                                          \
    "LIKE ILIKE REGEXP ANY ARRAY INTERVAL COLLATE ORDER LIMIT OVER ONLY LATERAL CURRENT_DATE " \
    "CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER BETWEEN DIV MOD"
#define EQUALITIES "= <> != IN WHEN"

/* How the target compares a value, from the most like the source to the least. */
typedef enum { ACTS_AS_NUMBER, ACTS_AS_TEXT, ACTS_OTHERWISE, NOT_A_COLUMN } Behaviour;

static Behaviour behaviour_of_type(const Type *type, Dialect source)
{
    Sort sort = tree_sort(type);

    if (sort == SORT_INTEGER || sort == SORT_BOOLEAN)
        return ACTS_AS_NUMBER;
    if ((sort == SORT_TEXT || sort == SORT_LABEL) && type->kind != TYPE_CHAR &&
        source != DIALECT_MYSQL)
        return ACTS_AS_TEXT;
    return ACTS_OTHERWISE;
}

/* Of the column that token names; the worst, if several tables have one of that name. */
static Behaviour behaviour_of(const Schema *schema, const Token *token)
{
    Behaviour worst = NOT_A_COLUMN;

    for (size_t i = 0; i < schema->table_count; i++) {
        int place = token_column(token, &schema->tables[i]);

        if (place < 0)
            continue;
        Behaviour own =
            behaviour_of_type(type_base(&schema->tables[i].columns[place].type), schema->dialect);
        if (worst == NOT_A_COLUMN || own > worst)
            worst = own;
    }
    return worst;
}

/* Of an operator's operand, looking back from token if step is -1, and on from it if step is 1. */
static Behaviour operand(const Schema *schema, const Token *first, const Token *token, int step)
{
    while (token > first && token->kind != TOKEN_END &&
           (token_among(token, "( ) NOT") ||
            (step < 0 && (token_is(token, "::") || token_is(token - 1, "::")))))
        token += step;
    while (step > 0 && token->kind != TOKEN_END && token_is(token + 1, "."))
        token += 2;
    if (token->kind == TOKEN_NUMBER || token_among(token, "true false"))
        return ACTS_AS_NUMBER;
    return token->kind == TOKEN_STRING ? ACTS_AS_TEXT : behaviour_of(schema, token);
}

/* Whether some column, anywhere in the query, is one that the target compares in its own way. */
static bool names_odd_column(const Schema *schema, const Token *token)
{
    for (; token->kind != TOKEN_END; token++)
        if (behaviour_of(schema, token) == ACTS_OTHERWISE)
            return true;
    return false;
}

static bool is_certain(const Schema *schema, const Token *first, const Token *token, Dialect to)
{
    if (token->kind == TOKEN_STRING)
        return !token->escaped && !strchr(token->text, '\\');
    if (token->kind == TOKEN_NUMBER)
        return !token->text[strspn(token->text, "0123456789")];
    if (token_among(token, FOREIGN_WORDS))
        return false;
    if (token_among(token, "DISTINCT GROUP UNION EXCEPT INTERSECT USING NATURAL || coalesce") &&
        names_odd_column(schema, first))
        return false;
    if (token_among(token, "= <> != < <= > >= IN") && token > first) {
        Behaviour worst = token_among(token, EQUALITIES) ? ACTS_AS_TEXT : ACTS_AS_NUMBER;

        return operand(schema, first, token - 1, -1) <= worst &&
               operand(schema, first, token + 1, 1) <= worst;
    }
    if (token_is(token, "CASE"))
        return token_is(token + 1, "WHEN");
    if (token->kind == TOKEN_SYMBOL)
        return token_among(token, "( ) , .") || (token_is(token, "||") && to == DIALECT_SQLITE) ||
               (token_is(token, "*") && token > first && token_among(token - 1, "( . SELECT"));
    return !token_is(token + 1, "(") || token_among(token, KNOWN_CALLS);
}

static bool names_relation(const Schema *schema, const Token *token)
{
    for (size_t i = 0; i < schema->table_count; i++)
        if (text_equal(schema->tables[i].name, token->text))
            return true;
    for (size_t i = 0; i < schema->view_count; i++)
        if (text_equal(schema->views[i].name, token->text))
            return true;
    return false;
}

/* Whether the token names the source's database or namespace, in a.b.c or in FROM a.b. */
static bool is_qualifier(const Schema *schema, const Token *first, const Token *token)
{
    if (!token_is(token + 1, ".") || token[2].kind == TOKEN_END || token == first)
        return false;
    if (token_is(token + 3, "."))
        return true;
    const Token *before = token - 1;
    while (before > first && token_is(before, "("))
        before--;
    return names_relation(schema, token + 2) && token_among(before, "FROM JOIN");
}

static bool mentions(const Token *token, const char *name)
{
    while (token->kind != TOKEN_END && !text_equal(token->text, name))
        token++;
    return token->kind != TOKEN_END;
}

/* The schema with only the tables that the query can read. Through a view, that is any. */
static Schema tables_in_reach(const Schema *schema, const Token *first, Arena *arena)
{
    Table *tables = arena_alloc(arena, schema->table_count, sizeof *tables);
    Schema reach = {.dialect = schema->dialect, .tables = tables};

    for (size_t i = 0; i < schema->view_count; i++)
        if (mentions(first, schema->views[i].name))
            return *schema;
    for (size_t i = 0; i < schema->table_count; i++)
        if (mentions(first, schema->tables[i].name))
            tables[reach.table_count++] = schema->tables[i];
    return reach;
}

/* PostgreSQL prints ::text after a varchar, where it changes nothing. */
static bool is_idle_cast(const Schema *schema, const Token *first, const Token *token)
{
    return token > first && token_is(token, "::") && token_is(token + 1, "text") &&
           !token_is(token + 2, "[") && operand(schema, first, token - 1, -1) == ACTS_AS_TEXT;
}

const char *query_translate(const Schema *schema, const char *query, Dialect to, Arena *arena)
{
    bool same_dialect = schema->dialect == DIALECT_MYSQL && to == DIALECT_MYSQL;
    Arena scratch = {0};
    Buffer sql = {0};
    const Token *first = token_split(query, schema->dialect, &scratch);
    bool ok = first != NULL;
    Schema reach = ok ? tables_in_reach(schema, first, &scratch) : *schema;

    for (const Token *token = first; ok && token->kind != TOKEN_END; token++) {
        if (is_qualifier(schema, first, token)) {
            buffer_putc(&sql, ' ');
            token++;
        } else if (is_idle_cast(&reach, first, token)) {
            token++;
        } else {
            ok = same_dialect || is_certain(&reach, first, token, to);
            buffer_append(&sql, token->raw.data, token->raw.size);
        }
    }
    arena_free(&scratch);
    const char *translated = arena_take(arena, &sql);
    return ok ? translated : NULL;
}
