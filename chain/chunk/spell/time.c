/* Dates, times of day and timestamps. */
#include <stdlib.h>
#include <time.h>

#include "chain/chunk/spell/spell.h"

typedef struct {
    int year; /* 0 is 1 BC */
    int month, day, hour, minute, second, micros;
    bool too_fine; /* it has digits past the microseconds */
    bool has_zone;
    int zone_seconds; /* east of UTC */
} Moment;

static inline bool take_number(Slice *text, size_t least, size_t most, int *out)
{
    size_t count = 0;

    for (*out = 0; count < most && count < text->size && is_digit(text->data[count]); count++)
        *out = *out * 10 + (text->data[count] - '0');
    *text = slice_from(*text, count);
    return count >= least;
}

bool fraction_take(Slice *text, int *micros)
{
    *micros = 0;
    if (!scan_skip(text, "."))
        return true;
    Slice digits = scan_digits(text);
    for (size_t i = 0; i < 6; i++)
        *micros = *micros * 10 + (i < digits.size ? digits.data[i] - '0' : 0);
    for (size_t i = 6; i < digits.size; i++)
        if (digits.data[i] != '0')
            return false;
    return true;
}

static bool take_clock(Slice *text, Moment *m)
{
    if (!take_number(text, 1, 3, &m->hour) || !scan_skip(text, ":") ||
        !take_number(text, 2, 2, &m->minute))
        return false;
    if (scan_skip(text, ":")) {
        if (!take_number(text, 2, 2, &m->second))
            return false;
        m->too_fine = !fraction_take(text, &m->micros);
    }
    return m->minute < 60 && m->second < 60;
}

/* Z, +05, +05:30, +0530 or -00:25:21, if one comes next. */
static bool take_zone(Slice *text, Moment *m)
{
    int sign = sign_take(text);
    int hours, minutes = 0, seconds = 0;

    m->has_zone = sign != 0 || scan_skip(text, "Z");
    if (sign == 0)
        return true;
    if (!take_number(text, 2, 2, &hours))
        return false;
    if ((scan_skip(text, ":") || (text->size && is_digit(text->data[0]))) &&
        !take_number(text, 2, 2, &minutes))
        return false;
    if (scan_skip(text, ":") && !take_number(text, 2, 2, &seconds))
        return false;
    m->zone_seconds = sign * (hours * 3600 + minutes * 60 + seconds);
    return hours < 24 && minutes < 60 && seconds < 60;
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static bool parse_instant(Slice text, Moment *m)
{
    bool negative = scan_skip(&text, "-");
    bool bc = text.size > 3 && slice_is(slice_from(text, text.size - 3), " BC");

    text.size -= bc ? 3 : 0;
    if (!take_number(&text, 4, 7, &m->year) || !scan_skip(&text, "-") ||
        !take_number(&text, 2, 2, &m->month) || !scan_skip(&text, "-") ||
        !take_number(&text, 2, 2, &m->day))
        return false;
    if ((scan_skip(&text, "T") || scan_skip(&text, " ")) &&
        (!take_clock(&text, m) || !take_zone(&text, m)))
        return false;
    if (bc && (negative || m->year == 0))
        return false;
    if (bc)
        m->year = 1 - m->year;
    else if (negative)
        m->year = -m->year;
    return text.size == 0 && m->hour < 24 && m->month >= 1 && m->month <= 12 && m->day >= 1 &&
           m->day <= days_in_month(m->year, m->month);
}

static void move_to_utc(Moment *m)
{
    struct tm parts = {.tm_year = m->year - 1900,
                       .tm_mon = m->month - 1,
                       .tm_mday = m->day,
                       .tm_hour = m->hour,
                       .tm_min = m->minute,
                       .tm_sec = m->second - m->zone_seconds};

    timegm(&parts); /* for how it brings the parts back into range */
    m->year = parts.tm_year + 1900;
    m->month = parts.tm_mon + 1;
    m->day = parts.tm_mday;
    m->hour = parts.tm_hour;
    m->minute = parts.tm_min;
    m->second = parts.tm_sec;
    m->zone_seconds = 0;
}

static bool would_round(const Moment *m, const Type *type)
{
    static const int steps[] = {1000000, 100000, 10000, 1000, 100, 10};

    return m->too_fine ||
           (type->precision >= 0 && type->precision < 6 && m->micros % steps[type->precision] != 0);
}

/* Writes the separator, unless it is NUL, and then at least width digits. */
static inline char *put_number(char *at, char separator, int number, int width)
{
    unsigned rest = (unsigned)number, limit = 1;

    if (separator)
        *at++ = separator;
    for (int i = 0; i < width; i++)
        limit *= 10;
    for (; rest >= limit; limit *= 10)
        width++;
    for (int i = width - 1; i >= 0; i--, rest /= 10)
        at[i] = (char)('0' + rest % 10);
    return at + width;
}

char *fraction_put(char *at, int micros)
{
    if (micros == 0)
        return at;
    at = put_number(at, '.', micros, 6);
    for (; micros % 10 == 0; micros /= 10)
        at--;
    return at;
}

static char *put_clock(char *at, char separator, const Moment *m)
{
    at = put_number(at, separator, m->hour, 2);
    at = put_number(at, ':', m->minute, 2);
    return fraction_put(put_number(at, ':', m->second, 2), m->micros);
}

static char *put_zone(char *at, int zone_seconds)
{
    int size = abs(zone_seconds);

    at = put_number(at, zone_seconds < 0 ? '-' : '+', size / 3600, 2);
    if (size % 3600)
        at = put_number(at, ':', size / 60 % 60, 2);
    return size % 60 ? put_number(at, ':', size % 60, 2) : at;
}

bool spell_time(const Spelling *s, Slice text)
{
    Slice rest = text;
    bool negative = scan_skip(&rest, "-");
    char spelled[48];
    Moment m = {0};

    if (!take_clock(&rest, &m) || !take_zone(&rest, &m) || rest.size)
        return MISFIT(s, text, "it is not a time");
    if (m.has_zone != s->type->with_time_zone)
        return MISFIT(s, text, m.has_zone ? "it has a time zone" : "it has no time zone");
    if (would_round(&m, s->type))
        return MISFIT(s, text, "it would be rounded");
    bool on_the_hour = m.minute == 0 && m.second == 0 && m.micros == 0;
    /* MySQL's time is a duration. */
    if (s->source != DIALECT_MYSQL && (negative || m.hour > (on_the_hour ? 24 : 23)))
        return MISFIT(s, text, "it is out of range");

    char *end = put_clock(spelled, negative && (m.hour || !on_the_hour) ? '-' : '\0', &m);
    if (m.has_zone)
        end = put_zone(end, m.zone_seconds);
    return spell_as(s, (Slice){spelled, (size_t)(end - spelled)});
}

static bool put_instant(const Spelling *s, const Moment *m)
{
    /* MySQL and SQLite have a year 0000, and nothing before it. */
    bool bc = m->year < (s->source == DIALECT_POSTGRES ? 1 : 0);
    char spelled[64];
    char *end = put_number(spelled, '\0', bc ? 1 - m->year : m->year, 4);

    end = put_number(put_number(end, '-', m->month, 2), '-', m->day, 2);
    if (s->type->kind != TYPE_DATE)
        end = put_clock(end, ' ', m);
    if (s->type->kind == TYPE_TIMESTAMP)
        end = stpcpy(end, "+00");
    if (bc)
        end = stpcpy(end, " BC");
    return spell_as(s, (Slice){spelled, (size_t)(end - spelled)});
}

bool spell_instant(const Spelling *s, Slice text)
{
    TypeKind kind = s->type->kind;
    Moment m = {0};

    if (!parse_instant(text, &m)) {
        if (s->source == DIALECT_POSTGRES &&
            (slice_is(text, "infinity") || slice_is(text, "-infinity")))
            return spell_as(s, text);
        return MISFIT(s, text, "it is not a valid date");
    }
    if (m.zone_seconds && kind != TYPE_TIMESTAMP)
        return MISFIT(s, text, "it has a time zone");
    if (m.zone_seconds)
        move_to_utc(&m);
    if (kind != TYPE_DATE && would_round(&m, s->type))
        return MISFIT(s, text, "it would be rounded");
    /* sluice --zero-date=epoch writes this for a zero date, even in a date column. */
    bool is_stand_in = s->source == DIALECT_MYSQL && slice_is(text, "1970-01-01T00:00:01Z");
    if (kind == TYPE_DATE && !is_stand_in &&
        (m.hour || m.minute || m.second || m.micros || m.too_fine))
        return MISFIT(s, text, "its time of day would be cut");
    return put_instant(s, &m);
}
