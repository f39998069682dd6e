#include "replay/target/expr/decimal.h"

#include <math.h>
#include <openssl/bn.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

enum { QUOTIENT_DIGITS = 16, QUOTIENT_SCALE_LIMIT = 1000, GROUP_DIGITS = 4 };

/* units / 10^scale */
typedef struct {
    BIGNUM *units;
    int scale;
} Decimal;

/* BIGNUM fails only for want of memory. */
static void need(bool ok)
{
    if (!ok)
        abort();
}

static bool is_special(const char *text)
{
    return text_equal(text, "NaN") || text_equal(text + (*text == '-'), "Infinity");
}

bool decimal_is_valid(const char *text)
{
    const char *at = text + (*text == '-');
    size_t whole = strspn(at, "0123456789");

    at += whole;
    if (*at == '.')
        at += 1 + strspn(at + 1, "0123456789");
    return (whole > 0 && !*at) || is_special(text);
}

static Decimal parse(const char *text)
{
    const char *point = strchr(text, '.');
    Decimal number = {.scale = point ? (int)strlen(point + 1) : 0};
    Buffer digits = {0};

    buffer_append(&digits, text, point ? (size_t)(point - text) : strlen(text));
    buffer_puts(&digits, point ? point + 1 : "");
    need(BN_dec2bn(&number.units, buffer_text(&digits)));
    buffer_free(&digits);
    return number;
}

static void shift(BIGNUM *units, int places)
{
    for (int i = 0; i < places; i++)
        need(BN_mul_word(units, 10));
}

static void extend(Decimal *number, int scale)
{
    if (scale <= number->scale)
        return;
    shift(number->units, scale - number->scale);
    number->scale = scale;
}

/* Frees it too. */
static void print(Decimal number, Buffer *out)
{
    extend(&number, 0);
    char *text = BN_bn2dec(number.units);
    need(text);
    const char *digits = text + (*text == '-');
    int count = (int)strlen(digits), whole = count > number.scale ? count - number.scale : 0;

    buffer_printf(out, "%s%s%.*s%s", *text == '-' ? "-" : "", whole ? "" : "0", whole, digits,
                  number.scale ? "." : "");
    for (int i = count; i < number.scale; i++)
        buffer_putc(out, '0');
    buffer_puts(out, digits + whole);
    OPENSSL_free(text);
    BN_free(number.units);
}

/* a becomes a / b at scale, rounded half away from zero. b is spoiled. */
static void divide(Decimal *a, Decimal *b, int scale, BN_CTX *context)
{
    int places = scale + b->scale - a->scale;
    int negative = BN_is_negative(a->units) != BN_is_negative(b->units);

    shift(places > 0 ? a->units : b->units, abs(places));
    BN_set_negative(a->units, 0);
    BN_set_negative(b->units, 0);
    need(BN_lshift1(a->units, a->units) && BN_add(a->units, a->units, b->units) &&
         BN_lshift1(b->units, b->units) && BN_div(a->units, NULL, a->units, b->units, context));
    BN_set_negative(a->units, negative);
    a->scale = scale;
}

/* PostgreSQL keeps digits in groups of four. Gives the first that is not 0, and its power. */
static int leading_group(const char *text, int *weight)
{
    const char *digits = text + (*text == '-');
    const char *first = digits + strspn(digits, "0.");
    const char *point = digits + strcspn(digits, ".");
    int power = (int)(point - first) - (first < point);
    int group = 0;

    *weight = 0;
    if (!*first)
        return 0;
    *weight = power >= 0 ? power / GROUP_DIGITS : -((GROUP_DIGITS - 1 - power) / GROUP_DIGITS);
    for (; power >= *weight * GROUP_DIGITS; power--) {
        first += *first == '.';
        group = group * 10 + (*first ? *first++ - '0' : 0);
    }
    return group;
}

static int quotient_scale(const char *a, const char *b, int least)
{
    int weight_a, weight_b;
    bool smaller = leading_group(a, &weight_a) <= leading_group(b, &weight_b);
    int scale = QUOTIENT_DIGITS - (weight_a - weight_b - smaller) * GROUP_DIGITS;

    return MIN(MAX(scale, least), QUOTIENT_SCALE_LIMIT);
}

/* Beside a special value, only the sign of an ordinary one matters. */
static double sign_or_special(const char *text)
{
    if (is_special(text))
        return strtod(text, NULL);
    if (!strpbrk(text, "123456789"))
        return 0;
    return *text == '-' ? -1 : 1;
}

double decimal_real_arithmetic(char op, double a, double b)
{
    switch (op) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        return a / b;
    }
}

const char *decimal_special_name(double value)
{
    if (isinf(value))
        return value < 0 ? "-Infinity" : "Infinity";
    return isnan(value) ? "NaN" : NULL;
}

bool decimal_arithmetic(char op, const char *a, const char *b, int scale, Buffer *out)
{
    if ((op == '/' || op == '%') && sign_or_special(b) == 0 && !text_equal(a, "NaN"))
        return false;
    if (is_special(a) || is_special(b)) {
        const char *special = decimal_special_name(
            decimal_real_arithmetic(op, sign_or_special(a), sign_or_special(b)));

        buffer_puts(out, special ? special : "0");
        return true;
    }

    BN_CTX *context = BN_CTX_new();
    Decimal x = parse(a), y = parse(b);
    int wider = MAX(x.scale, y.scale);
    need(context);
    if (op == '/') {
        divide(&x, &y, scale >= 0 ? scale : quotient_scale(a, b, wider), context);
    } else if (op == '*') {
        need(BN_mul(x.units, x.units, y.units, context));
        x.scale += y.scale;
    } else {
        extend(&x, wider);
        extend(&y, wider);
        if (op == '%')
            need(BN_mod(x.units, x.units, y.units, context));
        else
            need((op == '+' ? BN_add : BN_sub)(x.units, x.units, y.units));
    }
    print(x, out);
    BN_free(y.units);
    BN_CTX_free(context);
    return true;
}

void decimal_round(const char *a, int scale, Buffer *out)
{
    if (is_special(a)) {
        buffer_puts(out, a);
        return;
    }

    BN_CTX *context = BN_CTX_new();
    Decimal x = parse(a), one = parse("1");
    need(context);
    divide(&x, &one, scale, context);
    print(x, out);
    BN_free(one.units);
    BN_CTX_free(context);
}

int decimal_compare(const char *a, const char *b)
{
    Buffer difference = {0};

    if (text_equal(a, b))
        return 0;
    if (text_equal(a, "NaN") || text_equal(b, "NaN"))
        return text_equal(a, "NaN") ? 1 : -1;
    decimal_arithmetic('-', a, b, -1, &difference);
    double sign = sign_or_special(buffer_text(&difference));
    buffer_free(&difference);
    return (sign > 0) - (sign < 0);
}
