#include "store/http/reply.h"

#include <ctype.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

#include <curl/curl.h>

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"

enum {
    /* A second for the resolution of dates, and one for a file that is renamed after its write. */
    SETTLED_MS = 2000,
    DATE_TRUST_MS = 5 * 60 * 1000,
    SHORTEST_SECRET = 6, /* a shorter one would be found all over an answer */
};

/* A larger number is taken as this one, which is far from overflow even in milliseconds. */
#define LARGEST_NUMBER (INT64_C(1) << 48)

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
    FIELD("content-range", content_range),
    FIELD("content-encoding", content_encoding),
    FIELD("etag", etag),
    FIELD("last-modified", last_modified),
    FIELD("date", date),
    FIELD("age", age),
    FIELD("expires", expires),
    FIELD("cache-control", cache_control),
    FIELD("retry-after", retry_after),
    FIELD("x-amz-bucket-region", bucket_region),
    FIELD("x-ms-error-code", error_code),
};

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
    if (scan_skip(&line, "HTTP/")) {
        uint64_t status = 0;
        scan_until(&line, ' ');
        scan_number(scan_digits(&line), 10, &status);
        http_reply_free(reply);
        reply->status = (long)status;
        return;
    }
    Slice name = scan_until(&line, ':');
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        if (slice_is_caseless(name, fields[i].name))
            set_field(reply, i, scan_trim(line));
}

void http_reply_free(HttpReply *reply)
{
    buffer_free(&reply->body);
    *reply = (HttpReply){0};
}

void http_reply_forget_secret(HttpReply *reply, const char *secret)
{
    if (reply->status < 400 || !reply->body.size || !secret || strlen(secret) < SHORTEST_SECRET)
        return;
    for (char *found = reply->body.data; (found = strstr(found, secret)); found += strlen(secret))
        memset(found, '*', strlen(secret));
}

/* -1 unless text is all digits. */
static int64_t read_number(Slice text)
{
    Slice digits = scan_digits(&text);
    uint64_t number;

    if (digits.size == 0 || text.size > 0)
        return -1;
    return scan_number(digits, 10, &number) && number < LARGEST_NUMBER ? (int64_t)number
                                                                       : LARGEST_NUMBER;
}

uint64_t http_reply_length(const HttpReply *reply)
{
    int64_t length = read_number(slice_of(reply->content_length));

    return length > 0 ? (uint64_t)length : 0;
}

bool http_reply_range(const HttpReply *reply, uint64_t *first_byte, uint64_t *whole_bytes)
{
    Slice range = slice_of(reply->content_range);

    if (!scan_skip(&range, "bytes ") || !scan_number(scan_until(&range, '-'), 10, first_byte))
        return false;
    scan_until(&range, '/');
    return scan_number(range, 10, whole_bytes);
}

int64_t http_date_ms(const char *text)
{
    /* curl_getdate also takes a bare number for a date, and "Expires: 0" is not one. */
    time_t seconds = strchr(text, ':') ? curl_getdate(text, NULL) : -1;

    return seconds < 0 || seconds > LARGEST_NUMBER ? -1 : seconds * INT64_C(1000);
}

static int64_t server_now_ms(const HttpReply *reply, int64_t now_ms)
{
    int64_t date_ms = http_date_ms(reply->date);

    return date_ms < 0 ? now_ms : date_ms;
}

static int64_t age_ms(const HttpReply *reply)
{
    /* Caches in a row may make it a list. */
    int64_t seconds = read_number((Slice){reply->age, strcspn(reply->age, ", ")});

    return seconds < 0 ? 0 : seconds * 1000;
}

/* -1 if Cache-Control does not say. s-maxage is for shared caches, and we are not one. */
static int64_t max_age_seconds(const HttpReply *reply)
{
    int64_t seconds = -1;

    for (Slice rest = slice_of(reply->cache_control); rest.size;) {
        Slice directive = scan_trim(scan_until(&rest, ','));
        if (slice_is_caseless(directive, "no-cache") || slice_is_caseless(directive, "no-store"))
            return 0;
        if (seconds >= 0 || !scan_skip_caseless(&directive, "max-age="))
            continue;
        scan_skip(&directive, "\"");
        seconds = read_number(scan_until(&directive, '"'));
        if (seconds < 0)
            return 0;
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
    int64_t seconds = read_number(slice_of(reply->retry_after));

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
