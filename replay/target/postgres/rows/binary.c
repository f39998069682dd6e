#include "replay/target/postgres/rows/binary.h"

#include <errno.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/traits.h"

#define MICROS_PER_SECOND INT64_C(1000000)
#define SECONDS_PER_DAY 86400
/* From 0000-03-01 to the server's epoch, 2000-01-01. */
#define EPOCH_DAYS 730425
#define MAX_NUMERIC_CHARACTERS 80
#define NUMERIC_NEGATIVE 0x4000

static void put_number(uint64_t value, size_t size, Packed *out)
{
    while (size-- > 0)
        out->head[out->head_size++] = (unsigned char)(value >> 8 * size);
}

/* At most 18 of them, so they cannot overflow. */
static bool read_digits(const char *text, size_t count, int64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < count; i++) {
        if (text[i] < '0' || text[i] > '9' || i == 18)
            return false;
        *out = *out * 10 + (text[i] - '0');
    }
    return count > 0;
}

static bool pack_as_is(Slice text, Packed *out)
{
    out->tail = text;
    return true;
}

/* The server pads it again, and more quickly than it counts the spaces. */
static bool pack_padded(Slice text, Packed *out)
{
    return pack_as_is(slice_unpadded(text), out);
}

static bool pack_jsonb(Slice text, Packed *out)
{
    put_number(1, 1, out); /* the format's version */
    return pack_as_is(text, out);
}

static bool pack_boolean(Slice text, Packed *out)
{
    put_number(slice_is(text, "t"), 1, out);
    return slice_is(text, "t") || slice_is(text, "f");
}

static bool pack_integer(Slice text, size_t size, Packed *out)
{
    bool negative = text.size > 0 && text.data[0] == '-';
    uint64_t most = (UINT64_C(1) << (8 * size - 1)) - !negative, value = 0;

    if (text.size == negative || text.size - negative > 19)
        return false;
    for (size_t i = negative; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        value = value * 10 + (uint64_t)(text.data[i] - '0');
    }
    put_number(negative ? 0 - value : value, size, out);
    return value <= most;
}

static bool pack_int2(Slice text, Packed *out)
{
    return pack_integer(text, 2, out);
}

static bool pack_int4(Slice text, Packed *out)
{
    return pack_integer(text, 4, out);
}

static bool pack_int8(Slice text, Packed *out)
{
    return pack_integer(text, 8, out);
}

static bool pack_float(Slice text, size_t size, Packed *out)
{
    union {
        float narrow;
        double wide;
        uint32_t narrow_bits;
        uint64_t wide_bits;
    } value;
    char *end;

    errno = 0;
    if (size == sizeof(float))
        value.narrow = strtof(text.data, &end);
    else
        value.wide = strtod(text.data, &end);
    put_number(size == sizeof(float) ? value.narrow_bits : value.wide_bits, size, out);
    return errno == 0 && text.size > 0 && end == text.data + text.size;
}

static bool pack_float4(Slice text, Packed *out)
{
    return pack_float(text, sizeof(float), out);
}

static bool pack_float8(Slice text, Packed *out)
{
    return pack_float(text, sizeof(double), out);
}

/* Groups of four digits, counted from the point. The server drops the zeros at either end. */
static bool pack_numeric(Slice text, Packed *out)
{
    bool negative = text.size > 0 && text.data[0] == '-';
    const char *digits = text.data + negative;
    size_t whole = strspn(digits, "0123456789");
    bool has_point = digits[whole] == '.';
    size_t scale = has_point ? strspn(digits + whole + 1, "0123456789") : 0;
    size_t lead = (4 - whole % 4) % 4, groups = (lead + whole + scale + 3) / 4;

    if (whole == 0 || negative + whole + has_point + scale != text.size ||
        text.size > MAX_NUMERIC_CHARACTERS)
        return false;
    put_number(groups, 2, out);
    put_number((lead + whole) / 4 - 1, 2, out);
    put_number(negative ? NUMERIC_NEGATIVE : 0, 2, out);
    put_number(scale, 2, out);
    for (size_t group = 0; group < groups; group++) {
        unsigned value = 0;

        for (size_t at = 4 * group; at < 4 * group + 4; at++) {
            bool is_padding = at < lead || at >= lead + whole + scale;

            value = value * 10 + (is_padding ? 0 : digits[at - lead + (at >= lead + whole)] - '0');
        }
        put_number(value, 2, out);
    }
    return true;
}

static bool pack_uuid(Slice text, Packed *out)
{
    static const char hex[] = "0123456789abcdef";
    unsigned byte = 0, nibbles = 0;

    for (size_t i = 0; text.size == 36 && i < text.size; i++) {
        const char *digit = text.data[i] ? strchr(hex, text.data[i]) : NULL;
        bool is_dash = i == 8 || i == 13 || i == 18 || i == 23;

        if (is_dash ? text.data[i] != '-' : !digit)
            return false;
        if (is_dash)
            continue;
        byte = byte << 4 | (unsigned)(digit - hex);
        if (++nibbles % 2 == 0)
            put_number(byte, 1, out);
    }
    return nibbles > 0;
}

/* Three numbers, as in 2024-02-29 or 12:34:56. */
static bool read_triple(const char *text, size_t first_size, char separator, int64_t out[3])
{
    const char *rest = text + first_size;

    return read_digits(text, first_size, &out[0]) && rest[0] == separator &&
           read_digits(rest + 1, 2, &out[1]) && rest[3] == separator &&
           read_digits(rest + 4, 2, &out[2]);
}

static bool read_days(const char *text, int64_t *days)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int64_t parts[3];

    if (!read_triple(text, 4, '-', parts) || parts[0] < 1 || parts[1] < 1 || parts[1] > 12)
        return false;
    int64_t year = parts[0], month = parts[1], day = parts[2];
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day < 1 || day > lengths[month - 1] + (leap && month == 2))
        return false;
    /* In years that begin in March, the leap day comes last. */
    year -= month <= 2;
    month = (month + 9) % 12;
    *days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1 -
            EPOCH_DAYS;
    return true;
}

static bool pack_date(Slice text, Packed *out)
{
    int64_t days;

    if (text.size != strlen("2024-02-29") || !read_days(text.data, &days))
        return false;
    put_number((uint64_t)days, 4, out);
    return true;
}

/* With or without a zone alike, since the session is in UTC. */
static bool pack_timestamp(Slice text, Packed *out)
{
    int64_t days, time[3], micros = 0;

    if (!read_days(text.data, &days) || text.data[10] != ' ' ||
        !read_triple(text.data + 11, 2, ':', time) || time[0] > 23 || time[1] > 59 || time[2] > 59)
        return false;
    const char *rest = text.data + strlen("2024-02-29 12:34:56");
    if (*rest == '.') {
        size_t count = strspn(++rest, "0123456789");

        if (count > 6 || !read_digits(rest, count, &micros))
            return false;
        for (rest += count; count < 6; count++)
            micros *= 10;
    }
    int64_t seconds = days * SECONDS_PER_DAY + time[0] * 3600 + time[1] * 60 + time[2];
    put_number((uint64_t)(seconds * MICROS_PER_SECOND + micros), 8, out);
    Slice zone = {rest, (size_t)(text.data + text.size - rest)};
    return zone.size == 0 || slice_is(zone, "+00");
}

static const struct {
    const char *type;
    Packer pack;
} packers[] = {
    {"integer", pack_int4},
    {"bigint", pack_int8},
    {"text", pack_as_is},
    {"character varying", pack_as_is},
    {"timestamp with time zone", pack_timestamp},
    {"timestamp without time zone", pack_timestamp},
    {"boolean", pack_boolean},
    {"numeric", pack_numeric},
    {"uuid", pack_uuid},
    {"jsonb", pack_jsonb},
    {"json", pack_as_is},
    {"date", pack_date},
    {"smallint", pack_int2},
    {"real", pack_float4},
    {"double precision", pack_float8},
    {"bpchar", pack_as_is},
};

Packer pg_packer(const Binding *binding, size_t place)
{
    const Attribute *attribute = binding->attributes[place];

    if (pg_takes_bytes(binding, place))
        return text_equal(attribute->type, "bytea") ? pack_as_is : NULL;
    if (attribute->is_enum)
        return pack_as_is;
    if (attribute->is_padded)
        return pack_padded;
    for (size_t i = 0; i < ARRAY_LEN(packers); i++)
        if (text_equal(packers[i].type, attribute->type))
            return packers[i].pack;
    return NULL;
}
