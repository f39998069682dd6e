#include "replay/target/script_values.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "replay/target/traits.h"

/* The size of the control character that opens text, or 0. A terminal acts on those from U+0080 to
 * U+009F as well. */
static size_t control_size(const char *text, size_t left)
{
    unsigned char first = (unsigned char)text[0];

    if (first < ' ' || first == 0x7f)
        return 1;
    return first == 0xc2 && left > 1 && (unsigned char)text[1] < 0xa0 ? 2 : 0;
}

static bool has_control(Slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (control_size(text.data + i, text.size - i))
            return true;
    return false;
}

/* What a backslash means depends on the server's settings, so such text gets a form that does
 * not. */
static bool needs_escapes(Slice text)
{
    return has_control(text) || (text.size && memchr(text.data, '\\', text.size));
}

/* The body of PostgreSQL's E'...', or of its U&"...". */
static void put_escaped(Slice text, char quote, Buffer *out)
{
    buffer_putc(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        size_t control = control_size(text.data + i, text.size - i);
        char c = text.data[i];

        if (quote == '\'' && (c == '\n' || c == '\t')) {
            buffer_puts(out, c == '\n' ? "\\n" : "\\t");
        } else if (control) {
            i += control - 1;
            buffer_printf(out, quote == '"' ? "\\%04X" : "\\u%04X", (unsigned char)text.data[i]);
        } else {
            if (c == quote || c == '\\')
                buffer_putc(out, c);
            buffer_putc(out, c);
        }
    }
    buffer_putc(out, quote);
}

void script_name(Dialect dialect, const char *name, Buffer *out)
{
    if (dialect == DIALECT_POSTGRES && has_control(slice_of(name))) {
        buffer_puts(out, "U&");
        put_escaped(slice_of(name), '"', out);
    } else {
        text_quote(slice_of(name), dialect == DIALECT_MYSQL ? '`' : '"', out);
    }
}

void script_table_name(const Table *table, Buffer *out)
{
    if (*table->schema) {
        script_name(table->dialect, table->schema, out);
        buffer_putc(out, '.');
    }
    script_name(table->dialect, table->name, out);
}

static void put_hex(const char *before, Slice bytes, const char *after, Buffer *out)
{
    buffer_puts(out, before);
    text_hex_encode(bytes, out);
    buffer_puts(out, after);
}

static void put_string(Dialect dialect, Slice text, Buffer *out)
{
    if (dialect == DIALECT_SQLITE ? !has_control(text) : !needs_escapes(text)) {
        text_quote(text, '\'', out);
    } else if (dialect == DIALECT_POSTGRES) {
        buffer_putc(out, 'E');
        put_escaped(text, '\'', out);
    } else if (dialect == DIALECT_MYSQL) {
        put_hex("_utf8mb4 X'", text, "'", out);
    } else {
        put_hex("CAST(X'", text, "' AS TEXT)", out);
    }
}

/* A cell comes from a chain, so it stands unquoted only if it surely is a number. */
static bool is_plain_number(Slice text)
{
    size_t i = text.size > 0 && text.data[0] == '-', digits = 0, points = 0;

    for (; i < text.size; i++) {
        if (isdigit((unsigned char)text.data[i]))
            digits++;
        else if (text.data[i] != '.' || points++)
            return false;
    }
    return digits > 0;
}

void script_postgres_bytes(const Type *type, Slice bytes, Buffer *out)
{
    type = type_base(type);
    if (type->kind == TYPE_GEOMETRY && type->srid && !type->geography)
        buffer_printf(out, "SRID=%d;", type->srid);
    put_hex(type->kind == TYPE_GEOMETRY ? "" : "\\x", bytes, "", out);
}

static void put_bytes(Dialect dialect, const Type *type, Slice bytes, Buffer *out)
{
    uint32_t srid = (uint32_t)type->srid;

    if (dialect == DIALECT_POSTGRES) {
        buffer_puts(out, type->kind == TYPE_GEOMETRY ? "'" : "E'\\");
        script_postgres_bytes(type, bytes, out);
        buffer_putc(out, '\'');
        return;
    }
    buffer_puts(out, "X'");
    /* MySQL keeps a geometry as its SRID and then its WKB. */
    if (dialect == DIALECT_MYSQL && type->kind == TYPE_GEOMETRY)
        buffer_printf(out, "%02x%02x%02x%02x", srid & 0xff, srid >> 8 & 0xff, srid >> 16 & 0xff,
                      srid >> 24);
    put_hex("", bytes, "'", out);
}

/* A float of 32 bits is written as the double that equals it, since that is how it is compared. */
static void put_float(const Type *type, Cell cell, Buffer *out)
{
    if (strpbrk(cell.data, "NI"))
        buffer_puts(out, *cell.data == 'N' ? "'NaN'" : *cell.data == '-' ? "-9e999" : "9e999");
    else
        buffer_printf(out, "%.16e",
                      type->width == 32 ? strtof(cell.data, NULL) : strtod(cell.data, NULL));
}

void script_value(Dialect dialect, const Type *type, Cell cell, Buffer *out)
{
    Slice text = cell_slice(cell);

    type = type_base(type);
    if (cell.state != CELL_SET) {
        buffer_puts(out, "NULL");
    } else if (type->kind == TYPE_BOOLEAN) {
        buffer_puts(out, *cell.data == 't' ? "TRUE" : "FALSE");
    } else if ((type->kind == TYPE_INTEGER || type->kind == TYPE_DECIMAL) &&
               is_plain_number(text)) {
        buffer_append(out, text.data, text.size);
    } else if (cell_is_binary(type)) {
        put_bytes(dialect, type, text, out);
    } else if (dialect != DIALECT_POSTGRES && type->kind == TYPE_FLOAT) {
        put_float(type, cell, out);
    } else if (dialect == DIALECT_MYSQL && type->kind == TYPE_BIT) {
        buffer_printf(out, "%llu", strtoull(cell.data, NULL, 2));
    } else {
        if (dialect != DIALECT_POSTGRES && type->kind == TYPE_TIMESTAMP &&
            text_ends_with(cell.data, "+00"))
            text.size -= strlen("+00");
        put_string(dialect, text, out);
    }
}

/* Whether PostgreSQL has no = for the type, or one that takes different values for equal. The
 * value's text is then compared, which is how a cell spells it. */
static bool postgres_compares_text(const Type *type, Cell cell, Comparison how)
{
    if (type->kind == TYPE_ARRAY)
        return how == COMPARE_EXACTLY;
    if (type->kind == TYPE_JSON)
        return !type->binary || how == COMPARE_EXACTLY;
    if (type->kind == TYPE_DECIMAL)
        return how == COMPARE_EXACTLY && type->precision < 0;
    if (type->kind == TYPE_FLOAT)
        return how == COMPARE_EXACTLY && strtod(cell.data, NULL) == 0;
    return how == COMPARE_EXACTLY && (type->kind == TYPE_INTERVAL || type->kind == TYPE_VERBATIM);
}

void script_equals(Dialect dialect, const Column *column, Cell cell, Comparison how, Buffer *out)
{
    const Type *type = type_base(&column->type);
    bool is_json = dialect == DIALECT_MYSQL && type->kind == TYPE_JSON && type->binary;
    bool is_text = type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR ||
                   type->kind == TYPE_TEXT || (type->kind == TYPE_JSON && !is_json);

    if (cell.state != CELL_SET) {
        script_name(dialect, column->name, out);
        buffer_puts(out, " IS NULL");
    } else if (dialect == DIALECT_POSTGRES && postgres_compares_text(type, cell, how)) {
        script_name(dialect, column->name, out);
        buffer_puts(out, "::text = ");
        put_string(dialect, cell_slice(cell), out);
    } else if (dialect == DIALECT_MYSQL && is_text && how == COMPARE_EXACTLY) {
        bool converts = cell_has_other_charset(type);

        buffer_puts(out, converts ? "CAST(CONVERT(" : "CAST(");
        script_name(dialect, column->name, out);
        buffer_puts(out, converts ? " USING utf8mb4) AS BINARY) = " : " AS BINARY) = ");
        script_value(dialect, type, cell, out);
    } else {
        script_name(dialect, column->name, out);
        buffer_puts(out, is_json ? " = CAST(" : " = ");
        script_value(dialect, type, cell, out);
        buffer_puts(out, is_json ? " AS JSON)" : "");
    }
}
