#include "replay/target/expr/emit.h"

#include <ctype.h>

#include "base/text.h"

enum { SIZE_LIMIT = 256 * 1024, DOUBLE_DIGITS = 15, MYSQL_DIGITS = 65, MYSQL_SCALE = 30 };

typedef struct {
    Dialect from, to;
    bool may_be_null;
    Buffer *out;
} Emitter;

static bool emit(Emitter emitter, const Node *node);

bool emit_fits_mysql_decimal(const Type *type)
{
    return type->precision > 0 && type->precision <= MYSQL_DIGITS && type->scale >= 0 &&
           type->scale <= type->precision && type->scale <= MYSQL_SCALE;
}

/* In pattern, $0 to $2 are the node's operands, $t its text, $s its scale and $c its column. */
static bool fill(Emitter emitter, const Node *node, const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (*at != '$' || !isalnum((unsigned char)at[1]))
            buffer_putc(emitter.out, *at);
        else if (*++at == 't')
            buffer_puts(emitter.out, node->text);
        else if (*at == 's')
            buffer_printf(emitter.out, "%d", node->scale);
        else if (*at == 'c')
            text_quote(slice_of(node->column->name), '"', emitter.out);
        else if (!emit(emitter, node->operands[*at - '0']))
            return false;
    }
    return true;
}

/* A pattern for each target; NULL where there is none. */
static bool pick(Emitter emitter, const Node *node, const char *postgres, const char *mysql,
                 const char *sqlite)
{
    const char *patterns[] = {
        [DIALECT_POSTGRES] = postgres, [DIALECT_MYSQL] = mysql, [DIALECT_SQLITE] = sqlite};

    return patterns[emitter.to] && fill(emitter, node, patterns[emitter.to]);
}

static bool join(Emitter emitter, const Node *node, const char *opener, const char *separator)
{
    for (size_t i = 0; i < node->count; i++) {
        buffer_puts(emitter.out, i ? separator : opener);
        if (!emit(emitter, node->operands[i]))
            return false;
    }
    buffer_putc(emitter.out, ')');
    return true;
}

/* SQLite holds a decimal as text, and can compare it only as a double. That keeps the order of
 * numbers with up to 15 digits. */
static bool emit_sqlite_decimal(Emitter emitter, const Node *node)
{
    const Type *type = type_base(&node->column->type);

    if (type->kind == TYPE_DECIMAL && type->precision > 0 && type->precision <= DOUBLE_DIGITS &&
        type->scale >= 0 && type->scale <= type->precision)
        return fill(emitter, node, "CASE $c WHEN 'NaN' THEN 9e999 ELSE CAST($c AS REAL) END");
    return emitter.may_be_null &&
           fill(emitter, node,
                "CASE WHEN $c NOT GLOB '*[a-z]*' AND length(rtrim($c, '0')) <= 15"
                " AND abs(CAST($c AS REAL)) < 1e15 THEN CAST($c AS REAL) END");
}

static bool emit_column(Emitter emitter, const Node *node)
{
    const Type *type = type_base(&node->column->type);

    if (node->sort == SORT_DECIMAL && emitter.to == DIALECT_SQLITE)
        return emit_sqlite_decimal(emitter, node);
    if (type->kind == TYPE_DECIMAL && emitter.to == DIALECT_MYSQL && !emit_fits_mysql_decimal(type))
        return emitter.may_be_null && fill(emitter, node,
                                           "CASE WHEN $c REGEXP '^-?[0-9]{1,35}([.][0-9]{1,30})?$'"
                                           " THEN CAST($c AS DECIMAL(65, 30)) END");
    return fill(emitter, node, "$c");
}

static bool emit_constant(Emitter emitter, const Node *node)
{
    if (!node->text)
        return fill(emitter, node, "NULL");
    if (node->sort == SORT_BOOLEAN)
        return fill(emitter, node, *node->text == 't' ? "TRUE" : "FALSE");
    if (node->sort == SORT_DECIMAL &&
        strlen(node->text) > (emitter.to == DIALECT_SQLITE ? DOUBLE_DIGITS : MYSQL_SCALE))
        return false;
    if (node->sort == SORT_FLOAT) /* but not inf or nan */
        return !strchr(node->text, 'n') &&
               pick(emitter, node, "CAST('$t' AS double precision)", "($t)", "($t)");
    if (node->sort < SORT_TEXT)
        return fill(emitter, node, *node->text == '-' ? "($t)" : "$t");
    /* How a server reads a backslash depends on its settings. */
    if (strchr(node->text, '\\') && emitter.to != DIALECT_SQLITE)
        return false;

    /* MariaDB stores an expression in a character set that has no 4-byte characters. */
    if (strpbrk(node->text, "\xf0\xf1\xf2\xf3\xf4") && emitter.to == DIALECT_MYSQL)
        return false;
    text_quote(slice_of(node->text), '\'', emitter.out);
    return true;
}

/* Equal bytes are equal under any collation. Printable ASCII that differs in more than case and
 * trailing blanks is unequal under any. */
static bool emit_collated(Emitter emitter, const Node *node)
{
    const char *plain = emitter.to == DIALECT_SQLITE
                            ? "($0 || $1) NOT GLOB '*[^ -~]*' AND instr($0 || $1, char(0)) = 0"
                            : "($0 || $1) ~ '^[ -~]*$'";

    if (!emitter.may_be_null || emitter.to == DIALECT_MYSQL)
        return false;
    return fill(emitter, node, *node->text == '=' ? "(" : "(NOT ") &&
           fill(emitter, node, "CASE WHEN $0 = $1 THEN TRUE WHEN ") && fill(emitter, node, plain) &&
           fill(emitter, node, " AND lower(rtrim($0)) <> lower(rtrim($1)) THEN FALSE END)");
}

static bool emit_compare(Emitter emitter, const Node *node)
{
    bool ordering = !text_equal(node->text, "=") && !text_equal(node->text, "<>");

    if (node->collated)
        return emit_collated(emitter, node);
    /* As text, dates are in order only from the year 1 to 9999. */
    if (ordering && node->operands[0]->sort >= SORT_TEXT && emitter.to == DIALECT_SQLITE &&
        emitter.from == DIALECT_POSTGRES)
        return emitter.may_be_null &&
               fill(emitter, node,
                    "CASE WHEN $0 GLOB '\?\?\?\?-*[0-9]' AND $1 GLOB '\?\?\?\?-*[0-9]'"
                    " THEN $0 $t $1 END");
    return fill(emitter, node, "($0 $t $1)");
}

static bool emit_arithmetic(Emitter emitter, const Node *node)
{
    bool divides = *node->text == '/' || *node->text == '%';

    /* MySQL and SQLite count in 64 bits, whatever the columns' width. */
    if (node->sort == SORT_INTEGER && divides)
        return pick(emitter, node, "(CAST($0 AS bigint) $t nullif($1, 0))",
                    *node->text == '/' ? "($0 DIV $1)" : "($0 % $1)", "($0 $t $1)");
    if (node->sort == SORT_INTEGER)
        return pick(emitter, node, "(CAST($0 AS bigint) $t $1)", "($0 $t $1)", "($0 $t $1)");
    if (node->sort == SORT_FLOAT)
        return !divides && !node->single && pick(emitter, node, "($0 $t $1)", NULL, NULL);
    if (node->sort != SORT_DECIMAL || node->scale < 0 || node->scale > MYSQL_SCALE)
        return false;
    if (divides)
        return pick(emitter, node, "round(round($0, 200) / nullif($1, 0), $s)", NULL, NULL);
    return pick(emitter, node, "($0 $t $1)", "($0 $t $1)", NULL);
}

static bool emit_convert(Emitter emitter, const Node *node)
{
    const Node *from = node->operands[0];

    if (node->sort == SORT_TEXT && from->sort == SORT_DECIMAL)
        return from->column && pick(emitter, from, "CAST($c AS text)", "concat($c)", "$c");
    if (node->sort == SORT_TEXT)
        return pick(emitter, node, "CAST($0 AS text)", "concat($0)", "CAST($0 AS TEXT)");
    if (node->sort == SORT_DECIMAL && from->sort == SORT_INTEGER)
        return pick(emitter, node, "CAST($0 AS numeric)", "CAST($0 AS DECIMAL(20))", "$0");
    if (node->sort == SORT_INTEGER && from->sort == SORT_DECIMAL)
        return pick(emitter, node, "CAST($0 AS bigint)", "round($0)", NULL);
    if (node->sort == SORT_FLOAT && !node->single)
        return from->single ? pick(emitter, node, "CAST($0 AS double precision)", "$0", "$0")
                            : pick(emitter, node, "CAST($0 AS double precision)", NULL, NULL);
    return false;
}

/* The case of a letter outside ASCII depends on a locale. */
static bool emit_case_change(Emitter emitter, const Node *node)
{
    return emitter.may_be_null &&
           pick(emitter, node, "CASE WHEN octet_length($0) = length($0)",
                "CASE WHEN length($0) = char_length($0)",
                "CASE WHEN length(CAST($0 AS BLOB)) = length($0)") &&
           fill(emitter, node,
                node->kind == NODE_LOWER ? " THEN lower($0) END" : " THEN upper($0) END");
}

/* SQLite stops counting characters at a NUL, which MySQL's text may hold. */
static bool emit_counting(Emitter emitter, const Node *node)
{
    bool guarded = emitter.from == DIALECT_MYSQL && emitter.to == DIALECT_SQLITE;

    if (guarded &&
        !(emitter.may_be_null && fill(emitter, node, "CASE WHEN instr($0, char(0)) = 0 THEN ")))
        return false;
    return (node->kind == NODE_LENGTH
                ? pick(emitter, node, "length($0)", "char_length($0)", "length($0)")
                : join(emitter, node, "substr(", ", ")) &&
           fill(emitter, node, guarded ? " END" : "");
}

static bool emit_case(Emitter emitter, const Node *node)
{
    buffer_puts(emitter.out, "CASE");
    for (size_t i = 0; i < node->count; i++) {
        if (i + 1 == node->count)
            buffer_puts(emitter.out, " ELSE ");
        else
            buffer_puts(emitter.out, i % 2 ? " THEN " : " WHEN ");
        if (!emit(emitter, node->operands[i]))
            return false;
    }
    return fill(emitter, node, " END");
}

static bool emit(Emitter emitter, const Node *node)
{
    /* Under a node that can tell a NULL, one that stood for "not known" would change the result. */
    Emitter exact = emitter;

    exact.may_be_null = false;
    if (emitter.out->size > SIZE_LIMIT)
        return false;
    switch (node->kind) {
    case NODE_COLUMN:
        return emit_column(emitter, node);
    case NODE_CONSTANT:
        return emit_constant(emitter, node);
    case NODE_AND:
    case NODE_OR:
        return join(emitter, node, "(", node->kind == NODE_AND ? " AND " : " OR ");
    case NODE_NOT:
        return fill(emitter, node, "(NOT $0)");
    case NODE_IS_NULL:
        return node->operands[0]->column ? fill(exact, node->operands[0], "($c IS NULL)")
                                         : fill(exact, node, "($0 IS NULL)");
    case NODE_COMPARE:
        return emit_compare(emitter, node);
    case NODE_ARITHMETIC:
        return emit_arithmetic(emitter, node);
    case NODE_ABS:
        return fill(emitter, node, "abs($0)");
    case NODE_ROUND:
        return node->scale <= MYSQL_SCALE &&
               pick(emitter, node, "round($0, $s)", "round($0, $s)", NULL);
    case NODE_CONVERT:
        return emit_convert(emitter, node);
    case NODE_CONCAT:
        return emitter.to == DIALECT_MYSQL ? join(emitter, node, "concat(", ", ")
                                           : join(emitter, node, "(", " || ");
    case NODE_LOWER:
    case NODE_UPPER:
        return emit_case_change(emitter, node);
    case NODE_LENGTH:
    case NODE_SUBSTRING:
        return emit_counting(emitter, node);
    case NODE_TRIM:
        return fill(emitter, node, "$t($0)");
    case NODE_DATE_PART:
        return pick(emitter, node, "CAST(extract($t FROM $0) AS integer)", "extract($t FROM $0)",
                    NULL);
    case NODE_COALESCE:
        return join(exact, node, "coalesce(", ", ");
    case NODE_CASE:
        return emit_case(exact, node);
    default:
        return false;
    }
}

bool emit_tree(const Node *node, Dialect from, Dialect to, Fidelity fidelity, Buffer *out)
{
    Buffer sql = {0};
    Emitter emitter = {
        .from = from, .to = to, .may_be_null = fidelity == EMIT_OR_NULL, .out = &sql};
    bool ok = node && emit(emitter, node);

    if (ok)
        buffer_append(out, sql.data, sql.size);
    buffer_free(&sql);
    return ok;
}
