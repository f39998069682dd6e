#include "store/http/reply.h"
#include "tests/support/unit.h"

#define AT(time) "Tue, 14 Nov 2023 " time " GMT\n"
#define DATE "Date: " AT("22:13:20")

/* An hour after DATE: the local clock is wrong, which must not matter. */
static const int64_t now_ms = 1700003600000;

typedef struct {
    const char *name;
    const char *headers;
    int64_t fresh_ms;
    int64_t retry_after_ms;
    enum { TRUSTS_NOTHING, TRUSTS_ETAG, TRUSTS_FOR_A_WHILE } trust;
} ReplyCase;

static const ReplyCase cases[] = {
    {"max-age", "Cache-Control: public, max-age=60\n", .fresh_ms = 60000},
    {"max-age less Age", "cache-control: MAX-AGE=\"60\"\nAge: 45\n", .fresh_ms = 15000},
    {"Age as a list", "Cache-Control: max-age=60\nAge: 45, 3\n", .fresh_ms = 15000},
    {"older than max-age", "Cache-Control: max-age=60\nAge: 61\n", .fresh_ms = 0},
    {"no-cache in a second line", "Cache-Control: max-age=60\nCache-Control: no-cache\n",
     .fresh_ms = 0},
    {"s-maxage is not ours", "Cache-Control: s-maxage=60\n", .fresh_ms = 0},
    {"a bad max-age is stale", DATE "Cache-Control: max-age=-5\nExpires: " AT("22:15:20"),
     .fresh_ms = 0},
    {"a huge max-age does not wrap", "Cache-Control: max-age=99999999999999999999999\n",
     .fresh_ms = (INT64_C(1) << 48) * 1000},
    {"Expires goes by Date", DATE "Age: 20\nExpires: " AT("22:15:20"), .fresh_ms = 100000},
    {"max-age outranks Expires", DATE "Cache-Control: max-age=5\nExpires: " AT("22:15:20"),
     .fresh_ms = 5000},
    {"Expires: 0", DATE "Expires: 0\n", .fresh_ms = 0},
    {"Retry-After in seconds", "Retry-After: 120\n", .retry_after_ms = 120000},
    {"Retry-After as a date", DATE "Retry-After: " AT("22:13:50"), .retry_after_ms = 30000},
    {"Retry-After with no Date", "Retry-After: " AT("23:13:30"), .retry_after_ms = 10000},
    {"Retry-After in RFC 850 form", DATE "Retry-After: Tuesday, 14-Nov-23 22:13:25 GMT\n",
     .retry_after_ms = 5000},
    {"Retry-After in the past", DATE "Retry-After: " AT("22:00:00"), .retry_after_ms = 0},
    {"Retry-After that is nonsense", "Retry-After: soon\n", .retry_after_ms = 0},
    {"a strong ETag", DATE "ETag: \"abc\"\nLast-Modified: " AT("22:13:20"), .trust = TRUSTS_ETAG},
    {"a weak ETag", DATE "ETag: W/\"abc\"\nLast-Modified: " AT("20:00:00"),
     .trust = TRUSTS_NOTHING},
    {"a date whose second is not over", DATE "Last-Modified: " AT("22:13:19"),
     .trust = TRUSTS_NOTHING},
    {"a date that was new when a cache read it", DATE "Age: 600\nLast-Modified: " AT("22:03:20"),
     .trust = TRUSTS_NOTHING},
    {"a date with no Date", "Last-Modified: " AT("20:00:00"), .trust = TRUSTS_NOTHING},
    {"a settled date", DATE "Last-Modified: " AT("22:13:18"), .trust = TRUSTS_FOR_A_WHILE},
    {"nginx's ETag of this second", DATE "ETag: \"6553f100-2a\"\nLast-Modified: " AT("22:13:20"),
     .trust = TRUSTS_NOTHING},
    {"nginx's settled ETag", DATE "ETag: \"6553f0f6-2a\"\nLast-Modified: " AT("22:13:10"),
     .trust = TRUSTS_FOR_A_WHILE},
    {"a redirect's headers are forgotten", "ETag: \"a\"\nRetry-After: 9\nHTTP/1.1 200 OK\n",
     .trust = TRUSTS_NOTHING},
};

static void reads_the_headers(void **state)
{
    const ReplyCase *c = *state;
    HttpReply reply = {0};

    for (const char *line = c->headers; *line; line += strcspn(line, "\n") + 1)
        http_reply_add_line(&reply, (Slice){line, strcspn(line, "\n") + 1});
    Validator validator = http_reply_validator(&reply, 1);
    assert_int_equal(http_reply_fresh_ms(&reply, now_ms), c->fresh_ms);
    assert_int_equal(http_reply_retry_after_ms(&reply, now_ms), c->retry_after_ms);
    assert_int_equal(*validator.etag || *validator.last_modified, c->trust != TRUSTS_NOTHING);
    assert_int_equal(validator.lapses_ms != 0, c->trust == TRUSTS_FOR_A_WHILE);
}

int main(void)
{
    return RUN_TABLE(cases, reads_the_headers);
}
