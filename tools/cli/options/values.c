#include "tools/cli/options/values.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/timefmt.h"
#include "replay/names.h"

#define LEAST_MEMORY_MIB 8
#define MOST_BYTES 0x1p50

/* choices are separated by '|'. Case does not matter. */
static bool find_choice(const char *choices, const char *text, Slice *out)
{
    for (Slice rest = slice_of(choices); rest.size;) {
        *out = scan_until(&rest, '|');
        if (slice_is_caseless(*out, text))
            return true;
    }
    return false;
}

static bool read_switch(const char *text, bool *out, Error *err)
{
    Slice word;

    *out = !text || find_choice("1|true|yes|on", text, &word);
    if (!*out && !find_choice("0|false|no|off", text, &word))
        return FAIL(err, ERROR_USAGE, "true or false", "\"%s\" is neither true nor false", text);
    return true;
}

static bool read_choice(const char *choices, const char *text, Arena *arena, const char **out,
                        Error *err)
{
    Slice choice;

    if (!find_choice(choices, text, &choice))
        return FAIL(err, ERROR_USAGE, choices, "\"%s\" is not one of its choices", text);
    *out = arena_strndup(arena, choice.data, choice.size);
    return true;
}

static bool read_duration(const char *text, FlagKind kind, int64_t *out, Error *err)
{
    const char *hint = "a duration such as 500ms, 90s or 1h30m";

    if (duration_parse(text, out))
        return *out > 0 || kind == FLAG_DURATION ||
               FAIL(err, ERROR_USAGE, hint, "it must be more than 0");
    if (text[strspn(text, "0123456789.")])
        return FAIL(err, ERROR_USAGE, hint, "\"%s\" is not a duration", text);
    error_set(err, ERROR_USAGE, NULL, "\"%s\" has no unit, so it may be seconds or minutes", text);
    error_hint(err, "%ss or %sm", text, text);
    return false;
}

static bool read_size(const char *text, int64_t *out, Error *err)
{
    static const char *const units[] = {"b", "k|kb|ki|kib", "m|mb|mi|mib", "g|gb|gi|gib"};
    const char *hint = "a size such as 64MiB or 1G";
    const char *unit = text + strspn(text, "0123456789.");
    char *end;
    double bytes = strtod(text, &end);
    size_t power = 0;
    Slice word;

    bool is_number = unit != text && end == unit;
    unit += strspn(unit, " ");
    for (; *unit && power < ARRAY_LEN(units) && !find_choice(units[power], unit, &word); power++)
        bytes *= 1024;
    if (!is_number || power == ARRAY_LEN(units) || bytes > MOST_BYTES)
        return FAIL(err, ERROR_USAGE, hint, "\"%s\" is not a size", text);
    if (bytes < LEAST_MEMORY_MIB * (double)MIB)
        return FAIL(err, ERROR_USAGE, hint, "%s%s is less than the %d MiB that work needs", text,
                    *unit ? "" : " bytes", LEAST_MEMORY_MIB);
    *out = (int64_t)bytes;
    return true;
}

static bool read_number(const char *text, int64_t *out, Error *err)
{
    return (scan_integer(slice_of(text), out) && *out >= 0) ||
           FAIL(err, ERROR_USAGE, "digits alone, such as 1000",
                "\"%s\" is not a whole number, 0 or more", text);
}

/* A comma after a backslash separates nothing, and a glob reads the pair as a comma. */
static bool read_list(const char *text, Arena *arena, Names *out, Error *err)
{
    bool named = false;

    for (const char *item = text + strspn(text, ", "); *item; item += strspn(item, ", ")) {
        size_t size = 0;

        while (item[size] && item[size] != ',')
            size += item[size] == '\\' && item[size + 1] ? 2 : 1;
        while (size > 1 && item[size - 1] == ' ' && item[size - 2] != '\\')
            size--;
        *out = names_with(*out, arena_strndup(arena, item, size), arena);
        named = true;
        item += size;
    }
    return named || FAIL(err, ERROR_USAGE, NULL, "\"%s\" names nothing", text);
}

bool value_store(const Flag *flag, const char *text, Options *options, Error *err)
{
    void *member = (char *)options + flag->offset;

    if (flag->kind == FLAG_SWITCH)
        return read_switch(text, member, err);
    if (!text || !*text) {
        error_set(err, ERROR_USAGE, NULL, "it needs a value");
        error_hint(err, "--%s %s", flag->name, flag->value);
        return false;
    }
    switch (flag->kind) {
    case FLAG_CHOICE:
        return read_choice(flag->value, text, &options->arena, member, err);
    case FLAG_LIST:
        return read_list(text, &options->arena, member, err);
    case FLAG_REPEATED:
        *(Names *)member = names_with(*(Names *)member, text, &options->arena);
        return true;
    case FLAG_DURATION:
    case FLAG_PERIOD:
        return read_duration(text, flag->kind, member, err);
    case FLAG_SIZE:
        return read_size(text, member, err);
    case FLAG_NUMBER:
        return read_number(text, member, err);
    case FLAG_POINT:
        return point_parse(text, clock_system(), &options->arena, member, err);
    default:
        *(const char **)member = text;
        return true;
    }
}
