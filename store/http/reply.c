#include "store/http/reply.h"

#include <ctype.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include <curl/curl.h>

#include "base/mem.h"
#include "base/text.h"

enum {
    /* A second for the resolution of dates, and one for a file that is renamed after its write. */
    SETTLED_MS = 2000,
    DATE_TRUST_MS = 5 * 60 * 1000,
};

#define FIELD(name, member)                                               \
    {                                                                     \
        name, offsetof(HttpReply, member), sizeof((HttpReply *)0)->member \
    }

static const struct {
    const char *name;
    size_t offset;
    size_t size;
} fields[] = {
    FIELD("content-length", content_length),
    FIELD("etag", etag),
    FIELD("last-modified", last_modified),
    FIELD("date", date),
    FIELD("age", age),
    FIELD("expires", expires),
    FIELD("cache-control", cache_control),
    FIELD("retry-after", retry_after),
    FIELD("x-amz-bucket-region", bucket_region),
};

static Slice trim(Slice text)
{
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    while (text.size && isspace((unsigned char)*text.data))
        text.data++, text.size--;
    return text;
}

static void set_field(HttpReply *reply, size_t index, Slice value)
{
    char *field = (char *)reply + fields[index].offset;
    /* Cache-Control is a list, which may come in several lines. */
    size_t used = field == reply->cache_control ? strlen(field) : 0;

    for (size_t i = 0; i < value.size; i++)
        if (iscntrl((unsigned char)value.data[i]) && value.data[i] != '\t')
            return;
    if (used + value.size + 1 < fields[index].size)
        snprintf(field + used, fields[index].size - used, "%s%.*s", used ? "," : "",
                 (int)value.size, value.data);
}

void http_reply_add_line(HttpReply *reply, Slice line)
{
    const char *colon = memchr(line.data, ':', line.size);

    if (line.size > 5 && memcmp(line.data, "HTTP/", 5) == 0) {
        char start[24];
        snprintf(start, sizeof start, "%.*s", (int)line.size, line.data);
        http_reply_free(reply);
        reply->status = strtol(start + strcspn(start, " "), NULL, 10);
        return;
    }
    size_t name_size = colon ? (size_t)(colon - line.data) : 0;
    for (size_t i = 0; colon && i < ARRAY_LEN(fields); i++)
        if (strlen(fields[i].name) == name_size &&
            strncasecmp(line.data, fields[i].name, name_size) == 0)
            set_field(reply, i, trim((Slice){colon + 1, line.size - name_size - 1}));
}

void http_reply_free(HttpReply *reply)
{
    buffer_free(&reply->body);
    *reply = (HttpReply){0};
}

int64_t http_number(const char *text)
{
    const int64_t largest = INT64_C(1) << 48;
    int64_t number = 0;

    if (!*text || text[strspn(text, "0123456789")])
        return -1;
    for (; *text && number < largest; text++)
        number = number * 10 + (*text - '0');
    return number < largest ? number : largest;
}

int64_t http_date_ms(const char *text)
{
    /* curl_getdate also takes a bare number for a date, and "Expires: 0" is not one. */
    time_t seconds = strchr(text, ':') ? curl_getdate(text, NULL) : -1;

    return seconds < 0 || seconds > INT64_C(1) << 48 ? -1 : seconds * INT64_C(1000);
}

static int64_t server_now_ms(const HttpReply *reply, int64_t now_ms)
{
    int64_t date_ms = http_date_ms(reply->date);

    return date_ms < 0 ? now_ms : date_ms;
}

static int64_t age_ms(const HttpReply *reply)
{
    char first[sizeof reply->age];

    /* Caches in a row may make it a list. */
    snprintf(first, sizeof first, "%.*s", (int)strcspn(reply->age, ", "), reply->age);
    int64_t seconds = http_number(first);
    return seconds < 0 ? 0 : seconds * 1000;
}

/* -1 if Cache-Control does not say. s-maxage is for shared caches, and we are not one. */
static int64_t max_age_seconds(const HttpReply *reply)
{
    char directives[sizeof reply->cache_control];
    int64_t seconds = -1;
    char *rest = NULL;

    memcpy(directives, reply->cache_control, sizeof directives);
    for (char *word = strtok_r(directives, ", \t", &rest); word;
         word = strtok_r(NULL, ", \t", &rest)) {
        if (!strcasecmp(word, "no-cache") || !strcasecmp(word, "no-store"))
            return 0;
        if (seconds >= 0 || strncasecmp(word, "max-age=", 8) != 0)
            continue;
        char *value = word + 8 + (word[8] == '"');
        value[strcspn(value, "\"")] = '\0';
        seconds = http_number(value) < 0 ? 0 : http_number(value);
    }
    return seconds;
}

int64_t http_reply_fresh_ms(const HttpReply *reply, int64_t now_ms)
{
    int64_t seconds = max_age_seconds(reply);
    int64_t lifetime_ms =
        seconds >= 0 ? seconds * 1000 : http_date_ms(reply->expires) - server_now_ms(reply, now_ms);

    return lifetime_ms > age_ms(reply) ? lifetime_ms - age_ms(reply) : 0;
}

int64_t http_reply_retry_after_ms(const HttpReply *reply, int64_t now_ms)
{
    int64_t seconds = http_number(reply->retry_after);

    if (seconds >= 0)
        return seconds * 1000;
    int64_t wait_ms = http_date_ms(reply->retry_after) - server_now_ms(reply, now_ms);
    return wait_ms > 0 ? wait_ms : 0;
}

/* nginx's ETag looks strong, but is only the mtime's second and the size, in hex. */
static bool etag_is_a_date(const HttpReply *reply, int64_t modified_ms)
{
    char start[24];

    snprintf(start, sizeof start, "\"%" PRIx64 "-", (uint64_t)modified_ms / 1000);
    return modified_ms >= 0 && text_starts_with(reply->etag, start);
}

Validator http_reply_validator(const HttpReply *reply, int64_t monotonic_ms)
{
    int64_t modified_ms = http_date_ms(reply->last_modified);
    Validator validator = {0};

    if (text_starts_with(reply->etag, "W/") || text_starts_with(reply->etag, "w/"))
        return validator;
    if (!*reply->etag || etag_is_a_date(reply, modified_ms)) {
        /* A second write within the same second would carry the same date. So a date counts only
         * if that second was over when the origin read the file, and even then not for long,
         * since a file can be given any mtime. */
        int64_t read_ms = http_date_ms(reply->date) - age_ms(reply);
        if (modified_ms < 0 || read_ms - modified_ms < SETTLED_MS)
            return validator;
        validator.lapses_ms = monotonic_ms + DATE_TRUST_MS;
        memcpy(validator.last_modified, reply->last_modified, sizeof validator.last_modified);
    }
    memcpy(validator.etag, reply->etag, sizeof validator.etag);
    return validator;
}
