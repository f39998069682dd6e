#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/store/reading.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static void takes_a_path_as_people_type_it(void **state)
{
    const char *root = env_temp_dir();
    const char *const forms[] = {"%s/my chain", "%s/my chain//", "file://%s/my%%20chain",
                                 "FILE://localhost%s/my chain/?dir_file_mode=448", "%s/link"};

    (void)state;
    put_file(root, "my chain/lineage.json", "{}");
    require(symlink("my chain", env_text("%s/link", root)) == 0);
    for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
        Store *store = open_store(env_text(forms[i], root), NULL);
        read_equals(store, "lineage.json", NULL, "{}");
        store_close(store);
    }
}

static void a_bad_location_is_named_without_its_secrets(void **state)
{
    const char *root = env_temp_dir();
    const struct {
        const char *location;
        const char *cause;
    } cases[] = {
        {"", "empty"},
        {env_text("%s/absent", root), "does not exist"},
        {env_text("%s/file", root), "not a directory"},
        {"ftp://host", "ftp:// is not"},
        {"gs://me:hunter2@bucket", "no keys"},
        {"azblob://", "name of a container"},
        {"https://console.aws.amazon.com/s3/buckets/b?token=hunter2", "a cloud's console"},
        {"postgres://me:hunter2@host/db", "postgres:// is not"},
        {"host=db password=hunter2", "does not exist"},
        {"https:/me:hunter2@host/path", "does not exist"},
        {"http://me:hunter2@/path", "not a valid URL"},
        {"http://me:x/hunter2@host/path", "not a valid URL"},
        {"s3://key:hunter2@bucket/prefix", "no keys"},
        {"s3://", "name of a bucket"},
        {"s3://bucket?secret=hunter2", "unknown parameter \"secret\""},
        {"s3://bucket?use_path_style=hunter2", "use_path_style"},
        {"s3://bucket?endpoint=http://me:hunter2@host", "endpoint"},
        {"s3://bucket?endpoint=ftp://host", "endpoint"},
        {"s3://bucket?region=a/b", "region"},
    };

    (void)state;
    put_file(root, "file", "");
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        Error err = open_fails(cases[i].location, NULL);
        assert_contains(err.message, cases[i].cause);
        assert_keeps_secret(&err, "hunter2");
    }
}

static void a_local_file_changes_with_the_same_size_and_mtime(void **state)
{
    const char *root = env_temp_dir();
    Store *store = open_store(root, NULL);

    (void)state;
    put_file(root, "lineage.json", "one");
    set_mtime(root, "lineage.json", 1700000000);
    Object first = read_equals(store, "lineage.json", NULL, "one");
    assert_int_equal(first.stored_ms, 1700000000000);
    put_file(root, "lineage.json", "two");
    set_mtime(root, "lineage.json", 1700000000);
    read_equals(store, "lineage.json", &first.validator, "two");
    store_close(store);
}

static void links_are_followed_only_inside_the_root(void **state)
{
    static const char *const refused[] = {"out", "folder/secret", "loop", "pipe"};
    const char *top = env_temp_dir();

    (void)state;
    put_file(top, "store/real", "inside");
    put_file(top, "store-other/secret", "outside");
    require(env_shell(NULL,
                      "cd '%s/store' && ln -s \"$PWD/real\" in && ln -s ../store-other/secret out "
                      "&& ln -s ../store-other folder && ln -s loop loop && mkfifo pipe",
                      top) == 0);
    Store *store = open_store(env_text("%s/store", top), NULL);
    read_equals(store, "in", NULL, "inside");
    for (size_t i = 0; i < ARRAY_LEN(refused); i++)
        read_fails(store, refused[i], ERROR_DAMAGED);
    store_close(store);
}

static void a_root_that_vanishes_is_an_outage(void **state)
{
    const char *root = env_temp_dir();
    const char *away = env_text("%s-away", root);
    Store *store = open_store(root, NULL);

    (void)state;
    put_file(root, "lineage.json", "{}");
    require(rename(root, away) == 0);
    read_fails(store, "lineage.json", ERROR_TRANSIENT);
    require(rename(away, root) == 0);
    read_equals(store, "lineage.json", NULL, "{}");
    store_close(store);
}

static bool wakes(Store *store)
{
    return poll(&(struct pollfd){.fd = store->watch_fd, .events = POLLIN}, 1, 0) == 1 &&
           store_drain_watch(store);
}

static void the_watch_wakes_for_the_chain_alone(void **state)
{
    const char *root = env_temp_dir();

    (void)state;
    put_file(root, "manifests/incr-1.json", "");
    Store *store = open_store(root, &(StoreOptions){.watch = true});
    put_file(root, "manifests/stream_state.json", "");
    put_file(root, "chunks/t/t-0.jsonl.gz", "");
    put_file(root, "lineage.json.tmp", "");
    read_equals(store, "manifests/incr-1.json", NULL, "");
    assert_false(wakes(store));

    require(rename(env_text("%s/lineage.json.tmp", root), env_text("%s/lineage.json", root)) == 0);
    assert_true(wakes(store));
    put_file(root, "manifests/incr-1.json", "grown");
    assert_true(wakes(store));
    put_file(root, "seg-2/manifests/incr-2.json", "");
    assert_true(wakes(store));
    assert_false(wakes(store));
    put_file(root, "seg-2/manifests/incr-2.json", "grown");
    assert_true(wakes(store));
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_a_path_as_people_type_it),
        cmocka_unit_test(a_bad_location_is_named_without_its_secrets),
        cmocka_unit_test(a_local_file_changes_with_the_same_size_and_mtime),
        cmocka_unit_test(links_are_followed_only_inside_the_root),
        cmocka_unit_test(a_root_that_vanishes_is_an_outage),
        cmocka_unit_test(the_watch_wakes_for_the_chain_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
