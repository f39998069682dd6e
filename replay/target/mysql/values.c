#include "replay/target/mysql/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "replay/target/common/sql.h"
#include "replay/target/expr/decimal.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/types.h"
#include "replay/target/traits.h"

const char *mydb_refused_values(const Type *type, Dialect source)
{
    type = type_base(type);
    if (source == DIALECT_MYSQL)
        return NULL;
    if (type->kind == TYPE_FLOAT)
        return "NaN, an infinity or -0";
    if (type->kind == TYPE_DECIMAL && !mydb_is_kept_as_text(type))
        return "NaN";
    return type_is_moment(type) ? "a year before 1 or after 9999" : NULL;
}

/* A float of 32 bits is written as the double that equals it, so that it is rounded only once. */
static bool put_float(const Type *type, Cell cell, Dialect source, Buffer *out)
{
    double value = type->width == 32 ? strtof(cell.data, NULL) : strtod(cell.data, NULL);

    buffer_printf(out, "%.16e", value);
    return isfinite(value) && (value != 0 || !signbit(value) || source == DIALECT_MYSQL);
}

static bool put_moment(const Type *type, Cell cell, Buffer *out)
{
    Slice text = cell_slice(cell);
    bool is_bc = text_ends_with(cell.data, " BC");

    if (type->kind == TYPE_TIMESTAMP && text_ends_with(cell.data, "+00"))
        text.size -= strlen("+00");
    mydb_string(text, out);
    return !is_bc && cell.size > 4 && cell.data[4] == '-';
}

/* MySQL keeps a geometry as its SRID and then its WKB. */
static void put_bytes(const Type *type, Cell cell, Dialect source, Buffer *out)
{
    uint32_t srid = (uint32_t)type->srid;

    if (type->kind == TYPE_GEOMETRY && source == DIALECT_MYSQL) {
        buffer_printf(out, "x'%02x%02x%02x%02x", srid & 0xff, srid >> 8 & 0xff, srid >> 16 & 0xff,
                      srid >> 24);
        text_hex_encode(cell_slice(cell), out);
        buffer_putc(out, '\'');
        return;
    }
    buffer_puts(out, "_binary");
    mydb_string(cell_slice(cell), out);
}

static bool put_array(const Type *type, Cell cell, Buffer *out)
{
    Buffer json = {0};
    Error ignored;
    bool ok = cell_array_to_json(cell_slice(cell), type, &json, &ignored);

    mydb_string(buffer_slice(&json), out);
    buffer_free(&json);
    return ok;
}

/* False for a value that MySQL cannot hold. */
static bool put_value(const Type *type, Cell cell, Dialect source, Buffer *out)
{
    /* A number in quotes would be compared as a double. */
    if (type->kind == TYPE_INTEGER || (type->kind == TYPE_DECIMAL && !mydb_is_kept_as_text(type))) {
        buffer_append(out, cell.data, cell.size);
        return decimal_is_valid(cell.data) && !strpbrk(cell.data, "NI");
    }
    if (type->kind == TYPE_FLOAT)
        return put_float(type, cell, source, out);
    if (type_is_moment(type))
        return put_moment(type, cell, out);
    if (type->kind == TYPE_ARRAY)
        return put_array(type, cell, out);
    if (type->kind == TYPE_BOOLEAN)
        buffer_putc(out, *cell.data == 't' ? '1' : '0');
    else if (mydb_is_bit_field(type))
        buffer_printf(out, "%llu", strtoull(cell.data, NULL, 2));
    else if (cell_is_binary(type))
        put_bytes(type, cell, source, out);
    else if (type->kind == TYPE_CHAR)
        mydb_string(slice_unpadded(cell_slice(cell)), out);
    else
        mydb_string(cell_slice(cell), out);
    return true;
}

bool mydb_literal(const Table *table, const Column *column, Cell cell, Buffer *out, Error *err)
{
    if (cell.state != CELL_SET) {
        buffer_puts(out, "NULL");
        return true;
    }
    return put_value(type_base(&column->type), cell, table->dialect, out) ||
           FAIL(err, ERROR_REFUSED,
                "leave the table out with --exclude-table, or use a PostgreSQL or SQLite target",
                "column %s: MySQL cannot hold the value %.60s", column->name, cell.data);
}

static bool is_plain(Slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isprint((unsigned char)text.data[i]) || text.data[i] == '\'' || text.data[i] == '\\')
            return false;
    return true;
}

/* The server keeps an expression as text, printed anew and in a character set of its own. Only hex
 * is sure to come through that. */
bool mydb_expression_literal(const Table *table, const Column *column, Cell cell, Buffer *out,
                             Error *err)
{
    const Type *type = type_base(&column->type);
    Slice bytes = cell_slice(cell);
    Buffer json = {0};

    if (cell.state != CELL_SET || cell.size == 0 ||
        (type->kind == TYPE_GEOMETRY && table->dialect == DIALECT_MYSQL))
        return mydb_literal(table, column, cell, out, err);
    bool ok = type->kind != TYPE_ARRAY || cell_array_to_json(bytes, type, &json, err);
    if (json.data)
        bytes = buffer_slice(&json);
    if (is_plain(bytes)) {
        mydb_string(bytes, out);
    } else {
        buffer_puts(out, cell_is_binary(type) ? "x'" : "convert(x'");
        text_hex_encode(bytes, out);
        buffer_puts(out, cell_is_binary(type) ? "'" : "' USING utf8mb4)");
    }
    buffer_free(&json);
    return ok;
}

static bool put_comparand(const Table *table, const Column *column, Cell cell, bool is_json,
                          Buffer *out, Error *err)
{
    buffer_puts(out, is_json ? "CAST(" : "");
    bool ok = mydb_literal(table, column, cell, out, err);
    buffer_puts(out, is_json ? " AS JSON)" : "");
    return ok;
}

/* = holds 1 and 1.0 equal in JSON, as a collation may 'a' and 'A'; the bytes tell them apart. */
static bool put_condition(const Mydb *db, const Table *table, const Column *column, Cell cell,
                          Matching matching, Buffer *out, Error *err)
{
    const Type *type = type_base(&column->type);
    bool is_json = mydb_is_native_json(db, type, table->dialect);
    bool equals_is_loose = type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR ||
                           type->kind == TYPE_TEXT || type->kind == TYPE_JSON;

    if (cell.state != CELL_SET) {
        mydb_format(out, "%N IS NULL", column->name);
        return true;
    }
    mydb_format(out, "%N = ", column->name);
    if (!put_comparand(table, column, cell, is_json, out, err))
        return false;
    if (matching == MATCH_EQUAL || !equals_is_loose)
        return true;
    mydb_format(out, " AND CAST(convert(%N USING utf8mb4) AS BINARY) = CAST(", column->name);
    bool ok = put_comparand(table, column, cell, is_json, out, err);
    buffer_puts(out, " AS BINARY)");
    return ok;
}

bool mydb_match(const Mydb *db, const Table *table, ColumnList match, const Cell *row,
                Matching matching, Buffer *out, Error *err)
{
    buffer_puts(out, match.count ? "" : "TRUE");
    for (size_t i = 0; i < match.count; i++) {
        buffer_puts(out, i ? " AND " : "");
        if (!put_condition(db, table, &table->columns[match.places[i]], row[match.places[i]],
                           matching, out, err))
            return false;
    }
    return true;
}

void mydb_selector(const Table *table, const Column *column, Buffer *out)
{
    const Type *type = type_base(&column->type);

    /* MySQL prints only six digits of a FLOAT. */
    if (type->kind == TYPE_FLOAT)
        mydb_format(out, "%N * 1e0", column->name);
    else if (mydb_is_bit_field(type))
        mydb_format(out, "CAST(%N AS UNSIGNED)", column->name);
    else if (type->kind == TYPE_GEOMETRY && table->dialect == DIALECT_MYSQL)
        mydb_format(out, "substr(%N, 5)", column->name);
    else
        sql_name(column->name, out);
}

Cell mydb_cell(const Table *table, const Column *column, Slice value, Arena *arena)
{
    const Type *type = type_base(&column->type);
    Buffer text = {0};
    Error ignored;
    Cell cell;

    if (!value.data)
        return (Cell){.state = CELL_NULL};
    if (mydb_is_bit_field(type)) {
        uint64_t bits = strtoull(value.data, NULL, 10);

        for (int i = type->length - 1; i >= 0; i--)
            buffer_putc(&text, bits >> i & 1 ? '1' : '0');
    } else if (type->kind == TYPE_TIMESTAMP) {
        buffer_printf(&text, "%s+00", value.data);
    } else if (type->kind == TYPE_ARRAY && !cell_array_from_json(value, type, &text, &ignored)) {
        buffer_free(&text);
    }
    if (text.data)
        value = buffer_slice(&text);
    /* A value that does not fit its type is still shown, as the difference that it is. */
    if (!cell_from_text(value, type, table->dialect, arena, &cell, &ignored))
        cell = (Cell){arena_strndup(arena, value.data, value.size), (uint32_t)value.size, CELL_SET};
    buffer_free(&text);
    return cell;
}
