/* chain/chunk/spell_number.c: booleans, bits and exact numbers. */
#include <strings.h>

#include "base/mem.h"
#include "chain/chunk/spell.h"

/* PostgreSQL's numeric, the widest of any source. */
enum { MOST_WHOLE_DIGITS = 131072, MOST_FRACTION_DIGITS = 16383 };

static bool is_word(Slice text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static bool take_sign(Slice *text)
{
    return !scan_skip(text, "+") && scan_skip(text, "-");
}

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

    *out = (Decimal){.negative = take_sign(&text)};
    out->whole = scan_digits(&text);
    if (scan_skip(&text, "."))
        out->fraction = scan_digits(&text);
    if (scan_skip(&text, "e") || scan_skip(&text, "E")) {
        long sign = take_sign(&text) ? -1 : 1;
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
    if (is_word(text, "nan"))
        return "NaN";
    bool negative = take_sign(&text);
    if (is_word(text, "inf") || is_word(text, "infinity"))
        return negative ? "-Infinity" : "Infinity";
    return NULL;
}

bool spell_boolean(const Spelling *s, Slice text)
{
    /* The last of each is MySQL's bit(1), as it prints it. */
    static const Slice words[2][4] = {{{"false", 5}, {"f", 1}, {"0", 1}, {"\0", 1}},
                                      {{"true", 4}, {"t", 1}, {"1", 1}, {"\1", 1}}};

    for (size_t i = 0; i < ARRAY_LEN(words[0]); i++)
        for (int value = 0; value < 2; value++)
            if (text.size == words[value][i].size &&
                strncasecmp(text.data, words[value][i].data, text.size) == 0)
                return spell_as(s, (Slice){value ? "t" : "f", 1});
    return MISFIT(s, text, "it is neither true nor false");
}

/* Whether text is already spelled right, and has too few digits to be out of range. */
static inline bool is_small_integer(Slice text, const Type *type)
{
    size_t safe_digits = (size_t)(type->width ? type->width - 1 : 63) * 3 / 10;
    bool negative = !type->is_unsigned && scan_skip(&text, "-");

    if (text.size == 0 || text.size > safe_digits)
        return false;
    if (text.data[0] == '0')
        return text.size == 1 && !negative;
    scan_digits(&text);
    return text.size == 0;
}

static bool respell_integer(const Spelling *s, Slice text, bool may_wrap)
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
    if (negative ? size > half || (s->type->is_unsigned && !may_wrap)
                 : size > (s->type->is_unsigned ? most : half - 1))
        return MISFIT(s, text, "it is out of range");
    if (negative && s->type->is_unsigned) {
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

bool spell_integer(const Spelling *s, Slice text, bool may_wrap)
{
    return is_small_integer(text, s->type) ? spell_as(s, text) : respell_integer(s, text, may_wrap);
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
    long scale = bounded ? s->type->scale : written > 0 ? written : 0;
    long whole = number.last > 0 ? number.point - number.first : 0;

    if (number.last > 0 && number.last - number.point > scale)
        return MISFIT(s, text, "it would be rounded");
    if (whole > MOST_WHOLE_DIGITS || scale > MOST_FRACTION_DIGITS ||
        (bounded && number.last > 0 && whole > s->type->precision - scale))
        return MISFIT(s, text, "it is out of range");
    put_decimal(s, &number, whole > 0 ? whole : 1, scale);
    return true;
}

bool spell_bits(const Spelling *s, Slice text)
{
    /* An unbounded varbit is recorded with length 1. */
    size_t length = s->type->length > (int)s->type->varying ? (size_t)s->type->length : text.size;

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
