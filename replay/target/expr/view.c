#include "replay/target/expr/view.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/target/expr/token.h"
#include "replay/target/expr/tree.h"

#define NOT_TRANSLATED "its query might not mean the same here"
/* What may stand before a parenthesis. */
#define KNOWN_CALLS                                                                               \
    "SELECT DISTINCT FROM JOIN ON WHERE AND OR NOT IN EXISTS WHEN THEN ELSE BY HAVING UNION ALL " \
    "USING count coalesce"
/* Words that the target would take, but read in its own way. */
#define FOREIGN_WORDS                                                                          \
    "LIKE ILIKE REGEXP ANY ARRAY INTERVAL COLLATE ORDER LIMIT OVER ONLY LATERAL CURRENT_DATE " \
    "CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER BETWEEN DIV MOD"
#define COMPARING "= <> != IN WHEN"

/* How a column of some table with this name behaves, taking the worst if several have it. */
typedef enum { ACTS_AS_NUMBER, ACTS_AS_TEXT, ACTS_OTHERWISE, NOT_A_COLUMN } Behaviour;

static Behaviour behaviour_of(const Schema *schema, const Token *token)
{
    int worst = -1;

    for (size_t i = 0; i < schema->table_count; i++) {
        int place = token_column(token, &schema->tables[i]);

        if (place < 0)
            continue;
        const Type *type = type_base(&schema->tables[i].columns[place].type);
        Sort sort = tree_sort(type);
        int own = sort == SORT_INTEGER || sort == SORT_BOOLEAN ? ACTS_AS_NUMBER
                  : (sort == SORT_TEXT || sort == SORT_LABEL) && type->kind != TYPE_CHAR &&
                          schema->dialect != DIALECT_MYSQL
                      ? ACTS_AS_TEXT
                      : ACTS_OTHERWISE;
        worst = own > worst ? own : worst;
    }
    return worst < 0 ? NOT_A_COLUMN : (Behaviour)worst;
}

/* The column that ends just before an operator, or starts just after it. */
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
        Behaviour worst = token_among(token, COMPARING) ? ACTS_AS_TEXT : ACTS_AS_NUMBER;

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

static bool translate(const Schema *schema, const View *view, Dialect to, Buffer *out)
{
    bool same = schema->dialect == DIALECT_MYSQL && to == DIALECT_MYSQL;
    Arena arena = {0};
    const Token *first = token_split(view->definition, schema->dialect, &arena);
    bool ok = first != NULL;
    Schema reach = ok ? tables_in_reach(schema, first, &arena) : *schema;

    for (const Token *token = first; ok && token->kind != TOKEN_END; token++) {
        if (is_qualifier(schema, first, token)) {
            buffer_putc(out, ' ');
            token++;
        } else if (token_is(token, "::") && token_is(token + 1, "text") &&
                   !token_is(token + 2, "[") && token > first &&
                   operand(&reach, first, token - 1, -1) == ACTS_AS_TEXT) {
            token++;
        } else {
            ok = same || is_certain(&reach, first, token, to);
            buffer_append(out, token->raw.data, token->raw.size);
        }
    }
    arena_free(&arena);
    return ok;
}

bool view_is_in(const View *view, const Schema *schema)
{
    for (size_t i = 0; schema && i < schema->view_count; i++)
        if (text_equal(schema->views[i].name, view->name) &&
            text_equal(schema->views[i].definition, view->definition))
            return true;
    return false;
}

static void warn(const View *view, const Schema *known, const char *reason)
{
    if (!view_is_in(view, known))
        log_warn("view %s is left out: %s", view->name, reason);
}

typedef struct {
    Buffer query;
    char *reason; /* why it is not made yet */
    bool settled;
} Attempt;

bool view_create_all(const Schema *schema, const Schema *known, Dialect to, ViewMaker make,
                     void *context, Error *err)
{
    Attempt *attempts = mem_alloc(schema->view_count + 1, sizeof *attempts);
    bool ok = true;

    for (size_t i = 0; i < schema->view_count; i++) {
        attempts[i].settled = !translate(schema, &schema->views[i], to, &attempts[i].query);
        if (attempts[i].settled)
            warn(&schema->views[i], known, NOT_TRANSLATED);
    }
    /* A view may need one that comes after it. */
    for (bool progress = true; ok && progress;) {
        progress = false;
        for (size_t i = 0; ok && i < schema->view_count; i++) {
            Attempt *attempt = &attempts[i];

            if (attempt->settled)
                continue;
            ok = make(context, &schema->views[i], buffer_text(&attempt->query), &attempt->settled,
                      err);
            free(attempt->reason);
            attempt->reason = attempt->settled ? NULL : mem_strdup(err->message);
            progress |= attempt->settled;
        }
    }
    for (size_t i = 0; i < schema->view_count; i++) {
        if (ok && attempts[i].reason)
            warn(&schema->views[i], known, attempts[i].reason);
        free(attempts[i].reason);
        buffer_free(&attempts[i].query);
    }
    free(attempts);
    return ok;
}

void view_check_all(const Schema *schema, Dialect to, FindingVisitor visit, void *context)
{
    Buffer text = {0};

    for (size_t i = 0; i < schema->view_count; i++) {
        if (!translate(schema, &schema->views[i], to, &text)) {
            buffer_truncate(&text, 0);
            buffer_printf(&text, "view %s is left out: " NOT_TRANSLATED, schema->views[i].name);
            visit(context, FINDING_WARN, "schema", buffer_text(&text));
        }
        buffer_free(&text);
    }
}
