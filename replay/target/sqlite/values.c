#include "replay/target/sqlite/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/scan.h"
#include "base/text.h"
#include "replay/target/expr/decimal.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/traits.h"

const char *sqlite_declared_type(const Type *type)
{
    type = type_base(type);
    if (type->kind == TYPE_BOOLEAN || (type->kind == TYPE_INTEGER && !type_is_uint64(type)))
        return "INTEGER";
    /* A REAL column would store -0 as 0. */
    if (type->kind == TYPE_FLOAT)
        return "";
    return cell_is_binary(type) ? "BLOB" : "TEXT";
}

/* Puts replacement for the first pattern in text. */
static Slice replace(Slice text, const char *pattern, const char *replacement, Buffer *out)
{
    const char *found = memmem(text.data, text.size, pattern, strlen(pattern));

    if (!found)
        return text;
    const char *rest = found + strlen(pattern);
    buffer_append(out, text.data, (size_t)(found - text.data));
    buffer_puts(out, replacement);
    buffer_append(out, rest, (size_t)(text.data + text.size - rest));
    return buffer_slice(out);
}

bool sqlite_encode(const Type *type, Cell cell, Buffer *spelling, SqliteValue *out, Error *err)
{
    *out = (SqliteValue){.type = SQLITE_TEXT, .bytes = {cell.data ? cell.data : "", cell.size}};
    if (cell.state != CELL_SET) {
        out->type = SQLITE_NULL;
        return true;
    }
    type = type_base(type);
    if (cell_is_binary(type)) {
        out->type = SQLITE_BLOB;
    } else if (type->kind == TYPE_BOOLEAN) {
        *out = (SqliteValue){.type = SQLITE_INTEGER, .integer = *out->bytes.data == 't'};
    } else if (type->kind == TYPE_INTEGER && !type_is_uint64(type)) {
        out->type = SQLITE_INTEGER;
        if (!scan_integer(out->bytes, &out->integer))
            return FAIL(err, ERROR_REFUSED, "declare the column as TEXT",
                        "a SQLite INTEGER cannot hold %.40s", out->bytes.data);
    } else if (type->kind == TYPE_FLOAT && !slice_is(out->bytes, "NaN")) {
        out->type = SQLITE_FLOAT;
        out->real =
            type->width == 32 ? strtof(out->bytes.data, NULL) : strtod(out->bytes.data, NULL);
    } else if (type->kind == TYPE_TIMESTAMP) {
        buffer_truncate(spelling, 0);
        out->bytes = replace(out->bytes, "+00", "+00:00", spelling);
    } else if (type->kind == TYPE_ARRAY) {
        buffer_truncate(spelling, 0);
        if (!cell_array_to_json(out->bytes, type, spelling, err))
            return false;
        out->bytes = buffer_slice(spelling);
    }
    return true;
}

bool sqlite_holds(const Table *table, const Column *column, Cell value)
{
    Buffer spelling = {0};
    SqliteValue stored;
    bool ok = sqlite_encode(&column->type, value, &spelling, &stored, &(Error){0});

    (void)table;
    buffer_free(&spelling);
    return ok;
}

bool sqlite_bind(Sqlite *lite, sqlite3_stmt *statement, int number, const Type *type, Cell cell,
                 Error *err)
{
    SqliteValue value;
    int code;

    if (!lite->format->encode(type, cell, &lite->spelling, &value, err))
        return false;
    if (value.type == SQLITE_INTEGER)
        code = sqlite3_bind_int64(statement, number, value.integer);
    else if (value.type == SQLITE_FLOAT)
        code = sqlite3_bind_double(statement, number, value.real);
    else if (value.type == SQLITE_TEXT)
        code = sqlite3_bind_text64(statement, number, value.bytes.data, value.bytes.size,
                                   value.bytes.data == cell.data ? SQLITE_STATIC : SQLITE_TRANSIENT,
                                   SQLITE_UTF8);
    else if (value.type == SQLITE_BLOB)
        code = sqlite3_bind_blob64(statement, number, value.bytes.data, value.bytes.size,
                                   SQLITE_STATIC);
    else
        code = sqlite3_bind_null(statement, number);
    return code == SQLITE_OK || sqlite_fail(lite, err);
}

bool sqlite_return(Sqlite *lite, sqlite3_context *context, const Type *type, Cell cell, Error *err)
{
    SqliteValue value;

    if (!lite->format->encode(type, cell, &lite->spelling, &value, err))
        return false;
    if (value.type == SQLITE_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == SQLITE_FLOAT)
        sqlite3_result_double(context, value.real);
    else if (value.type == SQLITE_TEXT)
        sqlite3_result_text64(context, value.bytes.data, value.bytes.size, SQLITE_TRANSIENT,
                              SQLITE_UTF8);
    else if (value.type == SQLITE_BLOB)
        sqlite3_result_blob64(context, value.bytes.data, value.bytes.size, SQLITE_TRANSIENT);
    return true;
}

bool sqlite_literal(Sqlite *lite, const Type *type, Cell cell, Buffer *out, Error *err)
{
    SqliteValue value;

    if (!lite->format->encode(type, cell, &lite->spelling, &value, err))
        return false;
    if (value.type == SQLITE_NULL) {
        buffer_puts(out, "NULL");
    } else if (value.type == SQLITE_INTEGER) {
        buffer_printf(out, "%" PRId64, value.integer);
    } else if (value.type == SQLITE_FLOAT && isinf(value.real)) {
        buffer_puts(out, value.real < 0 ? "(-9e999)" : "(9e999)");
    } else if (value.type == SQLITE_FLOAT) {
        buffer_printf(out, "(%#.17g)", value.real);
    } else if (value.type == SQLITE_TEXT && !memchr(value.bytes.data, 0, value.bytes.size)) {
        text_quote(value.bytes, '\'', out);
    } else {
        buffer_puts(out, value.type == SQLITE_TEXT ? "(CAST(x'" : "x'");
        text_hex_encode(value.bytes, out);
        buffer_puts(out, value.type == SQLITE_TEXT ? "' AS TEXT))" : "'");
    }
    return true;
}

static Cell copy_cell(Slice text, Arena *arena)
{
    return (Cell){arena_strndup(arena, text.data, text.size), (uint32_t)text.size, CELL_SET};
}

static Cell real_cell(double real, const Type *type, Dialect source, Arena *arena)
{
    char text[40];
    Error ignored;
    Cell cell;

    if (isinf(real))
        return copy_cell(slice_of(decimal_special_name(real)), arena);
    snprintf(text, sizeof text, "%.17g", real);
    if (type->kind == TYPE_FLOAT &&
        cell_from_text(slice_of(text), type, source, arena, &cell, &ignored))
        return cell;
    return copy_cell(slice_of(text), arena);
}

Cell sqlite_decode(sqlite3_value *value, const Type *type, Dialect source, Arena *arena)
{
    int stored = sqlite3_value_type(value);
    Buffer respelled = {0};
    Error ignored;

    type = type_base(type);
    if (stored == SQLITE_NULL)
        return (Cell){.state = CELL_NULL};
    if (stored == SQLITE_FLOAT)
        return real_cell(sqlite3_value_double(value), type, source, arena);

    const char *data = (const char *)sqlite3_value_text(value);
    Slice text = {data ? data : "", (size_t)sqlite3_value_bytes(value)};
    if (type->kind == TYPE_BOOLEAN && (slice_is(text, "0") || slice_is(text, "1")))
        text = slice_of(*text.data == '1' ? "t" : "f");
    else if (type->kind == TYPE_TIMESTAMP)
        text = replace(text, "+00:00", "+00", &respelled);
    else if (type->kind == TYPE_ARRAY && cell_array_from_json(text, type, &respelled, &ignored))
        text = buffer_slice(&respelled);
    Cell cell =
        respelled.data ? copy_cell(text, arena) : (Cell){text.data, (uint32_t)text.size, CELL_SET};
    buffer_free(&respelled);
    return cell;
}
