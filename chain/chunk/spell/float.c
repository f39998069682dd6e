/* Floats, digit for digit as PostgreSQL prints them. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "chain/chunk/spell/spell.h"

/* The value digits times ten to the power of exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} Scaled;

typedef struct {
    int safe_digits; /* any decimal this short comes back from the type unchanged */
    int most_digits;
    int bits;
    double least_normal;
} Width;

static const Width single_width = {.safe_digits = FLT_DIG,
                                   .most_digits = FLT_DECIMAL_DIG,
                                   .bits = FLT_MANT_DIG,
                                   .least_normal = FLT_MIN};
static const Width double_width = {.safe_digits = DBL_DIG,
                                   .most_digits = DBL_DECIMAL_DIG,
                                   .bits = DBL_MANT_DIG,
                                   .least_normal = DBL_MIN};

static double read_float(const char *text, const Width *width)
{
    return width == &single_width ? strtof(text, NULL) : strtod(text, NULL);
}

static Scaled trimmed(Scaled number)
{
    for (; number.digits && number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

/* PostgreSQL never prints a decimal that lies exactly between two floats, as 1e23 does. Such a
 * number has one bit more than the type. Only whole numbers can be both that and shortest. */
static bool is_tie(Scaled number, const Width *width)
{
    number = trimmed(number);
    if (number.exponent < 0 || number.digits == 0)
        return false;
    uint64_t odd = number.digits >> __builtin_ctzll(number.digits);
    for (int i = 0; i < number.exponent; i++)
        if (__builtin_mul_overflow(odd, 5, &odd))
            return false;
    return odd >> width->bits == 1;
}

static bool stands_for(Scaled number, double value, const Width *width)
{
    char text[40];

    snprintf(text, sizeof text, "%" PRIu64 "e%d", number.digits, number.exponent);
    return read_float(text, width) == value && !is_tie(number, width);
}

static Scaled rounded(double value, int count)
{
    char text[40];
    Scaled number = {0};
    const char *at = text;

    snprintf(text, sizeof text, "%.*e", count - 1, value);
    for (; *at != 'e'; at++)
        if (is_digit(*at))
            number.digits = number.digits * 10 + (uint64_t)(*at - '0');
    number.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return number;
}

static Scaled shortest(double value, const Width *width)
{
    int unused;
    /* Above a power of two the floats lie twice as far apart as below it. */
    bool lopsided = frexp(value, &unused) == 0.5;

    for (int count = value < width->least_normal ? 1 : width->safe_digits;
         count < width->most_digits; count++) {
        Scaled number = rounded(value, count);
        if (stands_for(number, value, width))
            return number;
        number.digits++;
        if (lopsided && stands_for(number, value, width))
            return number;
    }
    return rounded(value, width->most_digits);
}

static bool put_float(const Spelling *s, bool negative, Scaled number, const Width *width)
{
    char digits[24], text[48], *end = digits + sizeof digits, *first = end, *at = text;

    number = trimmed(number);
    do
        *--first = (char)('0' + number.digits % 10);
    while (number.digits /= 10);
    int count = (int)(end - first), power = number.exponent + count - 1;
    bool scientific = power < -4 || power >= width->safe_digits;
    int point = scientific ? 1 : power + 1;

    if (negative)
        *at++ = '-';
    for (int i = point > 0 ? 0 : point - 1; i < count || i < point; i++) {
        if (i == point)
            *at++ = '.';
        *at++ = (char)(i >= 0 && i < count ? first[i] : '0');
    }
    if (scientific)
        at += snprintf(at, 8, "e%+03d", power);
    return spell_as(s, (Slice){text, (size_t)(at - text)});
}

bool spell_float(const Spelling *s, Slice text)
{
    const Width *width = s->type->width == 32 ? &single_width : &double_width;
    Decimal number;

    if (!decimal_parse(text, &number)) {
        const char *special = special_number(text);
        return special ? spell_as(s, slice_of(special)) : MISFIT(s, text, "it is not a number");
    }
    if (number.last == 0)
        return spell_as(s, slice_of(number.negative ? "-0" : "0"));

    /* Few digits, well inside the normal range of either width, are already the shortest. */
    long power = number.point - number.first;
    if (number.last - number.first <= width->safe_digits && power > -30 &&
        power <= width->safe_digits) {
        Scaled exact = {.exponent = (int)(number.point - number.last)};
        for (long i = number.first; i < number.last; i++)
            exact.digits = exact.digits * 10 + (uint64_t)(decimal_digit(&number, i) - '0');
        return put_float(s, number.negative, exact, width);
    }

    Buffer terminated = {0};
    buffer_append(&terminated, text.data, text.size);
    double value = fabs(read_float(buffer_text(&terminated), width));
    buffer_free(&terminated);
    if (value == 0 || isinf(value))
        return MISFIT(s, text, "it is out of range");
    return put_float(s, number.negative, shortest(value, width), width);
}
