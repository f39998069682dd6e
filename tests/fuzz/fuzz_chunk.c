/* The input is a chunk, in any codec. Each line is scanned as a header, a row and a change, and
 * each value is converted to every type. */
#include "chain/chunk/cell.h"
#include "chain/chunk/lines.h"
#include "chain/chunk/scanner.h"
#include "tests/fuzz/fuzz.h"

/* A small compressed input can hold any number of lines, which would only waste the run. */
enum { MOST_LINES = 16, MOST_LINE_BYTES = 16 * 1024 };

static const char *const labels[] = {"a", "b", "it's"};

static const Type scalars[] = {
    {.kind = TYPE_BOOLEAN},
    {.kind = TYPE_INTEGER, .width = 16},
    {.kind = TYPE_INTEGER, .width = 64},
    {.kind = TYPE_INTEGER, .width = 24, .is_unsigned = true},
    {.kind = TYPE_INTEGER, .width = 64, .is_unsigned = true},
    {.kind = TYPE_DECIMAL, .precision = -1},
    {.kind = TYPE_DECIMAL, .precision = 10, .scale = 2},
    {.kind = TYPE_DECIMAL, .precision = 5, .scale = -2},
    {.kind = TYPE_FLOAT, .width = 32},
    {.kind = TYPE_FLOAT, .width = 64},
    {.kind = TYPE_CHAR, .length = 5},
    {.kind = TYPE_TEXT},
    {.kind = TYPE_BINARY, .length = 4},
    {.kind = TYPE_BLOB},
    {.kind = TYPE_BIT, .length = 5},
    {.kind = TYPE_BIT, .length = 1, .varying = true},
    {.kind = TYPE_DATE},
    {.kind = TYPE_INTERVAL},
    {.kind = TYPE_UUID},
    {.kind = TYPE_TIME, .precision = 6},
    {.kind = TYPE_TIME, .precision = -1, .with_time_zone = true},
    {.kind = TYPE_DATETIME, .precision = 6},
    {.kind = TYPE_TIMESTAMP, .precision = -1, .with_time_zone = true},
    {.kind = TYPE_JSON},
    {.kind = TYPE_JSON, .binary = true},
    {.kind = TYPE_ENUM, .labels = {labels, 3}},
    {.kind = TYPE_SET, .labels = {labels, 3}},
    {.kind = TYPE_INET},
    {.kind = TYPE_CIDR},
    {.kind = TYPE_MACADDR, .width = 6},
    {.kind = TYPE_GEOMETRY},
    {.kind = TYPE_VERBATIM},
};

/* No string of a Type is NULL. */
static Type named(Type type)
{
    type.name = type.kind == TYPE_VERBATIM ? "int4range" : "";
    type.charset = type.collation = "";
    return type;
}

static void convert(const Field *field, const Type *type, Dialect source, bool in_change)
{
    Arena arena = {0};
    Buffer text = {0};
    Error err = {0};
    Cell cell;

    if (cell_from_field(field, type, source, in_change, &arena, &cell, &err)) {
        expect(cell.state != CELL_SET || cell.data[cell.size] == '\0');
        cell_describe(cell, type, 40, &text);
        if (cell.state == CELL_SET && type->kind == TYPE_ARRAY)
            cell_array_to_json(cell_slice(cell), type, &text, &err);
    } else {
        expect_refusal(err);
    }
    buffer_free(&text);
    arena_free(&arena);
}

static void convert_image(Image image, bool in_change)
{
    for (size_t i = 0; i < image.count; i++) {
        for (size_t j = 0; j < ARRAY_LEN(scalars); j++) {
            Type scalar = named(scalars[j]);
            Type array = named((Type){.kind = TYPE_ARRAY, .element = &scalar});
            convert(&image.fields[i], &array, DIALECT_POSTGRES, in_change);
            for (Dialect source = DIALECT_POSTGRES; source <= DIALECT_SQLITE; source++)
                convert(&image.fields[i], &scalar, source, in_change);
        }
    }
}

static void scan_line(Scanner *scanner, Slice text)
{
    /* A copy of the exact size, so that the sanitizer sees a read past the line's end. */
    char *copy = memcpy(mem_alloc(text.size, 1), text.data, text.size);
    Slice line = {copy, text.size};
    size_t column_count;
    Error err = {0};

    scanner_header(scanner, line, text.size % 2, &column_count, &err);
    const Record *record = scanner_change(scanner, line, &err);
    bool in_change = record != NULL;
    if (!record)
        record = scanner_row(scanner, line, &err);
    if (record) {
        convert_image(record->before, in_change);
        convert_image(record->after, in_change);
    } else {
        expect_refusal(err);
    }
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Lines *lines = lines_new();
    Scanner *scanner = scanner_new();
    Error err = {0};
    Slice line;

    lines_start(lines, CODEC_SNIFF, (Slice){(const char *)data, size});
    for (int i = 0; i < MOST_LINES && lines_next(lines, &line, &err) && line.data; i++)
        if (line.size <= MOST_LINE_BYTES)
            scan_line(scanner, line);
    scanner_free(scanner);
    lines_free(lines);
    return 0;
}
