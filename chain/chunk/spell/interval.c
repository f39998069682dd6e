/* Reads an interval as any of PostgreSQL's four IntervalStyles
 * prints it, and writes it in the default one. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "chain/chunk/spell/spell.h"

#define SECOND INT64_C(1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

/* The parts never carry into each other. */
typedef enum { MONTHS, DAYS, MICROS, PART_COUNT } Part;

typedef struct {
    Slice rest;
    int64_t parts[PART_COUNT];
} Reading;

typedef struct {
    const char *name;
    Part part;
    int64_t size;
} Unit;

typedef struct {
    int sign; /* 0 if none is written */
    int64_t whole;
    int micros;
} Amount;

static const Unit word_units[] = {
    {" year", MONTHS, 12},   {" mon", MONTHS, 1},      {" day", DAYS, 1},
    {" hour", MICROS, HOUR}, {" min", MICROS, MINUTE}, {" sec", MICROS, SECOND},
};
static const Unit iso_date_units[] = {{"Y", MONTHS, 12}, {"M", MONTHS, 1}, {"D", DAYS, 1}};
static const Unit iso_time_units[] = {
    {"H", MICROS, HOUR}, {"M", MICROS, MINUTE}, {"S", MICROS, SECOND}};

static bool take_amount(Slice *text, Amount *out)
{
    *out = (Amount){.sign = sign_take(text)};
    Slice digits = scan_digits(text);

    if (digits.size == 0 || digits.size > 18)
        return false;
    for (size_t i = 0; i < digits.size; i++)
        out->whole = out->whole * 10 + (digits.data[i] - '0');
    return fraction_take(text, &out->micros);
}

static bool add(Reading *r, Amount amount, Part part, int64_t size)
{
    int64_t sign = amount.sign < 0 ? -1 : 1, *total = &r->parts[part], product;

    return (amount.micros == 0 || size == SECOND) &&
           !__builtin_mul_overflow(sign * amount.whole, size, &product) &&
           !__builtin_add_overflow(*total, product, total) &&
           !__builtin_add_overflow(*total, sign * amount.micros, total);
}

static const Unit *take_unit(Slice *text, const Unit *units, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (scan_skip(text, units[i].name))
            return &units[i];
    return NULL;
}

/* A later number of "1-2" or "4:05:06", which shares the first one's sign. */
static bool add_next(Reading *r, int sign, Part part, int64_t size)
{
    Amount amount;

    if (!take_amount(&r->rest, &amount) || amount.sign != 0)
        return false;
    amount.sign = sign;
    return add(r, amount, part, size);
}

/* "3 days", "1-2", "4:05:06", or a bare number, which is days before a time and else seconds. */
static bool read_term(Reading *r, Amount amount)
{
    const Unit *unit = take_unit(&r->rest, word_units, ARRAY_LEN(word_units));

    if (unit) {
        scan_skip(&r->rest, "s");
        return add(r, amount, unit->part, unit->size);
    }
    if (scan_skip(&r->rest, "-"))
        return add(r, amount, MONTHS, 12) && add_next(r, amount.sign, MONTHS, 1);
    if (scan_skip(&r->rest, ":"))
        return add(r, amount, MICROS, HOUR) && add_next(r, amount.sign, MICROS, MINUTE) &&
               (!scan_skip(&r->rest, ":") || add_next(r, amount.sign, MICROS, SECOND));
    return r->rest.size ? add(r, amount, DAYS, 1) : add(r, amount, MICROS, SECOND);
}

static bool read_terms(Reading *r)
{
    bool ago = r->rest.size > 4 && slice_is(slice_from(r->rest, r->rest.size - 4), " ago");
    /* In sql_standard, which has no words, a leading minus covers the terms that have no sign. */
    bool all_negative = r->rest.size && r->rest.data[0] == '-';
    Amount amount;

    for (size_t i = 0; i < r->rest.size; i++)
        all_negative &= r->rest.data[i] < 'a';
    r->rest.size -= ago ? 4 : 0;
    scan_skip(&r->rest, "@ ");
    do {
        if (!take_amount(&r->rest, &amount))
            return false;
        if (amount.sign == 0 && all_negative)
            amount.sign = -1;
        if (ago)
            amount.sign = amount.sign < 0 ? 1 : -1;
        if (!read_term(r, amount))
            return false;
    } while (scan_skip(&r->rest, " "));
    return r->rest.size == 0;
}

static bool read_iso(Reading *r)
{
    const Unit *units = iso_date_units;
    Amount amount;

    do {
        if (scan_skip(&r->rest, "T"))
            units = iso_time_units;
        if (!take_amount(&r->rest, &amount))
            return false;
        const Unit *unit = take_unit(&r->rest, units, ARRAY_LEN(iso_date_units));
        if (!unit || !add(r, amount, unit->part, unit->size))
            return false;
    } while (r->rest.size);
    return true;
}

static bool put_interval(const Spelling *s, const int64_t *parts)
{
    const int64_t counts[] = {parts[MONTHS] / 12, parts[MONTHS] % 12, parts[DAYS]};
    int64_t micros = parts[MICROS];
    char text[160], *at = text;
    bool after_negative = false;

    for (size_t i = 0; i < ARRAY_LEN(counts); i++) {
        if (counts[i] == 0)
            continue;
        at += snprintf(at, 32, " %s%" PRId64 "%s%s", after_negative && counts[i] > 0 ? "+" : "",
                       counts[i], word_units[i].name, counts[i] == 1 ? "" : "s");
        after_negative = counts[i] < 0;
    }
    if (micros != 0 || at == text) {
        const char *plus = after_negative ? "+" : "";
        at += snprintf(at, 32, " %s%02lld:%02lld:%02lld", micros < 0 ? "-" : plus,
                       llabs(micros / HOUR), llabs(micros / MINUTE % 60),
                       llabs(micros / SECOND % 60));
        at = fraction_put(at, (int)llabs(micros % SECOND));
    }
    return spell_as(s, (Slice){text + 1, (size_t)(at - text - 1)});
}

bool spell_interval(const Spelling *s, Slice text)
{
    Reading r = {.rest = text};

    if (slice_is(text, "infinity") || slice_is(text, "-infinity"))
        return spell_as(s, text);
    if (!(scan_skip(&r.rest, "P") ? read_iso(&r) : read_terms(&r)))
        return MISFIT(s, text, "it is not an interval");
    for (Part part = MONTHS; part < MICROS; part++)
        if (r.parts[part] < INT32_MIN || r.parts[part] > INT32_MAX)
            return MISFIT(s, text, "it is out of range");
    return put_interval(s, r.parts);
}
