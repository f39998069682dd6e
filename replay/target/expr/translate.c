#include "replay/target/expr/translate.h"

#include "base/text.h"
#include "replay/target/expr/emit.h"
#include "replay/target/expr/token.h"

#define SQLITE_NOW "rtrim(rtrim(strftime('%Y-%m-%d %H:%M:%f', 'now'), '0'), '.')"
#define SQLITE_UUID                                                                     \
    "lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' ||"                  \
    " substr(hex(randomblob(2)), 2) || '-' || substr('89ab', 1 + (random() & 3), 1) ||" \
    " substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))"

/* MySQL's words that a value follows. */
#define BEFORE_A_VALUE                                                                             \
    "and or xor not between like regexp rlike escape div mod case when then else interval binary " \
    "from for in of both leading trailing"

static const char *const random_uuid[] = {[DIALECT_POSTGRES] = "gen_random_uuid()",
                                          [DIALECT_MYSQL] = "uuid()",
                                          [DIALECT_SQLITE] = SQLITE_UUID};

static bool stays_in_mysql(const Table *table, Dialect to)
{
    return table->dialect == DIALECT_MYSQL && to == DIALECT_MYSQL;
}

/* From MySQL to MySQL the text stays, but the chain has lost the quotes around its names. A column
 * may have the name of a keyword, so a word is taken for one only where a value is due. */
static bool requote(const Table *table, const char *expr, Buffer *out)
{
    Arena arena = {0};
    const Token *first = token_split_for(table, expr, &arena);
    bool value_is_due = true;

    for (const Token *token = first; token && token->kind != TOKEN_END; token++) {
        bool is_unit = token > first + 1 && token_is(token - 1, "(") &&
                       token_among(token - 2, "extract timestampadd timestampdiff get_format");
        bool is_column = value_is_due && !is_unit && token_column(token, table) >= 0 &&
                         !token_is(token + 1, "(") &&
                         (token[1].kind != TOKEN_STRING || token->kind == TOKEN_NAME);

        if (is_column) {
            buffer_putc(out, ' ');
            text_quote(slice_of(token->text), '"', out);
        } else {
            buffer_append(out, token->raw.data, token->raw.size);
        }
        value_is_due =
            !is_column && (token->kind == TOKEN_SYMBOL ? !token_is(token, ")")
                                                       : token_among(token, BEFORE_A_VALUE));
    }
    arena_free(&arena);
    return first != NULL;
}

static bool translate_condition(const Table *table, const Column *value, const char *expr,
                                Dialect to, Fidelity fidelity, Buffer *out)
{
    Arena arena = {0};
    Scope scope = {.table = table, .value = value, .arena = &arena};
    bool ok = stays_in_mysql(table, to)
                  ? requote(table, expr, out)
                  : emit_tree(tree_condition(&scope, tree_parse(&scope, expr)), table->dialect, to,
                              fidelity, out);

    arena_free(&arena);
    return ok;
}

bool translate_check(const Table *table, const char *expr, Dialect to, Buffer *out)
{
    return translate_condition(table, NULL, expr, to, EMIT_OR_NULL, out);
}

bool translate_domain_check(const Table *table, const Column *column, const char *expr, Dialect to,
                            Buffer *out)
{
    return translate_condition(table, column, expr, to, EMIT_OR_NULL, out);
}

bool translate_predicate(const Table *table, const char *expr, Dialect to, Buffer *out)
{
    return translate_condition(table, NULL, expr, to, EMIT_EXACT, out);
}

/* SQLite changes the case of ASCII alone, and so finds fewer texts equal than any source does. */
static bool emit_index_part(const Node *node, Dialect from, Dialect to, Buffer *out)
{
    size_t start = out->size;

    if (!node || node->sort == SORT_FLOAT || node->kind == NODE_CONSTANT)
        return false;
    if ((node->kind != NODE_LOWER && node->kind != NODE_UPPER) || to == DIALECT_MYSQL)
        return emit_tree(node, from, to, EMIT_EXACT, out);
    buffer_puts(out, node->kind == NODE_LOWER ? "lower(" : "upper(");
    bool ok = emit_tree(node->operands[0], from, to, EMIT_EXACT, out);
    buffer_putc(out, ')');
    if (!ok)
        buffer_truncate(out, start);
    return ok;
}

bool translate_index_part(const Table *table, const char *expr, Dialect to, Buffer *out)
{
    Arena arena = {0};
    Scope scope = {.table = table, .arena = &arena};
    bool ok = stays_in_mysql(table, to)
                  ? requote(table, expr, out)
                  : emit_index_part(tree_parse(&scope, expr), table->dialect, to, out);

    arena_free(&arena);
    return ok;
}

/* Whether the target, given the right value, stores it as the source spells it. */
static bool stores_exactly(const Type *type, Dialect to)
{
    if (tree_sort(type) != SORT_DECIMAL)
        return type->kind != TYPE_CHAR || to == DIALECT_POSTGRES;
    return to == DIALECT_POSTGRES ||
           (to == DIALECT_MYSQL && type->kind == TYPE_DECIMAL && emit_fits_mysql_decimal(type));
}

static bool translate_value(const Table *table, const Column *column, const char *expr, Dialect to,
                            Buffer *out)
{
    const Type *type = type_base(&column->type);
    Arena arena = {0};
    Scope scope = {.table = table, .arena = &arena};
    Buffer sql = {0};
    bool ok = stores_exactly(type, to) && emit_tree(tree_parse_value(&scope, expr, column),
                                                    table->dialect, to, EMIT_EXACT, &sql);

    /* The source cuts blanks that do not fit. */
    if (ok && type->kind == TYPE_VARCHAR && table->dialect != DIALECT_SQLITE)
        buffer_printf(out, "CASE WHEN %s(%s) > %d THEN substr(%s, 1, %d) ELSE %s END",
                      to == DIALECT_MYSQL ? "char_length" : "length", sql.data, type->length,
                      sql.data, type->length, sql.data);
    else if (ok)
        buffer_puts(out, sql.data);
    buffer_free(&sql);
    arena_free(&arena);
    return ok;
}

bool translate_generated(const Table *table, const Column *column, Dialect to, Buffer *out)
{
    return stays_in_mysql(table, to) ? requote(table, column->generated, out)
                                     : translate_value(table, column, column->generated, to, out);
}

/* Whether the tokens are one of these names, with nothing but a precision for arguments. */
static bool is_bare_call(const Token *token, const char *names)
{
    if (!token_among(token++, names))
        return false;
    if (token_is(token, "("))
        token += token[1].kind == TOKEN_NUMBER ? 3 : 2;
    return token->kind == TOKEN_END;
}

static bool emit_now(const Type *type, Dialect to, Buffer *out)
{
    int digits = type->precision < 0 ? 6 : type->precision;

    if (tree_sort(type) != SORT_MOMENT)
        return false;
    if (type->kind == TYPE_DATE)
        buffer_puts(out, "CURRENT_DATE");
    else if (to == DIALECT_SQLITE)
        buffer_printf(out, "%s%s", digits ? SQLITE_NOW : "CURRENT_TIMESTAMP",
                      type->kind == TYPE_TIMESTAMP ? " || '+00:00'" : "");
    else
        buffer_printf(out, "CURRENT_TIMESTAMP(%d)", digits);
    return true;
}

bool translate_default(const Table *table, const Column *column, Dialect to, Buffer *out)
{
    const Type *type = type_base(&column->type);
    Table no_columns = {.dialect = table->dialect};
    Arena arena = {0};
    const Token *tokens = token_split_for(table, column->default_text, &arena);
    bool ok = true;

    /* A literal that no cell can spell, such as a zero date, is the server's to read. */
    if (column->default_kind == DEFAULT_LITERAL && stays_in_mysql(table, to) &&
        !strchr(column->default_text, '\\'))
        text_quote(slice_of(column->default_text), '\'', out);
    else if (!tokens || column->default_kind != DEFAULT_EXPRESSION)
        ok = false;
    else if (is_bare_call(tokens, "now current_timestamp localtimestamp clock_timestamp "
                                  "statement_timestamp transaction_timestamp") ||
             (type->kind == TYPE_DATE && is_bare_call(tokens, "current_date curdate")))
        ok = emit_now(type, to, out);
    else if (stays_in_mysql(table, to))
        ok = requote(table, column->default_text, out);
    else if (is_bare_call(tokens, "gen_random_uuid uuid_generate_v4 uuid") &&
             (type->kind == TYPE_UUID || tree_sort(type) == SORT_TEXT))
        buffer_puts(out, random_uuid[to]);
    else
        ok = translate_value(&no_columns, column, column->default_text, to, out);
    arena_free(&arena);
    return ok;
}
