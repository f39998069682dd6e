/* The value of a column's default, where no database is needed to
 * work it out. */
#include <ctype.h>

#include "chain/chunk/spell/spell.h"

static bool spell_literal(const Spelling *s, Slice text)
{
    if (s->source == DIALECT_POSTGRES && cell_is_binary(s->type))
        return spell_field(s, &(Field){.kind = VALUE_STRING, .text = text});
    return spell_from_text(s, text);
}

/* Passes '...'. A backslash is left alone only in PostgreSQL and SQLite. */
static bool take_string(Slice *text, Dialect source, Buffer *out)
{
    if (!scan_skip(text, "'"))
        return false;
    while (text->size) {
        char c = text->data[0];
        *text = slice_from(*text, 1);
        if (c == '\'' && !scan_skip(text, "'"))
            return true;
        if (c == '\\' && source == DIALECT_MYSQL)
            return false;
        buffer_putc(out, c);
    }
    return false;
}

/* Nothing, or one cast without a length or precision, which cannot change the value. */
static bool is_plain_cast(Slice rest)
{
    if (rest.size && !scan_skip(&rest, "::"))
        return false;
    for (size_t i = 0; i < rest.size; i++)
        if (!isalnum((unsigned char)rest.data[i]) && !strchr(" _.\"[]", rest.data[i]))
            return false;
    /* Operators that are words, such as AT TIME ZONE, are printed in capitals. */
    for (size_t i = 1; i < rest.size; i++)
        if (rest.data[i - 1] == ' ' && isupper((unsigned char)rest.data[i]))
            return false;
    return true;
}

/* False for an expression that is not a constant, or that the database would have to convert. */
static bool spell_constant(const Spelling *s, Slice expr, Buffer *text)
{
    Decimal number;

    while (expr.size >= 2 && expr.data[0] == '(' && expr.data[expr.size - 1] == ')')
        expr = (Slice){expr.data + 1, expr.size - 2};
    if (decimal_parse(expr, &number))
        return s->type->kind != TYPE_BIT && !cell_is_binary(s->type) && spell_from_text(s, expr);
    if (scan_skip_caseless(&expr, "null"))
        return is_plain_cast(expr) && spell_field(s, &(Field){.kind = VALUE_NULL});
    if (scan_skip_caseless(&expr, "array[]"))
        return is_plain_cast(expr) && spell_from_text(s, slice_of("{}"));
    if (scan_skip_caseless(&expr, "0x"))
        return cell_is_binary(s->type) && spell_hex(s, expr);
    if (scan_skip_caseless(&expr, "x"))
        return cell_is_binary(s->type) && take_string(&expr, s->source, text) && expr.size == 0 &&
               spell_hex(s, buffer_slice(text));
    if (scan_skip_caseless(&expr, "b") && s->type->kind != TYPE_BIT &&
        s->type->kind != TYPE_BOOLEAN)
        return false;
    if (expr.size && expr.data[0] == '\'')
        return take_string(&expr, s->source, text) && is_plain_cast(expr) &&
               spell_literal(s, buffer_slice(text));
    return s->type->kind == TYPE_BOOLEAN && spell_boolean(s, expr);
}

bool cell_from_default(const Column *column, Dialect source, Arena *arena, Cell *out, Error *err)
{
    Error ignored;
    Spelling s = {
        .type = type_base(&column->type), .source = source, .arena = arena, .out = out, .err = err};
    Buffer text = {0};

    *out = (Cell){0};
    if (column->default_kind == DEFAULT_LITERAL)
        return spell_literal(&s, slice_of(column->default_text));
    s.err = &ignored;
    if (column->default_kind == DEFAULT_EXPRESSION &&
        !spell_constant(&s, slice_of(column->default_text), &text))
        *out = (Cell){0};
    buffer_free(&text);
    return true;
}
