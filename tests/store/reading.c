#include "tests/store/reading.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "store/fetcher.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

Store *open_store(const char *location, const StoreOptions *options)
{
    Error err = {0};
    Store *store = store_open(location, options, &err);

    require_ok(store, err);
    return store;
}

Error open_fails(const char *location, const StoreOptions *options)
{
    Error err = {0};

    assert_null(store_open(location, options, &err));
    assert_int_equal(err.kind, ERROR_USAGE);
    assert_true(*err.hint);
    return err;
}

Object read_object(Store *store, const char *key, const Validator *known)
{
    Request request = {.key = key, .known = known, .limit_bytes = 64 * MIB};
    Error err = {0};
    Object object;

    require_ok(store_get(store, &request, &object, &err), err);
    return object;
}

Object read_equals(Store *store, const char *key, const Validator *known, const char *content)
{
    Object object = read_object(store, key, known);

    assert_int_equal(object.status, OBJECT_FOUND);
    assert_string_equal(buffer_text(&object.body), content);
    buffer_free(&object.body);
    return object;
}

Error read_fails(Store *store, const char *key, ErrorKind kind)
{
    Error err = {0};
    Object object;

    assert_false(store_get(store, &(Request){.key = key, .limit_bytes = MIB}, &object, &err));
    if (err.kind != kind)
        stop_test("the failure is %s: %s", error_kind_name(err.kind), err.message);
    assert_null(object.body.data);
    assert_true(kind == ERROR_STOPPED || *err.hint);
    return err;
}

void fetch_own_keys(Store *store, const Request *requests, size_t count)
{
    Fetcher *fetcher = fetcher_new(store, requests, count, MIB);
    Error err = {0};

    for (size_t i = 0; i < count; i++) {
        Object object;
        require_ok(fetcher_next(fetcher, &object, &err), err);
        assert_string_equal(buffer_text(&object.body), requests[i].key);
        buffer_free(&object.body);
    }
    fetcher_free(fetcher);
}

void put_file(const char *directory, const char *key, const char *content)
{
    env_write_file(env_text("%s/%s", directory, key), slice_of(content));
}

void set_mtime(const char *directory, const char *key, int64_t unix_seconds)
{
    struct timespec times[] = {{.tv_sec = unix_seconds}, {.tv_sec = unix_seconds}};

    require(utimensat(AT_FDCWD, env_text("%s/%s", directory, key), times, 0) == 0);
}

void assert_keeps_secret(const Error *err, const char *secret)
{
    if (strstr(err->message, secret) || strstr(err->hint, secret))
        stop_test("\"%s\" shows in: %s (%s)", secret, err->message, err->hint);
}
