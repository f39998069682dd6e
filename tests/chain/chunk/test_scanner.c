#include "chain/chunk/scanner.h"
#include "tests/support/unit.h"

#define ROW(value) "{\"_t\":\"insert\",\"row\":{\"c\":" value "}}"
#define BEGIN(position) "{\"_t\":\"tx_begin\",\"position\":" position "}"

typedef struct {
    const char *name, *line, *problem;
} Refusal;

static const Refusal refusals[] = {
    {"an unknown _t", "{\"_t\":\"upsert\"}", "unknown record kind \"upsert\""},
    {"no _t", "{\"table\":\"t\"}", "no kind"},
    {"an empty line", "", "expected an object, at byte 1"},
    {"two records", "{\"_t\":\"truncate\"}{}", "text follows the end, at byte 18"},
    {"a key twice", "{\"_t\":\"delete\",\"\\u005ft\":\"insert\"}", "two members are named \"_t\""},
    {"a column twice", ROW("1,\"a\":2,\"c\":3"), "two members are named \"c\""},
    {"a payload twice", ROW("{\"_t\":\"i64\",\"v\":1,\"v\":2}"), "two members are named \"v\""},
    {"a tag twice", ROW("{\"_t\":\"i64\",\"v\":1,\"_t\":\"f64\"}"), "two members"},
    {"a token twice", BEGIN("{\"Token\":\"a\",\"Token\":\"b\"}"), "two members"},
    {"an unknown tag", ROW("{\"_t\":\"i\\u001b\",\"v\":1}"), "unknown value tag \"i\\x1b\""},
    {"no payload", ROW("{\"_t\":\"i64\"}"), "no \"v\""},
    {"an i64 with a fraction", ROW("{\"_t\":\"i64\",\"v\":1.5}"), "expected ',' or '}'"},
    {"an i64 too large", ROW("{\"_t\":\"i64\",\"v\":9223372036854775808}"), "i64 cannot hold"},
    {"a u64 too large", ROW("{\"_t\":\"u64\",\"v\":\"18446744073709551616\"}"), "u64 cannot hold"},
    {"an odd f64s", ROW("{\"_t\":\"f64s\",\"v\":\"1\"}"), "f64s cannot hold"},
    {"a number in list_str", ROW("{\"_t\":\"list_str\",\"v\":[1]}"), "expected a string"},
    {"invalid UTF-8", ROW("\"\xc0\xaf\""), "not valid UTF-8"},
    {"half a surrogate pair", ROW("\"\\ud83d\""), "surrogate"},
    {"NUL in a table's name", "{\"_t\":\"truncate\",\"table\":\"a\\u0000b\"}", "NUL"},
    {"bad JSON in an unknown field", "{\"_t\":\"truncate\",\"x\":[1,]}", "not a valid value"},
};

static void is_refused(void **state)
{
    const Refusal *c = *state;
    Scanner *scanner = scanner_new();
    Error err = {0};

    assert_null(scanner_change(scanner, slice_of(c->line), &err));
    assert_int_equal(err.kind, ERROR_DAMAGED);
    assert_contains(err.message, c->problem);
    assert_true(err.hint[0]);
    scanner_free(scanner);
}

static void a_position_is_its_own_lines(void **state)
{
    static const char *const lines[][2] = {
        {BEGIN("{\"Engine\":\"e\",\"Token\":\"{\\\"a\\\":1}\"}"), "{\"a\":1}"},
        {BEGIN("{\"Engine\":\"e\",\"Token\":\"{\\\"a\\\":1}\"}"), "{\"a\":1}"},
        {"{\"_t\":\"tx_commit\"}", ""},
        {BEGIN("{\"Engine\":\"e\",\"Token\":\"{\\\"a\\\":1}\"}"), "{\"a\":1}"},
        {BEGIN("{\"Token\":\"broken\",}"), NULL},
        {BEGIN("{\"Engine\":\"e\",\"Token\":\"{\\\"a\\\":1}\"}"), "{\"a\":1}"},
        {BEGIN("{\"Engine\":\"e\",\"Token\":\"{\\\"a\\\":2}\"}"), "{\"a\":2}"},
        {BEGIN("{}"), ""},
    };
    Scanner *scanner = scanner_new();
    Error err;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        const Record *record = scanner_change(scanner, slice_of(lines[i][0]), &err);
        assert_int_equal(record != NULL, lines[i][1] != NULL);
        if (record && lines[i][1]) {
            assert_string_equal(record->position.token, lines[i][1]);
            assert_string_equal(record->position.engine, *lines[i][1] ? "e" : "");
        }
    }
    scanner_free(scanner);
}

static bool scans_nested(size_t depth, const char *key, Error *err)
{
    Scanner *scanner = scanner_new();
    Buffer line = {0};

    buffer_printf(&line, "{\"_t\":\"insert\",\"%s\":{\"c\":", key);
    for (size_t i = 0; i < 2 * (depth - 2); i++)
        buffer_putc(&line, i < depth - 2 ? '[' : ']');
    buffer_puts(&line, "}}");
    bool ok = scanner_change(scanner, buffer_slice(&line), err) != NULL;
    buffer_free(&line);
    scanner_free(scanner);
    return ok;
}

static void nesting_stops_at_128(void **state)
{
    Error err;

    (void)state;
    assert_true(scans_nested(128, "row", &err));
    assert_true(scans_nested(128, "unknown", &err));
    assert_false(scans_nested(129, "row", &err));
    assert_false(scans_nested(100000, "unknown", &err));
    assert_contains(err.message, "limit of 128");
}

static void a_line_of_too_many_values_is_refused(void **state)
{
    Scanner *scanner = scanner_new();
    Buffer line = {0};
    Error err;

    (void)state;
    buffer_puts(&line, "{\"c\":[0");
    for (size_t i = 0; i < 400000; i++)
        buffer_puts(&line, ",0,0,0,0,0,0,0,0,0,0");
    buffer_puts(&line, "]}");
    assert_null(scanner_row(scanner, buffer_slice(&line), &err));
    assert_contains(err.message, "limit of 4,000,000 values");
    buffer_free(&line);
    scanner_free(scanner);
}

static void a_long_escaped_tag_is_refused(void **state)
{
    Scanner *scanner = scanner_new();
    char *line = mem_printf("{\"c\":{\"_t\":\"\\n%9000s\",\"v\":1}}", "");
    Error err;

    (void)state;
    assert_null(scanner_row(scanner, slice_of(line), &err));
    assert_contains(err.message, "unknown value tag");
    free(line);
    scanner_free(scanner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_position_is_its_own_lines),
        cmocka_unit_test(nesting_stops_at_128),
        cmocka_unit_test(a_long_escaped_tag_is_refused),
        cmocka_unit_test(a_line_of_too_many_values_is_refused),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(refusals, is_refused);
    return failures;
}
