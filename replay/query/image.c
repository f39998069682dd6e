#include "replay/query/image.h"

#include <strings.h>

#include "base/text.h"
#include "replay/query/formats.h"

enum { SHOWN_BYTES = 40 };

typedef enum { KEY_COLUMNS, OTHER_COLUMNS } ColumnSet;

#define TYPE_OF(...)                                                             \
    {                                                                            \
        __VA_ARGS__, .precision = -1, .charset = "", .collation = "", .name = "" \
    }

static const Type *type_by_form(ValueKind kind)
{
    static const Type text = TYPE_OF(.kind = TYPE_TEXT);
    static const Type types[] = {
        [VALUE_BOOL] = TYPE_OF(.kind = TYPE_BOOLEAN),
        [VALUE_NUMBER] = TYPE_OF(.kind = TYPE_FLOAT, .width = 64),
        [VALUE_INTEGER] = TYPE_OF(.kind = TYPE_INTEGER, .width = 64),
        [VALUE_SPECIAL] = TYPE_OF(.kind = TYPE_FLOAT, .width = 64),
        [VALUE_BYTES] = TYPE_OF(.kind = TYPE_BLOB),
        [VALUE_TIME] = TYPE_OF(.kind = TYPE_TIMESTAMP, .with_time_zone = true),
        [VALUE_LIST] = TYPE_OF(.kind = TYPE_ARRAY, .element = &text),
        [VALUE_MAP] = TYPE_OF(.kind = TYPE_JSON),
    };

    return kind == VALUE_NULL || kind == VALUE_STRING ? &text : &types[kind];
}

static const Field *find_field(Image image, Slice name)
{
    for (size_t i = 0; i < image.count; i++)
        if (slice_equal(image.fields[i].name, name))
            return &image.fields[i];
    return NULL;
}

static Cell raw_cell(const Field *field, Arena *arena)
{
    if (!field || field->kind == VALUE_NULL)
        return (Cell){.state = field ? CELL_NULL : CELL_ABSENT};
    return (Cell){arena_strndup(arena, field->text.size ? field->text.data : "", field->text.size),
                  (uint32_t)field->text.size, CELL_SET};
}

static bool convert(Value *value, const Field *before, const Field *after, Dialect source,
                    Arena *arena)
{
    Error unfit;

    if (!value->type)
        return false;
    if (before &&
        !cell_from_field(before, value->type, source, true, arena, &value->before, &unfit))
        return false;
    return !after ||
           cell_from_field(after, value->type, source, true, arena, &value->after, &unfit);
}

static void add_value(Values *values, const Record *record, Value value, Arena *arena)
{
    const Field *before = find_field(record->before, slice_of(value.column));
    const Field *after = find_field(record->after, slice_of(value.column));
    const Field *sample = after && (!before || after->kind != VALUE_NULL) ? after : before;

    if (!sample)
        return;
    /* By the column's type, else by the value's form, else as the text that the record holds. */
    bool converted = convert(&value, before, after, values->source, arena);
    if (!converted) {
        value.type = type_by_form(sample->kind);
        converted = convert(&value, before, after, values->source, arena);
    }
    if (!converted) {
        value.type = type_by_form(VALUE_STRING);
        value.before = raw_cell(before, arena);
        value.after = raw_cell(after, arena);
    }
    values->items[values->count++] = value;
}

static bool is_in_key(const Table *table, const char *column)
{
    for (size_t i = 0; table->primary_key && i < table->primary_key->part_count; i++)
        if (text_equal(table->primary_key->parts[i].column, column))
            return true;
    return false;
}

static void add_columns(Values *values, const Record *record, const Table *table, ColumnSet set,
                        Arena *arena)
{
    bool in_key = set == KEY_COLUMNS;

    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (is_in_key(table, column->name) == in_key)
            add_value(values, record,
                      (Value){.column = column->name, .type = &column->type, .in_key = in_key},
                      arena);
    }
}

static void add_undescribed(Values *values, const Record *record, Image image, Arena *arena)
{
    for (size_t i = 0; i < image.count; i++) {
        Slice name = image.fields[i].name;

        if (!image_find(*values, name))
            add_value(values, record, (Value){.column = arena_strndup(arena, name.data, name.size)},
                      arena);
    }
}

Values image_read(const Record *record, const Table *table, Arena *arena)
{
    size_t most = record->before.count + record->after.count + (table ? table->column_count : 0);
    Values values = {.items = arena_alloc(arena, most + 1, sizeof(Value)),
                     .source = table ? table->dialect : DIALECT_POSTGRES};

    if (table) {
        add_columns(&values, record, table, KEY_COLUMNS, arena);
        add_columns(&values, record, table, OTHER_COLUMNS, arena);
    }
    add_undescribed(&values, record, record->before, arena);
    add_undescribed(&values, record, record->after, arena);
    return values;
}

const Value *image_find(Values values, Slice column)
{
    for (size_t i = 0; i < values.count; i++)
        if (slice_is(column, values.items[i].column))
            return &values.items[i];
    return NULL;
}

Cell image_typed_cell(const char *text, const Type *type, Dialect source, Arena *arena)
{
    size_t size = strlen(text);
    Buffer plain = {0};
    Error unfit;
    Cell cell;

    if (strcasecmp(text, "null") == 0)
        return (Cell){.state = CELL_NULL};
    if (size >= 2 && text[0] == '\'' && text[size - 1] == '\'') {
        for (size_t i = 1; i + 1 < size; i += text[i] == '\'' && text[i + 1] == '\'' ? 2 : 1)
            buffer_putc(&plain, text[i]);
    } else if (!cell_is_binary(type) || !text_starts_with(text, "\\x") ||
               !text_hex_decode(slice_of(text + 2), &plain)) {
        buffer_truncate(&plain, 0);
        buffer_puts(&plain, text);
    }
    Slice kept = arena_slice(arena, buffer_slice(&plain));
    buffer_free(&plain);
    if (cell_from_text(kept, type, source, arena, &cell, &unfit))
        return cell;
    return (Cell){kept.data, (uint32_t)kept.size, CELL_SET};
}

bool image_matches(const Value *value, Dialect source, const char *text, Arena *arena)
{
    Cell wanted = image_typed_cell(text, value->type, source, arena);

    return cell_equal(value->before, wanted) || cell_equal(value->after, wanted);
}

void image_describe(Values values, Buffer *out)
{
    bool keyed = values.count && values.items[0].in_key, first = true;

    for (const Value *value = values.items; value < values.items + values.count; value++) {
        bool has_both = value->before.state != CELL_ABSENT && value->after.state != CELL_ABSENT;
        bool changes = has_both && !cell_equal(value->before, value->after);

        if (has_both && !changes && keyed && !value->in_key)
            continue;
        buffer_printf(out, "%s%s=", first ? "" : " ", value->column);
        first = false;
        if (changes) {
            cell_describe(value->before, value->type, SHOWN_BYTES, out);
            buffer_puts(out, "->");
        }
        cell_describe(value->after.state == CELL_ABSENT ? value->before : value->after, value->type,
                      SHOWN_BYTES, out);
    }
}

void image_write_json(Values values, ImageSide side, Buffer *out)
{
    char opener = '{';

    for (const Value *value = values.items; value < values.items + values.count; value++) {
        Cell cell = side == IMAGE_AFTER ? value->after : value->before;

        if (cell.state == CELL_ABSENT)
            continue;
        buffer_putc(out, opener);
        opener = ',';
        format_json_string(slice_of(value->column), out);
        buffer_putc(out, ':');
        format_json_value(cell, value->type, out);
    }
    buffer_puts(out, opener == '{' ? "null" : "}");
}
