#include "tools/synth/writer/value.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/engine.h"
#include "tools/synth/misuse.h"
#include "tools/synth/writer/json.h"

static bool looks_like_integer(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

/* Neither NaN nor Infinity. */
static bool is_finite(const char *text)
{
    return !strpbrk(text, "NI");
}

/* These changes hold what to_jsonb made of the row. */
static bool through_jsonb(Spelling spelling)
{
    return spelling.in_change && spelling.engine == SYNTH_POSTGRES_TRIGGER;
}

static void write_i64(const char *text, Buffer *out)
{
    buffer_puts(out, "{\"_t\":\"i64\",\"v\":");
    buffer_puts(out, text);
    buffer_putc(out, '}');
}

static void write_integer(Spelling spelling, const SynthType *type, const char *text, Buffer *out)
{
    if (type->is_unsigned && spelling.in_change && spelling.engine == SYNTH_MARIADB) {
        /* Its binlog does not say which columns are unsigned. */
        int spare_bits = 64 - type->width;
        int64_t bits = (int64_t)(strtoull(text, NULL, 10) << spare_bits) >> spare_bits;
        buffer_printf(out, "{\"_t\":\"i64\",\"v\":%" PRId64 "}", bits);
    } else if (type->is_unsigned && (spelling.in_change || type->width == 64)) {
        buffer_printf(out, "{\"_t\":\"u64\",\"v\":\"%s\"}", text);
    } else {
        write_i64(text, out);
    }
}

static void write_jsonb_number(const char *text, Buffer *out)
{
    if (!is_finite(text))
        wire_string(text, out);
    else if (looks_like_integer(text) && strlen(text) < 19)
        write_i64(text, out);
    else
        buffer_puts(out, text);
}

static void write_float(Spelling spelling, const SynthType *type, const char *text, Buffer *out)
{
    bool widened = type->form == FORM_REAL && !type->is_array &&
                   (!spelling.in_change || engine_is_mysql(spelling.engine));

    if (through_jsonb(spelling))
        write_jsonb_number(text, out);
    else if (text_equal(text, "NaN"))
        buffer_puts(out, "{\"_t\":\"f64s\",\"v\":\"NaN\"}");
    else if (!is_finite(text))
        buffer_printf(out, "{\"_t\":\"f64s\",\"v\":\"%cInf\"}", *text == '-' ? '-' : '+');
    else if (widened)
        buffer_printf(out, "%.17g", (double)strtof(text, NULL));
    else
        buffer_puts(out, text);
}

static void write_bytes(Slice bytes, Buffer *out)
{
    buffer_puts(out, "{\"_t\":\"bytes\",\"v\":\"");
    text_base64_encode(bytes, out);
    buffer_puts(out, "\"}");
}

static void write_binary(const char *text, Buffer *out)
{
    Buffer bytes = {0};

    if (!text_starts_with(text, "\\x"))
        buffer_puts(&bytes, text);
    else if (!text_hex_decode(slice_of(text + 2), &bytes))
        synth_misuse("%s is not hex", text);
    write_bytes(buffer_slice(&bytes), out);
    buffer_free(&bytes);
}

static void write_time(Spelling spelling, const char *text, Buffer *out)
{
    size_t date_size = strcspn(text, " ");
    const char *time = text[date_size] ? text + date_size + 1 : "";
    size_t time_size = strcspn(time, "+");

    buffer_puts(out, through_jsonb(spelling) ? "\"" : "{\"_t\":\"time\",\"v\":\"");
    buffer_append(out, text, date_size);
    buffer_puts(out, *time ? "T" : "");
    buffer_append(out, time, time_size);
    if (through_jsonb(spelling))
        buffer_puts(out, time[time_size] ? "+00:00\"" : "\"");
    else
        buffer_puts(out, *time ? "Z\"}" : "T00:00:00Z\"}");
}

static void write_set(const char *text, Buffer *out)
{
    buffer_puts(out, "{\"_t\":\"list_str\",\"v\":[");
    while (*text) {
        size_t size = strcspn(text, ",");
        char *member = mem_strndup(text, size);
        wire_string(member, out);
        free(member);
        text += size;
        if (*text)
            buffer_putc(out, *text++);
    }
    buffer_puts(out, "]}");
}

static void write_scalar(Spelling spelling, const SynthType *type, const char *text, Buffer *out)
{
    SynthForm form = type->form;
    bool json_is_text = spelling.in_change && spelling.engine == SYNTH_MARIADB;

    if (form == FORM_BOOLEAN)
        buffer_puts(out, *text == 't' || *text == '1' ? "true" : "false");
    else if (form == FORM_INTEGER)
        write_integer(spelling, type, text, out);
    else if (form == FORM_DECIMAL && through_jsonb(spelling))
        write_jsonb_number(text, out);
    else if (form == FORM_REAL || form == FORM_DOUBLE)
        write_float(spelling, type, text, out);
    else if (form == FORM_BINARY && !through_jsonb(spelling))
        write_binary(text, out);
    else if (form == FORM_TIME)
        write_time(spelling, text, out);
    else if (form == FORM_SET)
        write_set(text, out);
    else if ((form == FORM_JSON && !json_is_text) || (form == FORM_VERBATIM && spelling.in_change))
        write_bytes(slice_of(text), out);
    else
        wire_string(text, out);
}

/* Returns where the element ends. */
static const char *write_element(Spelling spelling, const SynthType *type, const char *at,
                                 Buffer *out)
{
    Buffer element = {0};
    bool quoted = *at == '"';

    for (at += quoted; *at && !strchr(quoted ? "\"" : ",}", *at); at++) {
        at += *at == '\\' && at[1];
        buffer_putc(&element, *at);
    }
    if (!quoted && text_equal(buffer_text(&element), "NULL"))
        buffer_puts(out, "null");
    else
        write_scalar(spelling, type, buffer_text(&element), out);
    buffer_free(&element);
    return at + (quoted && *at);
}

static void write_array(Spelling spelling, const SynthType *type, const char *at, Buffer *out)
{
    while (*at) {
        if (*at == ',')
            buffer_putc(out, *at++);
        else if (*at == '{' || *at == '}')
            buffer_puts(out, *at++ == '{' ? "{\"_t\":\"list\",\"v\":[" : "]}");
        else
            at = write_element(spelling, type, at, out);
    }
}

void write_value(Spelling spelling, const SynthType *type, const char *text, Buffer *out)
{
    if (!text)
        buffer_puts(out, "null");
    else if (type && type->is_array)
        write_array(spelling, type, text, out);
    else if (type)
        write_scalar(spelling, type, text, out);
    else if (looks_like_integer(text))
        write_i64(text, out);
    else
        wire_string(text, out);
}
