#include "base/timefmt.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/buffer.h"
#include "base/mem.h"

/* Reads exactly count digits, then one of the characters in followers unless that is NULL. */
static bool read_digits(const char **text, int count, const char *followers, int *out)
{
    for (*out = 0; count > 0; count--, ++*text) {
        if (!isdigit((unsigned char)**text))
            return false;
        *out = *out * 10 + (**text - '0');
    }
    return !followers || (**text && strchr(followers, *(*text)++));
}

static bool read_offset(const char *text, int64_t *seconds)
{
    int hours, minutes;
    char sign = *text++;

    *seconds = 0;
    if (sign == 'Z' || sign == 'z')
        return !*text;
    if ((sign != '+' && sign != '-') || !read_digits(&text, 2, ":", &hours) ||
        !read_digits(&text, 2, NULL, &minutes))
        return false;
    *seconds = (int64_t)(sign == '-' ? -60 : 60) * (hours * 60 + minutes);
    return !*text && hours < 24 && minutes < 60;
}

bool time_parse(const char *text, int64_t *unix_ns)
{
    int year, month, day, hour, minute, second;
    int64_t fraction_ns = 0, offset;

    if (!read_digits(&text, 4, "-", &year) || !read_digits(&text, 2, "-", &month) ||
        !read_digits(&text, 2, "Tt ", &day) || !read_digits(&text, 2, ":", &hour) ||
        !read_digits(&text, 2, ":", &minute) || !read_digits(&text, 2, NULL, &second))
        return false;
    if (*text == '.' && isdigit((unsigned char)text[1]))
        for (int64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++text); unit /= 10)
            fraction_ns += unit * (*text - '0');
    if (!read_offset(text, &offset) || year < 1678 || year > 2261)
        return false;

    struct tm parts = {.tm_year = year - 1900,
                       .tm_mon = month - 1,
                       .tm_mday = day,
                       .tm_hour = hour,
                       .tm_min = minute,
                       .tm_sec = second};
    *unix_ns = (timegm(&parts) - offset) * NS_PER_SECOND + fraction_ns;
    /* timegm carries a field that is out of range into the next. */
    return parts.tm_mon == month - 1 && parts.tm_mday == day && parts.tm_hour == hour &&
           parts.tm_min == minute;
}

TimeText time_format(int64_t unix_ns)
{
    int64_t fraction_ns = unix_ns % NS_PER_SECOND;
    time_t seconds = unix_ns / NS_PER_SECOND - (fraction_ns < 0);
    struct tm parts;
    TimeText out;

    gmtime_r(&seconds, &parts);
    size_t size = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (fraction_ns) {
        size += (size_t)snprintf(out.text + size, sizeof out.text - size, ".%09" PRId64,
                                 (fraction_ns + NS_PER_SECOND) % NS_PER_SECOND);
        while (out.text[size - 1] == '0')
            size--;
    }
    memcpy(out.text + size, "Z", 2);
    return out;
}

static const struct {
    const char *name;
    int64_t ms;
    const char *words[2]; /* each may end in an s */
} units[] = {{"d", 86400000, {"day", "day"}},
             {"h", 3600000, {"hour", "hr"}},
             {"m", 60000, {"minute", "min"}},
             {"s", 1000, {"second", "sec"}},
             {"ms", 1, {"millisecond", "msec"}}};

/* 0 if it is no unit. A capital M is a month as often as a minute. */
static int64_t unit_ms(Slice name)
{
    Slice singular = {
        name.data,
        name.size - (name.size > 2 && tolower((unsigned char)name.data[name.size - 1]) == 's')};

    if (slice_is(name, "M"))
        return 0;
    if (slice_is_caseless(name, "w") || slice_is_caseless(singular, "week"))
        return 7 * units[0].ms;
    for (size_t i = 0; i < ARRAY_LEN(units); i++)
        if (slice_is_caseless(name, units[i].name) ||
            slice_is_caseless(singular, units[i].words[0]) ||
            slice_is_caseless(singular, units[i].words[1]))
            return units[i].ms;
    return 0;
}

bool duration_parse(const char *text, int64_t *ms)
{
    const double century_ms = 100 * 365.25 * 86400000;
    double total = 0;

    *ms = 0;
    if (strcmp(text, "0") == 0)
        return true;
    do {
        size_t digits = strspn(text, "0123456789.");
        char *end;
        double number = strtod(text, &end);

        if (strncasecmp(text, "a ", 2) == 0 || strncasecmp(text, "an ", 3) == 0) {
            number = 1;
            digits = strcspn(text, " ");
        } else if (digits == 0 || end != text + digits) {
            return false;
        }
        text += digits + strspn(text + digits, " ");
        Slice unit = {text, strcspn(text, "0123456789., ")};
        if (!unit_ms(unit))
            return false;
        total += number * (double)unit_ms(unit);
        text += unit.size + strspn(text + unit.size, ", ");
        text += strncmp(text, "and ", 4) == 0 && text[4] ? 4 : 0;
    } while (*text);
    if (total > century_ms)
        return false;
    *ms = (int64_t)(total + 0.5);
    return true;
}

TimeText duration_format(int64_t ms)
{
    TimeText out;
    size_t i = 0;

    if (ms <= 0)
        return (TimeText){"0s"};
    if (ms < 1000) {
        snprintf(out.text, sizeof out.text, "%" PRId64 "ms", ms);
        return out;
    }
    if (ms < 10000) {
        snprintf(out.text, sizeof out.text, "%.2gs", (double)ms / 1000);
        return out;
    }
    while (ms < units[i].ms)
        i++;
    int size =
        snprintf(out.text, sizeof out.text, "%" PRId64 "%s", ms / units[i].ms, units[i].name);
    int64_t rest = ms % units[i].ms / units[i + 1].ms;
    if (rest && units[i + 1].ms >= 1000)
        snprintf(out.text + size, sizeof out.text - (size_t)size, "%" PRId64 "%s", rest,
                 units[i + 1].name);
    return out;
}
