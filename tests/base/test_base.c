#include <errno.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/map.h"
#include "base/scan.h"
#include "base/temp_file.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "base/utf8.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static void times_are_normalised_to_utc(void **state)
{
    static const char *const pairs[][2] = {
        {"2026-12-25T11:29:32.497757288Z", "2026-12-25T11:29:32.497757288Z"},
        {"2026-01-02 03:04:05.120+05:30", "2026-01-01T21:34:05.12Z"},
        {"1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.5Z"},
        {"2024-02-29T00:00:00.000Z", "2024-02-29T00:00:00Z"},
    };
    static const char *const bad[] = {"", "2023-02-29T00:00:00Z", "2026-01-02T03:04:05",
                                      "2026-01-02T24:00:00Z", "9999-01-01T00:00:00Z"};
    int64_t ns;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
        require(time_parse(pairs[i][0], &ns));
        TimeText text = time_format(ns);
        assert_string_equal(text.text, pairs[i][1]);
    }
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(time_parse(bad[i], &ns));
}

static void durations_need_a_unit(void **state)
{
    static const char *const pairs[][2] = {{"500ms", "500ms"},  {"90s", "1m30s"}, {"0", "0s"},
                                           {"1h 30m", "1h30m"}, {"1.5s", "1.5s"}, {"49h", "2d1h"}};
    static const char *const bad[] = {"", "30", "-1s", "1x", "s", "1e3s", "1h30"};
    int64_t ms;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
        require(duration_parse(pairs[i][0], &ms));
        TimeText text = duration_format(ms);
        assert_string_equal(text.text, pairs[i][1]);
    }
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(duration_parse(bad[i], &ms));
}

static void base64_is_strict(void **state)
{
    static const char *const bad[] = {"AP8", "A=8=", "AP8*", "    AP8=", "===="};
    Buffer out = {0};

    (void)state;
    require(text_base64_decode(slice_of("AP8="), &out));
    assert_true(slice_equal(buffer_slice(&out), (Slice){"\0\xff", 2}));
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(text_base64_decode(slice_of(bad[i]), &out));
    assert_int_equal(out.size, 2);
    buffer_free(&out);
}

static void control_characters_never_reach_a_terminal(void **state)
{
    Buffer out = {0};

    (void)state;
    text_printable(slice_of("é\033[2J\xc2\x9b\xff\n"), &out);
    assert_string_equal(out.data, "é\\x1b[2J\\xc2\\x9b\\xff\\x0a");
    buffer_free(&out);
}

static void integers_are_read_whole_or_not_at_all(void **state)
{
    static const char *const bad[] = {
        "", "-", "-+1", " 1", "1 ", "1.0", "9223372036854775808", "-9223372036854775809"};
    int64_t number;

    (void)state;
    require(scan_integer(slice_of("-9223372036854775808"), &number) && number == INT64_MIN);
    require(scan_integer(slice_of("+9223372036854775807"), &number) && number == INT64_MAX);
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(scan_integer(slice_of(bad[i]), &number));
}

static void text_is_counted_and_cut_by_the_character(void **state)
{
    Slice text = slice_of("aé€😀aé€😀");

    (void)state;
    assert_int_equal(utf8_count(text), 8);
    assert_int_equal(utf8_offset(text, 3), strlen("aé€"));
    assert_int_equal(utf8_offset(text, 9), text.size);
    assert_true(slice_is(utf8_cut(text, 9), "aé€"));
    assert_true(utf8_is_valid(text));
    assert_false(utf8_is_valid((Slice){text.data, text.size - 1}));
    /* An overlong form, a surrogate, and one past the last character. */
    assert_false(utf8_is_valid(slice_of("\xc0\xaf")));
    assert_false(utf8_is_valid(slice_of("\xed\xa0\x80")));
    assert_false(utf8_is_valid(slice_of("\xf4\x90\x80\x80")));
    assert_true(utf8_is_valid((Slice){"\0\xef\xbf\xbf", 4}));
}

static void a_file_over_its_limit_is_refused(void **state)
{
    const char *path = env_text("%s/key", env_temp_dir());
    const char *text = env_text("%-20000s", "secret");
    Buffer out = {0};

    (void)state;
    env_write_file(path, slice_of(text));
    require(file_read(path, strlen(text), &out));
    assert_string_equal(out.data, text);
    buffer_wipe(&out);
    require(!file_read(path, strlen(text) - 1, &out) && errno == EFBIG);
    buffer_wipe(&out);
}

static void a_map_keeps_what_it_is_given(void **state)
{
    Arena arena = {0};
    Map map = {0};

    (void)state;
    for (int i = 0; i < 5000; i++)
        map_put(&map, slice_of(env_text("%d", i)), arena_copy(&arena, &i, 1, sizeof i));
    for (int i = 0; i < 5000; i++) {
        const int *value = map_get(&map, slice_of(env_text("%d", i)));
        require(value && *value == i);
    }
    assert_null(map_get(&map, slice_of("")));
    map_free(&map);
    arena_free(&arena);
}

static void a_temporary_file_gives_back_any_range_and_stores_no_plain_text(void **state)
{
    static const char text[] = "a secret that is longer than two blocks of the cipher";
    const size_t size = strlen(text);
    TempFile file = {0};
    Buffer bytes = {0};
    char stored[2 * sizeof text];
    Error err;

    (void)state;
    for (int copy = 0; copy < 2; copy++) {
        buffer_puts(&bytes, text);
        require(temp_file_append(&file, &bytes, &err));
        assert_int_equal(bytes.size, 0);
    }
    for (size_t offset = 0; offset < size; offset++) {
        require(temp_file_read(&file, size + offset, size - offset, &bytes, &err));
        assert_string_equal(buffer_text(&bytes), text + offset);
    }
    assert_int_equal(pread(file.fd, stored, sizeof stored, 0), 2 * size);
    assert_null(memmem(stored, 2 * size, "secret", strlen("secret")));
    assert_memory_not_equal(stored, stored + size, size);
    temp_file_close(&file);
    buffer_free(&bytes);
}

static void wrapping_keeps_the_kind_and_the_hint(void **state)
{
    Error err;

    (void)state;
    error_set(&err, ERROR_GAP, "reseed", "at %d", 3);
    error_wrap(&err, "link %s", "9f2c");
    assert_string_equal(err.message, "link 9f2c: at 3");
    assert_string_equal(err.hint, "reseed");
    assert_int_equal(error_exit_code(err.kind), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_normalised_to_utc),
        cmocka_unit_test(durations_need_a_unit),
        cmocka_unit_test(base64_is_strict),
        cmocka_unit_test(control_characters_never_reach_a_terminal),
        cmocka_unit_test(integers_are_read_whole_or_not_at_all),
        cmocka_unit_test(text_is_counted_and_cut_by_the_character),
        cmocka_unit_test(a_file_over_its_limit_is_refused),
        cmocka_unit_test(a_temporary_file_gives_back_any_range_and_stores_no_plain_text),
        cmocka_unit_test(a_map_keeps_what_it_is_given),
        cmocka_unit_test(wrapping_keeps_the_kind_and_the_hint),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
