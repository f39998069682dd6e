#include "tools/cli/options/point.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "base/timefmt.h"

#define DIGITS "0123456789"
#define TWO "[0-9][0-9]"
#define DATE TWO TWO "-" TWO "-" TWO

enum {
    SHORT_ID_SIZE = 8, /* as ids are printed */
    MOST_DAY_DIGITS = 3,
};

static bool fits(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, 0) == 0;
}

bool point_is_id(const char *text)
{
    size_t size = strspn(text, DIGITS "abcdefABCDEF");

    return size > 0 && size <= 16 && !text[size];
}

/* Brings "UTC", "+02" and "+0200" to RFC 3339's form. */
static void add_zone(const char *zone, Buffer *out)
{
    if (strcasecmp(zone, "UTC") == 0 || strcasecmp(zone, "GMT") == 0)
        buffer_putc(out, 'Z');
    else if (fits("[+-]" TWO, zone))
        buffer_printf(out, "%s:00", zone);
    else if (fits("[+-]" TWO TWO, zone))
        buffer_printf(out, "%.3s:%s", zone, zone + 3);
    else
        buffer_puts(out, zone);
}

static bool read_time(const char *text, int64_t *unix_ms, Error *err)
{
    const char *hint = "a time such as 2026-03-02T11:24:00Z or \"2026-03-02 12:24 +01:00\"";
    enum { DATE_SIZE = 10, MINUTE_SIZE = 5 };
    Buffer strict = {0};
    int64_t unix_ns = 0;

    if (!text[DATE_SIZE]) {
        error_set(err, ERROR_USAGE, NULL, "%s is a whole day, not a moment", text);
        error_hint(err, "%sT00:00:00Z for its start in UTC, or %sT23:59:59Z for its end", text,
                   text);
        return false;
    }
    const char *clock = text + DATE_SIZE + 1;
    size_t clock_size = strspn(clock, DIGITS ":.");
    const char *zone = clock + clock_size + strspn(clock + clock_size, " ");

    buffer_append(&strict, text, DATE_SIZE + 1 + clock_size);
    buffer_puts(&strict, clock_size == MINUTE_SIZE ? ":00" : "");
    add_zone(*zone ? zone : "Z", &strict);
    bool ok = time_parse(strict.data, &unix_ns) ||
              FAIL(err, ERROR_USAGE, hint, "\"%s\" is not a time", text);
    if (ok && !*zone) {
        ok = FAIL(err, ERROR_USAGE, NULL, "\"%s\" has no zone, so it may be local time or UTC",
                  text);
        error_hint(err, "%s for UTC, or end it with an offset such as +01:00",
                   time_format(unix_ns).text);
    }
    buffer_free(&strict);
    *unix_ms = unix_ns / NS_PER_MS;
    return ok;
}

static bool read_time_ago(const char *text, Clock *clock, int64_t *unix_ms)
{
    char duration[64];
    int64_t ago_ms;
    size_t size = strlen(text) - (fits("* [Aa][Gg][Oo]", text) ? strlen(" ago") : 0);

    snprintf(duration, sizeof duration, "%.*s", (int)size,
             strcasecmp(text, "now") == 0 ? "0" : text);
    if (!duration_parse(duration, &ago_ms))
        return false;
    *unix_ms = clock->unix_ms(clock) - ago_ms;
    return true;
}

bool point_read_id(const char *text, Arena *arena, const char **out, Error *err)
{
    char *id = arena_strdup(arena, text);

    for (char *c = id; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    *out = id;
    return point_is_id(id) || FAIL(err, ERROR_USAGE, "an id from tailrace inspect",
                                   "a link id is up to 16 hexadecimal digits");
}

static bool read_bare_id(const char *text, Arena *arena, Point *out, Error *err)
{
    size_t digits = strspn(text, DIGITS);

    if (digits > 0 && digits <= MOST_DAY_DIGITS && text_equal(text + digits, "d"))
        log_warn("%s is read as the start of a link id; for days, write \"%s ago\"", text, text);
    out->until.kind = UNTIL_LINK;
    out->may_be_position = !text[digits];
    return point_read_id(text, arena, &out->until.text, err);
}

bool point_parse(const char *text, Clock *clock, Arena *arena, Point *out, Error *err)
{
    Until *until = &out->until;

    *out = (Point){.until = {.kind = UNTIL_TIME, .text = text}};
    if (text_starts_with(text, "id:")) {
        until->kind = UNTIL_LINK;
        return point_read_id(text + strlen("id:"), arena, &until->text, err);
    }
    if (text_starts_with(text, "rows:")) {
        *until = (Until){.kind = UNTIL_LINK, .before_ddl = true};
        return point_read_id(text + strlen("rows:"), arena, &until->text, err);
    }
    if (text_starts_with(text, "position:")) {
        *until = (Until){.kind = UNTIL_POSITION, .text = text + strlen("position:")};
        return true;
    }
    if (point_is_id(text))
        return read_bare_id(text, arena, out, err);
    if (fits(DATE, text) || fits(DATE "[Tt ]*", text))
        return read_time(text, &until->unix_ms, err);
    if (fits(TWO ":" TWO, text) || fits(TWO ":" TWO "[:Z +]*", text))
        return FAIL(err, ERROR_USAGE, "a date and a zone too, such as 2026-03-02T11:24:00Z",
                    "\"%s\" has no date, so it may be on any day", text);
    if (read_time_ago(text, clock, &until->unix_ms))
        return true;
    if (fits("* [Aa][Gg][Oo]", text))
        return FAIL(err, ERROR_USAGE,
                    "weeks, days, hours, minutes or seconds, as in \"60 days ago\"",
                    "\"%s\" is not an exact time ago", text);
    if (fits("[0-9]*/[0-9]*/[0-9]*", text) ||
        (fits("[0-9]*.[0-9]*." TWO TWO "*", text) && strspn(text, DIGITS) <= 2))
        return FAIL(err, ERROR_USAGE, "the year first, and a time: 2026-03-02T11:24:00Z",
                    "\"%s\" is a date that may be read in two ways", text);
    until->kind = UNTIL_POSITION;
    return strpbrk(text, DIGITS) ||
           FAIL(err, ERROR_USAGE, "3d6beb64, 0/1E24158, 2026-03-02T11:24:00Z or \"1 day ago\"",
                "\"%s\" is not a link id, a position or a time", text);
}

/* The whole chain of a trigger source; only its last link, of any other. */
static const Chain *load_to_resolve(ChainCache *cache, bool *has_triggers, Error *err)
{
    TokenNews news;

    if (!chain_cache_poll(cache, &news, err))
        return NULL;
    const Chain *chain =
        chain_cache_load(cache, &(Anchor){.kind = FROM_INDEX, .index = SIZE_MAX}, err);
    *has_triggers = chain && text_ends_with(chain->source_engine, "-trigger");
    return *has_triggers ? chain_cache_load(cache, &(Anchor){.kind = FROM_START}, err) : chain;
}

bool point_resolve(const Point *point, ChainCache *cache, Until *out, Error *err)
{
    bool has_triggers = false;
    Error no_link;
    size_t index;

    *out = point->until;
    if (!point->may_be_position)
        return true;

    /* A position this long opens a link's id only by a rare chance. So if the chain cannot be read
     * it stays an id, and the command meets the fault itself: it may retry, or get round it. */
    bool is_long = strlen(out->text) >= SHORT_ID_SIZE;
    const Chain *chain = load_to_resolve(cache, &has_triggers, err);
    if (!chain)
        return is_long;
    if (!has_triggers)
        return true;
    if (!chain_find(chain, out->text, &index, &no_link)) {
        out->kind = UNTIL_POSITION;
        return true;
    }
    if (is_long)
        return true;
    error_set(err, ERROR_USAGE, NULL, "%s is both a position and the start of link %s", out->text,
              chain->links[index]->id);
    error_hint(err, "position:%s or id:%s", out->text, out->text);
    return false;
}
