#include "tools/synth/model/respell.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

/* The fewest digits that give the same float again. */
static const char *spell_float(const char *value, bool is_double, Arena *arena)
{
    char text[40], *end;
    double number = strtod(value, &end);
    int digits = 0;

    if (*end || isnan(number))
        return value;
    if (isinf(number))
        return number < 0 ? "-Infinity" : "Infinity";
    do
        snprintf(text, sizeof text, "%.*e", digits++, number);
    while (digits < DBL_DECIMAL_DIG &&
           (is_double ? strtod(text, NULL) : (double)strtof(text, NULL)) != number);
    long exponent = strtol(strchr(text, 'e') + 1, NULL, 10), decimals = digits - 1 - exponent;
    if (exponent < -4 || exponent >= (is_double ? DBL_DIG : FLT_DIG))
        return arena_strdup(arena, text);
    return arena_printf(arena, "%.*f", decimals > 0 ? (int)decimals : 0, strtod(text, NULL));
}

/* MySQL prints every digit of a time's precision. */
static const char *trim_fraction(const char *value, Arena *arena)
{
    size_t size = strlen(value);

    if (!strchr(value, '.'))
        return value;
    while (value[size - 1] == '0')
        size--;
    return arena_strndup(arena, value, size - (value[size - 1] == '.'));
}

static void put_element(const char *text, Buffer *out)
{
    bool quoted = !*text || strcasecmp(text, "null") == 0 || strpbrk(text, "{},\"\\ \t\n\r\v\f");

    buffer_puts(out, quoted ? "\"" : "");
    for (; *text; text++)
        buffer_printf(out, "%s%c", strchr("\"\\", *text) ? "\\" : "", *text);
    buffer_puts(out, quoted ? "\"" : "");
}

/* From JSON. Numbers are copied as text, since a parser would round them. */
static const char *spell_array(const char *json, Arena *arena)
{
    Buffer out = {0};

    for (const char *at = json; *at;) {
        size_t size = strchr("[],", *at) ? 1 : strcspn(at, ",]");
        json_error_t parsed;
        json_t *string =
            *at == '"' ? json_loads(at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &parsed) : NULL;

        if (string) {
            put_element(json_string_value(string), &out);
            size = (size_t)parsed.position;
            json_decref(string);
        } else if (*at == '[' || *at == ']') {
            buffer_putc(&out, *at == '[' ? '{' : '}');
        } else if (*at == 'n') {
            buffer_puts(&out, "NULL");
        } else {
            buffer_append(&out, at, *at == 't' || *at == 'f' ? 1 : size);
        }
        at += size;
    }
    return arena_take(arena, &out);
}

static const char *pad(const char *value, json_int_t length, Arena *arena)
{
    for (const char *c = value; *c; c++)
        length -= (*c & 0xC0) != 0x80;
    return arena_printf(arena, "%s%*s", value, length > 0 ? (int)length : 0, "");
}

const char *respell(ClientKind kind, const json_t *type, const char *value, Arena *arena)
{
    while (json_object_get(type, "domain_base_type"))
        type = json_object_get(type, "domain_base_type");
    const char *name = json_string_value(json_object_get(type, "kind"));

    if (!value || !name || kind == SQL_POSTGRES)
        return value;
    if (text_equal(name, "Boolean"))
        return text_equal(value, "1") ? "t" : text_equal(value, "0") ? "f" : "(no boolean)";
    if (text_equal(name, "Float"))
        return spell_float(value, json_object_get(type, "float_precision") != NULL, arena);
    if (text_equal(name, "Array"))
        return *value == '[' ? spell_array(value, arena) : "(no JSON array)";
    if (kind == SQL_SQLITE) {
        const char *zone = text_equal(name, "Timestamp") ? strstr(value, "+00") : NULL;

        if (zone && !text_starts_with(zone, "+00:00"))
            return "(no zone)";
        return zone ? arena_printf(arena, "%.*s+00%s", (int)(zone - value), value,
                                   zone + strlen("+00:00"))
                    : value;
    }
    if (text_equal(name, "Timestamp"))
        return arena_printf(arena, "%s+00", trim_fraction(value, arena));
    if (text_equal(name, "DateTime") ||
        (text_equal(name, "Time") && !json_object_get(type, "with_time_zone")))
        return trim_fraction(value, arena);
    if (text_equal(name, "Char"))
        return pad(value, json_integer_value(json_object_get(type, "length")), arena);
    return value;
}
