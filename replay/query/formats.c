#include "replay/query/formats.h"

#include <ctype.h>

#include "base/jsonout.h"
#include "base/text.h"
#include "replay/target/script_values.h"

void format_json_string(Slice text, Buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];

        if (c < ' ' || c > '~' || c == '"' || c == '\\') {
            jsonout_write(jsonout_slice(text), false, out);
            return;
        }
    }
    buffer_putc(out, '"');
    buffer_append(out, text.data, text.size);
    buffer_putc(out, '"');
}

const char *format_op(RecordKind kind)
{
    static const char *const names[] = {"insert", "update", "delete", "truncate"};

    return names[kind - RECORD_INSERT];
}

void format_json_subject(RecordKind kind, const char *schema, const char *table, Buffer *out)
{
    buffer_printf(out, "\"op\":\"%s\",\"schema\":%s", format_op(kind), *schema ? "" : "null");
    if (*schema)
        format_json_string(slice_of(schema), out);
    buffer_puts(out, ",\"table\":");
    format_json_string(slice_of(table), out);
}

void format_json_value(Cell cell, const Type *type, Buffer *out)
{
    TypeKind kind = type_base(type)->kind;

    if (cell.state == CELL_NULL) {
        buffer_puts(out, "null");
    } else if (kind == TYPE_BOOLEAN && cell.size == 1 && strchr("tf", *cell.data)) {
        buffer_puts(out, *cell.data == 't' ? "true" : "false");
    } else if ((kind == TYPE_INTEGER || kind == TYPE_FLOAT) && cell.size &&
               isdigit((unsigned char)cell.data[cell.size - 1])) {
        buffer_append(out, cell.data, cell.size);
    } else if (cell_is_binary(type)) {
        buffer_puts(out, "\"\\\\x");
        text_hex_encode(cell_slice(cell), out);
        buffer_putc(out, '"');
    } else {
        format_json_string(cell_slice(cell), out);
    }
}

void format_json_row(const Table *table, const Cell *row, Buffer *out)
{
    size_t written = 0;

    if (!row) {
        buffer_puts(out, "null");
        return;
    }
    buffer_putc(out, '{');
    for (size_t i = 0; i < table->column_count; i++) {
        if (row[i].state == CELL_ABSENT)
            continue;
        buffer_puts(out, written++ ? "," : "");
        format_json_string(slice_of(table->columns[i].name), out);
        buffer_putc(out, ':');
        format_json_value(row[i], &table->columns[i].type, out);
    }
    buffer_putc(out, '}');
}

/* text ends in a NUL. A spreadsheet may drop the blanks before a formula. */
static bool starts_like_formula(Slice text)
{
    char first = text.data[strspn(text.data, " \t\r\n")];

    return (first && strchr("=+-@", first)) || *text.data == '\t' || *text.data == '\r';
}

static void put_text(Csv *csv, Slice text, bool is_free_text, Buffer *out)
{
    bool is_formula = is_free_text && starts_like_formula(text);
    bool defused = is_formula && csv->for_spreadsheet;
    /* In some countries a spreadsheet splits at semicolons. COPY takes a bare \. for the end. */
    size_t plain_size = strcspn(text.data, csv->for_spreadsheet ? ",\"\r\n;\t" : ",\"\r\n");

    csv->formulas += is_formula;
    if (plain_size == text.size && text.size > 0 && !defused && !slice_is(text, "\\.")) {
        buffer_append(out, text.data, text.size);
        return;
    }
    buffer_puts(out, defused ? "\"'" : "\"");
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            buffer_putc(out, '"');
        buffer_putc(out, text.data[i]);
    }
    buffer_putc(out, '"');
}

void format_csv_header(Csv *csv, const Table *table, Buffer *out)
{
    for (size_t i = 0, written = 0; i < table->column_count; i++) {
        if (*table->columns[i].generated)
            continue;
        buffer_puts(out, written++ ? "," : "");
        put_text(csv, slice_of(table->columns[i].name), true, out);
    }
    buffer_putc(out, '\n');
}

void format_csv_row(Csv *csv, const Table *table, const Cell *row, Buffer *out)
{
    for (size_t i = 0, written = 0; i < table->column_count; i++) {
        const Type *type = type_base(&table->columns[i].type);
        /* The minus of a number or a duration is followed by nothing that could be run. */
        bool is_signed = type->kind == TYPE_INTEGER || type->kind == TYPE_DECIMAL ||
                         type->kind == TYPE_FLOAT || type->kind == TYPE_INTERVAL ||
                         type->kind == TYPE_TIME;

        if (*table->columns[i].generated)
            continue;
        if (written++)
            buffer_putc(out, ',');
        if (row[i].state != CELL_SET)
            continue;
        if (!cell_is_binary(type)) {
            put_text(csv, cell_slice(row[i]), !is_signed, out);
        } else if (table->dialect == DIALECT_POSTGRES) {
            script_postgres_bytes(type, cell_slice(row[i]), out);
        } else {
            buffer_puts(out, "\\x");
            text_hex_encode(cell_slice(row[i]), out);
        }
    }
    buffer_putc(out, '\n');
}
