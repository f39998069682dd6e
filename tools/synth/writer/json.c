#include "tools/synth/writer/json.h"

/* U+2028 and U+2029 */
static bool is_line_separator(const unsigned char *at)
{
    return at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9);
}

static bool stands_for_itself(const unsigned char *at)
{
    return *at >= 0x20 && *at != '"' && *at != '\\' && *at != '<' && *at != '>' && *at != '&' &&
           !is_line_separator(at);
}

void wire_string(const char *text, Buffer *out)
{
    static const char specials[] = "\"\\\b\f\n\r\t";
    const unsigned char *at = (const unsigned char *)text;

    buffer_putc(out, '"');
    while (*at) {
        const unsigned char *start = at;
        while (stands_for_itself(at))
            at++;
        buffer_append(out, start, (size_t)(at - start));
        if (!*at)
            break;
        const char *special = strchr(specials, *at);
        if (special) {
            buffer_putc(out, '\\');
            buffer_putc(out, "\"\\bfnrt"[special - specials]);
        } else if (is_line_separator(at)) {
            at += 2;
            buffer_puts(out, *at == 0xa8 ? "\\u2028" : "\\u2029");
        } else {
            buffer_printf(out, "\\u%04x", *at);
        }
        at++;
    }
    buffer_putc(out, '"');
}

void wire_member(const char *opening, const char *text, Buffer *out)
{
    buffer_puts(out, opening);
    wire_string(text, out);
}

void wire_item(size_t index, Buffer *out)
{
    buffer_putc(out, index ? ',' : '[');
}

void wire_end(size_t count, Buffer *out)
{
    buffer_puts(out, count ? "]" : "null");
}

void wire_names(SynthNames names, Buffer *out)
{
    for (size_t i = 0; i < names.count; i++) {
        wire_item(i, out);
        wire_string(names.items[i], out);
    }
    wire_end(names.count, out);
}

/* The place after the string that opens at start. */
static size_t string_end(Slice json, size_t start)
{
    size_t at = start + 1;

    while (at < json.size && json.data[at] != '"')
        at += json.data[at] == '\\' ? 2 : 1;
    return at < json.size ? at + 1 : json.size;
}

static void new_line(size_t depth, Buffer *out)
{
    char *room = buffer_reserve(out, 1 + 2 * depth);

    room[0] = '\n';
    memset(room + 1, ' ', 2 * depth);
    buffer_advance(out, 1 + 2 * depth);
}

void wire_indent(Slice json, Buffer *out)
{
    size_t depth = 0;

    for (size_t at = 0, end; at < json.size; at = end) {
        char c = json.data[at];
        end = c == '"' ? string_end(json, at) : at + 1;
        if ((c == '}' || c == ']') && depth > 0)
            new_line(--depth, out);
        buffer_append(out, json.data + at, end - at);
        if (c == '{' || c == '[')
            new_line(++depth, out);
        else if (c == ',')
            new_line(depth, out);
        else if (c == ':')
            buffer_putc(out, ' ');
    }
}

bool wire_next_member(Slice *object, Slice *name, Slice *value)
{
    if (object->size < 2 || object->data[1] != '"')
        return false;
    size_t colon = string_end(*object, 1), at = colon;
    for (int depth = 0; at < object->size;) {
        char c = object->data[at];
        if (depth == 0 && (c == ',' || c == '}'))
            break;
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        at = c == '"' ? string_end(*object, at) : at + 1;
    }
    if (at == colon)
        return false;
    *name = (Slice){object->data + 1, colon - 1};
    *value = (Slice){object->data + colon + 1, at - colon - 1};
    *object = (Slice){object->data + at, object->size - at};
    return true;
}

Slice wire_find(Slice object, Slice quoted_name)
{
    Slice name, value;

    while (wire_next_member(&object, &name, &value))
        if (slice_equal(name, quoted_name))
            return value;
    return slice_of("");
}
