/* Booleans, bits and exact numbers. */
#include <sys/param.h>

#include "base/mem.h"
#include "chain/chunk/spell/spell.h"

/* PostgreSQL's numeric, the widest of any source. */
enum { MOST_WHOLE_DIGITS = 131072, MOST_FRACTION_DIGITS = 16383 };

char decimal_digit(const Decimal *decimal, long place)
{
    size_t at = (size_t)place;

    if (place < 0 || at >= decimal->whole.size + decimal->fraction.size)
        return '0';
    if (at < decimal->whole.size)
        return decimal->whole.data[at];
    return decimal->fraction.data[at - decimal->whole.size];
}

bool decimal_parse(Slice text, Decimal *out)
{
    long exponent = 0;

    *out = (Decimal){.negative = sign_take(&text) < 0};
    out->whole = scan_digits(&text);
    if (scan_skip(&text, "."))
        out->fraction = scan_digits(&text);
    if (scan_skip(&text, "e") || scan_skip(&text, "E")) {
        long sign = sign_take(&text) < 0 ? -1 : 1;
        Slice digits = scan_digits(&text);
        if (digits.size == 0 || digits.size > 8)
            return false;
        for (size_t i = 0; i < digits.size; i++)
            exponent = exponent * 10 + sign * (digits.data[i] - '0');
    }
    out->point = (long)out->whole.size + exponent;
    out->last = (long)(out->whole.size + out->fraction.size);
    if (text.size || out->last == 0)
        return false;
    while (out->last > 0 && decimal_digit(out, out->last - 1) == '0')
        out->last--;
    while (out->first < out->last && decimal_digit(out, out->first) == '0')
        out->first++;
    return true;
}

const char *special_number(Slice text)
{
    if (slice_is_caseless(text, "nan"))
        return "NaN";
    bool negative = sign_take(&text) < 0;
    if (slice_is_caseless(text, "inf") || slice_is_caseless(text, "infinity"))
        return negative ? "-Infinity" : "Infinity";
    return NULL;
}

bool spell_boolean(const Spelling *s, Slice text)
{
    static const char *const words[][2] = {{"false", "true"}, {"f", "t"}, {"0", "1"}};

    /* MySQL prints a bit(1) as a byte. */
    if (text.size == 1 && (unsigned char)text.data[0] <= 1)
        return spell_as(s, slice_of(text.data[0] ? "t" : "f"));
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        if (slice_is_caseless(text, words[i][0]))
            return spell_as(s, slice_of("f"));
        if (slice_is_caseless(text, words[i][1]))
            return spell_as(s, slice_of("t"));
    }
    return MISFIT(s, text, "it is neither true nor false");
}

/* Whether text is already spelled right, and has too few digits to be out of range. */
static inline bool is_small_integer(Slice text, const Type *type)
{
    /* A bit is worth a little over 0.3 decimal digits. */
    size_t safe_digits = (size_t)(type->width ? type->width - 1 : 63) * 3 / 10;
    bool negative = !type->is_unsigned && scan_skip(&text, "-");

    if (text.size == 0 || text.size > safe_digits)
        return false;
    if (text.data[0] == '0')
        return text.size == 1 && !negative;
    scan_digits(&text);
    return text.size == 0;
}

static bool respell_integer(const Spelling *s, Slice text, Negatives negatives)
{
    int width = s->type->width > 0 && s->type->width < 64 ? s->type->width : 64;
    uint64_t most = UINT64_MAX >> (64 - width), half = most / 2 + 1, size = 0;
    char digits[24];
    Decimal number;

    if (!decimal_parse(text, &number))
        return MISFIT(s, text, "it is not a number");
    if (number.last > 0 && number.last > number.point)
        return MISFIT(s, text, "it would be rounded");
    for (long i = number.first; number.last > 0 && i < number.point; i++)
        if (__builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, decimal_digit(&number, i) - '0', &size))
            return MISFIT(s, text, "it is out of range");

    bool negative = number.negative && size > 0;
    bool wraps = negative && s->type->is_unsigned;
    uint64_t highest = s->type->is_unsigned ? most : half - 1;
    if (size > (negative ? half : highest) || (wraps && negatives != NEGATIVE_MAY_WRAP))
        return MISFIT(s, text, "it is out of range");
    if (wraps) {
        size = most - size + 1;
        negative = false;
    }
    char *end = digits + sizeof digits, *at = end;
    do
        *--at = (char)('0' + size % 10);
    while (size /= 10);
    if (negative)
        *--at = '-';
    return spell_as(s, (Slice){at, (size_t)(end - at)});
}

bool spell_integer(const Spelling *s, Slice text, Negatives negatives)
{
    return is_small_integer(text, s->type) ? spell_as(s, text)
                                           : respell_integer(s, text, negatives);
}

static void put_decimal(const Spelling *s, const Decimal *number, long whole, long scale)
{
    bool negative = number->negative && number->last > 0;
    char *at = spell_room(s, (size_t)(negative + whole + (scale > 0 ? scale + 1 : 0)));

    if (negative)
        *at++ = '-';
    for (long i = -whole; i < 0 || i < scale; i++) {
        if (i == 0)
            *at++ = '.';
        *at++ = decimal_digit(number, number->point + i);
    }
}

bool spell_decimal(const Spelling *s, Slice text)
{
    bool bounded = s->type->precision > 0;
    Decimal number;

    if (!decimal_parse(text, &number)) {
        const char *special = special_number(text);
        if (!special)
            return MISFIT(s, text, "it is not a number");
        if (bounded && special[0] != 'N')
            return MISFIT(s, text, "it is out of range");
        return spell_as(s, slice_of(special));
    }
    long written = (long)(number.whole.size + number.fraction.size) - number.point;
    long scale = bounded ? s->type->scale : MAX(written, 0);
    long whole = number.last > 0 ? number.point - number.first : 0;

    if (number.last > 0 && number.last - number.point > scale)
        return MISFIT(s, text, "it would be rounded");
    if (whole > MOST_WHOLE_DIGITS || scale > MOST_FRACTION_DIGITS ||
        (bounded && number.last > 0 && whole > s->type->precision - scale))
        return MISFIT(s, text, "it is out of range");
    put_decimal(s, &number, MAX(whole, 1), scale);
    return true;
}

bool spell_bits(const Spelling *s, Slice text)
{
    /* An unbounded varbit is recorded with length 1. */
    bool bounded = s->type->length > (s->type->varying ? 1 : 0);
    size_t length = bounded ? (size_t)s->type->length : text.size;

    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '0' && text.data[i] != '1')
            return MISFIT(s, text, "it is not a string of bits");
    if (text.size > length)
        return MISFIT(s, text, "it is too long");
    if (s->type->varying || text.size == length)
        return spell_as(s, text);
    /* MySQL's bits are a number, so zeros in front change nothing. */
    if (s->source != DIALECT_MYSQL || length > 64)
        return MISFIT(s, text, "it is too short");
    char *bits = memset(spell_room(s, length), '0', length);
    memcpy(bits + length - text.size, text.data, text.size);
    return true;
}
