/* URLs as people type them, through each parser that rests on libcurl's. */
#include "replay/target/mysql/url.h"
#include "store/url.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    const char *name;  /* the URL */
    const char *parts; /* NULL if it is refused */
} UrlCase;

static const UrlCase urls[] = {
    {"HTTPS://me:pw@host:8443/a/b?x=1&y", "https|host|8443|/a/b|x=1&y"},
    {"http://host/a b/#1/../é%", "http|host|-1|/a%20b/%231/../é%|"},
    {"http://[::1]:80", "http|::1|80|/|"},
    {"http://far.test#@127.0.0.1/", "http|far.test|-1|/|"},
    {"http:///host", NULL},
    {"http://host:port/", NULL},
    {"host/path", NULL},
};

static void a_url_is_taken_apart(void **state)
{
    const UrlCase *c = *state;
    Arena arena = {0};
    Url url;

    assert_int_equal(url_parse(c->name, &arena, &url), c->parts != NULL);
    if (c->parts)
        assert_string_equal(
            env_text("%s|%s|%d|%s|%s", url.scheme, url.host, url.port, url.path, url.query),
            c->parts);
    arena_free(&arena);
}

static const UrlCase mysql_urls[] = {
    {"mysql://h/db", "-|-|h|3306|db|-"},
    {"mysql://u:@my_host:/db/", "u|-|my_host|3306|db|-"},
    {"mysql://u:p#/?@ %@h:65535/d b#%", "u|p#/?@ %|h|65535|d b#%|-"},
    {"mysql:///db?socket=/run/a+b.sock", "-|-|-|3306|db|/run/a+b.sock"},
    {"mysql://u@:3307/db?&socket=%2Fs&", "u|-|-|3307|db|/s"},
    {"mysql://[fe80::1%25eth0]:33/db", "-|-|fe80::1%eth0|33|db|-"},
    {"mysql://h:65536/db", NULL},
    {"mysql://h:0/db", NULL},
    {"mysql://[::1/db", NULL},
    {"mysql://h/a/b", NULL},
    {"mysql://h?socket=/s", NULL},
    {"mysql://", NULL},
};

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void a_mysql_url_is_taken_apart(void **state)
{
    const UrlCase *c = *state;
    Arena arena = {0};
    Error err = {0};
    MydbUrl url;

    assert_int_equal(mydb_parse_url(c->name, &arena, &url, &err), c->parts != NULL);
    if (c->parts)
        assert_string_equal(env_text("%s|%s|%s|%u|%s|%s", or_dash(url.user), or_dash(url.password),
                                     or_dash(url.host), url.port, url.database,
                                     or_dash(url.socket)),
                            c->parts);
    arena_free(&arena);
}

static void escapes_go_both_ways(void **state)
{
    Buffer text = {0};

    (void)state;
    url_encode_path("/a b//~é+/", &text);
    assert_string_equal(text.data, "/a%20b//~%C3%A9%2B/");
    buffer_truncate(&text, 0);
    url_decode(slice_of("a+b%2f%zz%00%4"), &text);
    assert_string_equal(text.data, "a+b/%zz%00%4");
    buffer_truncate(&text, 0);
    assert_true(url_query_value("ab=1&a=x+y%2B", "a", &text));
    assert_string_equal(text.data, "x y+");
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(escapes_go_both_ways)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    failures += RUN_TABLE(urls, a_url_is_taken_apart);
    return failures + RUN_TABLE(mysql_urls, a_mysql_url_is_taken_apart);
}
