#include "chain/rawjson.h"

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* From an opening quote to just past its closing one; NULL if there is none. */
static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && ++at == end)
            break;
    }
    return NULL;
}

/* A manifest is indented, and more than half of it is spaces. Stops before end. */
static const char *skip_indent(const char *at, const char *end)
{
    static const char spaces[] = "    ";
    const size_t step = sizeof spaces - 1;

    while ((size_t)(end - at) > step && memcmp(at, spaces, step) == 0)
        at += step;
    return at;
}

static const char *skip_container(const char *at, const char *end)
{
    size_t depth = 0;

    while (at && at < end) {
        at = skip_indent(at, end);
        if (*at == '"') {
            at = skip_string(at, end);
            continue;
        }
        char c = *at++;
        if (c == '{' || c == '[')
            depth++;
        else if ((c == '}' || c == ']') && --depth == 0)
            return at;
    }
    return NULL;
}

static const char *skip_value(const char *start, const char *end)
{
    const char *at = start;

    if (at == end)
        return NULL;
    if (*at == '"')
        return skip_string(at, end);
    if (*at == '{' || *at == '[')
        return skip_container(at, end);
    while (at < end && *at != ',' && *at != '}' && *at != ']' && !is_space(*at))
        at++;
    return at > start ? at : NULL;
}

RawItems rawjson_items(Slice container)
{
    if (container.size == 0)
        return (RawItems){0};
    const char *end = container.data + container.size;
    const char *at = skip_space(container.data, end);
    if (at == end || (*at != '{' && *at != '['))
        return (RawItems){0};
    return (RawItems){.next = at + 1, .end = end, .is_object = *at == '{'};
}

static bool finish(RawItems *items, bool broken)
{
    items->next = NULL;
    items->broken = broken;
    return false;
}

bool rawjson_next(RawItems *items, Slice *key, Slice *value)
{
    if (!items->next)
        return false;
    const char *end = items->end;
    const char *at = skip_space(items->next, end);
    Slice name = {"", 0};

    if (at == end || *at == '}' || *at == ']')
        return finish(items, at == end);
    if (items->is_object) {
        const char *past = *at == '"' ? skip_string(at, end) : NULL;
        if (!past)
            return finish(items, true);
        name = (Slice){at + 1, (size_t)(past - at) - 2};
        at = skip_space(past, end);
        if (at == end || *at != ':')
            return finish(items, true);
        at = skip_space(at + 1, end);
    }
    const char *past = skip_value(at, end);
    if (!past)
        return finish(items, true);
    if (key)
        *key = name;
    *value = (Slice){at, (size_t)(past - at)};
    at = skip_space(past, end);
    items->next = at < end && *at == ',' ? at + 1 : at;
    return true;
}

Slice rawjson_member(Slice object, const char *key)
{
    RawItems items = rawjson_items(object);
    Slice wanted = slice_of(key), name, value;

    while (rawjson_next(&items, &name, &value))
        if (slice_equal(name, wanted))
            return value;
    return (Slice){0};
}

Slice rawjson_string(Slice object, const char *key)
{
    Slice value = rawjson_member(object, key);

    if (value.size < 2 || value.data[0] != '"')
        return (Slice){0};
    return (Slice){value.data + 1, value.size - 2};
}

void rawjson_compact(Slice text, Buffer *out)
{
    if (text.size == 0)
        return;
    const char *at = text.data, *end = at + text.size;
    char *start = buffer_reserve(out, text.size), *to = start;

    while (at < end) {
        at = skip_indent(at, end);
        if (*at == '"') {
            const char *past = skip_string(at, end);
            size_t size = (size_t)((past ? past : end) - at);
            memcpy(to, at, size);
            to += size;
            at += size;
        } else if (is_space(*at)) {
            at++;
        } else {
            *to++ = *at++;
        }
    }
    buffer_advance(out, (size_t)(to - start));
}

RawShape rawjson_shape(Slice text)
{
    RawShape shape = {.value_count = 1};
    size_t depth = 0;

    if (text.size == 0)
        return shape;
    for (const char *at = text.data, *end = at + text.size; at && at < end;) {
        if (*at == '"') {
            at = skip_string(at, end);
            continue;
        }
        char c = *at++;
        bool opens = c == '{' || c == '[';
        if (opens && ++depth > shape.depth)
            shape.depth = depth;
        if ((c == '}' || c == ']') && depth > 0)
            depth--;
        shape.value_count += opens || c == ',';
    }
    return shape;
}
