/* What every store promises. The S3 clients read a real server, with keys that cannot write.
 * Azure and GCS are read from their emulators, and from the loopback server for what those lack:
 * short pages, and in GCS an ETag. */
#include <time.h>

#include "base/random.h"
#include "base/stop.h"
#include "base/text.h"
#include "tests/store/reading.h"
#include "tests/support/bucket.h"
#include "tests/support/emulator.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/unit.h"

typedef struct {
    const char *name;
    enum { ON_DISK, ON_HTTP, ON_LOOPBACK, ON_REAL_S3, ON_AZURITE, ON_GCS_EMULATOR } place;
    const char *detail; /* the S3 client, the loopback URL's scheme, or Azurite's secret */
    bool validates;
} Kind;

static const Kind kinds[] = {
    {"directory", ON_DISK, "", false},
    {"http", ON_HTTP, "", true},
    {"loopback s3", ON_LOOPBACK, "s3", true},
    {"loopback gcs", ON_LOOPBACK, "gs", true},
    {"loopback azure", ON_LOOPBACK, "azblob", true},
    {"gcs emulator", ON_GCS_EMULATOR, "", false},
    {"azurite by key", ON_AZURITE, "key", true},
    {"azurite by SAS", ON_AZURITE, "sas", true},
    {"s3", ON_REAL_S3, "curl", true},
#ifdef HAVE_LIBS3
    {"libs3", ON_REAL_S3, "libs3", false},
#endif
};

static const Kind *kind;
static const char *directory;
static const char *bucket;
static HttpServer *server;
static const char *prefix;
static Store *store;

static bool is_libs3(void)
{
    return text_equal(kind->detail, "libs3");
}

static bool is_azure(void)
{
    return kind->place == ON_AZURITE || text_equal(kind->detail, "azblob");
}

/* A new, empty store in a folder whose name ends in suffix. */
static void begin(const char *suffix)
{
    StoreOptions options = {.region = getenv("TEST_S3_REGION")};
    const char *location;

    prefix = env_text("%s/%s", emulator_new_folder(), suffix);
    if (kind->place == ON_REAL_S3) {
        options.s3_client = kind->detail;
        if (!bucket) {
            const char *made = test_bucket_new();
            test_bucket_use_reader(made);
            bucket = made;
        }
        location = test_bucket_url(bucket, prefix);
    } else if (kind->place == ON_AZURITE) {
        location = emulator_url(EMULATOR_AZURE, prefix);
        if (text_equal(kind->detail, "key"))
            setenv("AZURE_STORAGE_KEY", env_need("TEST_AZURE_KEY"), 1);
        else
            setenv("AZURE_STORAGE_SAS_TOKEN", env_need("TEST_AZURE_READER_SAS"), 1);
    } else if (kind->place == ON_GCS_EMULATOR) {
        location = emulator_url(EMULATOR_GCS, prefix);
    } else if (kind->place == ON_LOOPBACK) {
        location = env_text("%s://bucket/%s", kind->detail, prefix);
        options.endpoint = http_server_endpoint(server);
    } else if (kind->place == ON_HTTP) {
        location = env_text("%s/%s", http_server_http_url(server), prefix);
    } else {
        location = env_text("%s/%s", directory, prefix);
        require(env_shell(NULL, "mkdir -p '%s'", location) == 0);
    }
    store = open_store(location, &options);
}

static int end(void **state)
{
    (void)state;
    stop_reset();
    store_close(store);
    store = NULL;
    return 0;
}

static void put_at(const char *path, Slice content)
{
    if (kind->place == ON_REAL_S3)
        test_bucket_put(bucket, path, content);
    else if (kind->place == ON_AZURITE || kind->place == ON_GCS_EMULATOR)
        emulator_put(kind->place == ON_AZURITE ? EMULATOR_AZURE : EMULATOR_GCS, path, content);
    else
        env_write_file(env_text("%s/%s", directory, path), content);
}

static void put(const char *key, const char *content)
{
    put_at(env_text("%s/%s", prefix, key), slice_of(content));
}

/* False if this kind of store cannot list, after checking that it says so. */
static bool list(const char *start, KeyList *keys)
{
    Error err = {0};

    if (kind->place == ON_HTTP) {
        assert_false(store_list(store, start, keys, &err));
        assert_int_equal(err.kind, ERROR_USAGE);
        return false;
    }
    require_ok(store_list(store, start, keys, &err), err);
    return true;
}

static void an_object_arrives_whole(void **state)
{
    Random random = {1};
    Buffer content = {0};

    (void)state;
    begin("chain");
    while (content.size < 3 * MIB)
        buffer_append(&content, &(uint64_t){random_next(&random)}, 7);
    put_at(env_text("%s/chunks/t/t-0.jsonl.gz", prefix), buffer_slice(&content));
    Object object = read_object(store, "chunks/t/t-0.jsonl.gz", NULL);
    assert_true(slice_equal(buffer_slice(&object.body), buffer_slice(&content)));
    assert_int_equal(object.size_bytes, content.size);
    if (kind->place != ON_GCS_EMULATOR) /* which sends no Last-Modified */
        assert_in_range(object.stored_ms / 1000, time(NULL) - 300, time(NULL) + 2);
    assert_int_equal(store->counts.requests, 1);
    assert_int_equal(store->counts.by_status[200], 1);
    assert_int_equal(store->counts.body_bytes, content.size);
    buffer_free(&object.body);
    buffer_free(&content);
}

static void missing_and_empty_are_different_answers(void **state)
{
    (void)state;
    begin("chain");
    put("folder/empty", "");
    read_equals(store, "folder/empty", NULL, "");
    assert_int_equal(read_object(store, "absent", NULL).status, OBJECT_MISSING);
    assert_int_equal(read_object(store, "folder", NULL).status, OBJECT_MISSING);
    assert_int_equal(read_object(store, "folder/empty/below", NULL).status, OBJECT_MISSING);
    assert_int_equal(store->counts.by_status[404], 3);
}

static void a_change_of_the_same_size_is_noticed(void **state)
{
    (void)state;
    begin("chain");
    put("lineage.json", "first");
    Validator known = read_equals(store, "lineage.json", NULL, "first").validator;
    Object again = read_object(store, "lineage.json", &known);
    assert_int_equal(again.status, kind->validates ? OBJECT_UNCHANGED : OBJECT_FOUND);
    assert_string_equal(again.validator.etag, known.etag);
    buffer_free(&again.body);
    put("lineage.json", "other");
    read_equals(store, "lineage.json", &known, "other");
}

static void the_size_can_be_read_alone(void **state)
{
    Error err = {0};
    Object object;

    (void)state;
    begin("chain");
    put("chunk", env_text("%100000s", ""));
    require_ok(store_get(store, &(Request){.key = "chunk", .size_only = true}, &object, &err), err);
    assert_int_equal(object.status, OBJECT_FOUND);
    assert_int_equal(object.size_bytes, 100000);
    assert_int_equal(object.body.size, 0);
    /* GCS answers with a description. */
    assert_in_range(store->counts.body_bytes, 0, text_starts_with(store->name, "gs:") ? 2000 : 0);
    buffer_free(&object.body);
    require_ok(store_get(store, &(Request){.key = "none", .size_only = true}, &object, &err), err);
    assert_int_equal(object.status, OBJECT_MISSING);
}

static void the_limit_is_exact(void **state)
{
    Request request = {.key = "chunk", .limit_bytes = 11};
    Error err = {0};
    Object object;

    (void)state;
    begin("chain");
    put("chunk", "twelve bytes");
    assert_false(store_get(store, &request, &object, &err));
    assert_int_equal(err.kind, ERROR_DAMAGED);
    assert_contains(err.message, "limit of 11 B");
    request.limit_bytes = 12;
    require_ok(store_get(store, &request, &object, &err), err);
    buffer_free(&object.body);
}

static void a_key_never_leaves_the_root(void **state)
{
    static const char *const keys[] = {"../outside", "a/../../outside", "/outside", "..\\x", ""};

    (void)state;
    begin("chain");
    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        read_fails(store, keys[i], ERROR_DAMAGED);
    assert_int_equal(store->counts.requests, 0);
}

static void prefix_with_space_equals_plus_accent_and_percent(void **state)
{
    static const char key[] = "chunks/a?b#c&d=%41~(*'\"<x>";
    KeyList keys;

    (void)state;
    begin("a b/x=1+é%");
    if (is_libs3()) {
        Error err = read_fails(store, key, ERROR_USAGE);
        assert_contains(err.message, "space");
        store_close(store);
        begin("ab/x=1+é%");
    }
    if (is_azure())
        put_at(env_text("%.*s__0x25__/chunks/a__0x3f__b__0x23__c&d=__0x25__41~(*'__0x22__<x>",
                        (int)strlen(prefix) - 1, prefix),
               slice_of("found"));
    else
        put(key, "found");
    read_equals(store, key, NULL, "found");
    if (!list("chunks/a?", &keys))
        return;
    assert_int_equal(keys.count, 1);
    assert_string_equal(keys.keys[0], key);
    key_list_free(&keys);
}

static void a_listing_is_sorted_and_keeps_to_its_prefix(void **state)
{
    KeyList keys;

    (void)state;
    begin("chain");
    put("seg-2/manifest.json", "four");
    put("seg-10/manifests/incr-1.json", "");
    put("segment", "");
    put_at(env_text("%s-sibling/seg-3", prefix), slice_of(""));
    if (!list("seg-", &keys))
        return;
    assert_int_equal(keys.count, 2);
    assert_string_equal(keys.keys[0], "seg-10/manifests/incr-1.json");
    assert_string_equal(keys.keys[1], "seg-2/manifest.json");
    assert_int_equal(keys.sizes_bytes[0], 0);
    assert_int_equal(keys.sizes_bytes[1], 4);
    key_list_free(&keys);
    list("", &keys);
    assert_int_equal(keys.count, 3);
    key_list_free(&keys);
    list("nothing/", &keys);
    assert_int_equal(keys.count, 0);
}

static void one_level_is_listed_and_a_folder_is_a_store(void **state)
{
    Error err = {0};
    KeyList keys;

    (void)state;
    begin("chains");
    put("eu/shop/lineage.json", "shop");
    put("eu/shop/chunks/t-0", "");
    put("eu/notes", "");
    put("us/lineage.json", "");
    Store *eu = store_below(store, "eu"), *shop = store_below(eu, "shop/");
    read_equals(shop, "lineage.json", NULL, "shop");
    assert_true(text_ends_with(shop->name, "chains/eu/shop"));
    if (kind->place != ON_HTTP) {
        require_ok(store_list_level(eu, "", &keys, &err), err);
        assert_int_equal(keys.count, 2);
        assert_string_equal(keys.keys[0], "notes");
        assert_string_equal(keys.keys[1], "shop/");
        key_list_free(&keys);
    }
    store_close(shop);
    store_close(eu);
}

/* Each as sluice stores it in some kind of bucket, from which it may have been copied here. */
static void a_key_is_found_however_it_was_escaped(void **state)
{
    static const char *const names[][2] = {
        {"chunks/a../b", "chunks/a..__0x2f__b"},   {"chunks/c../d", "chunks/c../d"},
        {"chunks/e\t100%", "chunks/e__0x9__100%"}, {"chunks/f\n#", "chunks/f__0xa____0x23__"},
        {"chunks/g__0x41__", "chunks/g__0x41__"},
    };
    KeyList keys;

    (void)state;
    begin("chain");
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        put(names[i][1], names[i][1]);
        read_equals(store, names[i][0], NULL, names[i][1]);
    }
    assert_int_equal(read_object(store, "chunks/z../\t?", NULL).status, OBJECT_MISSING);
    if (!list("chunks/", &keys))
        return;
    assert_int_equal(keys.count, ARRAY_LEN(names));
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        assert_string_equal(keys.keys[i], names[i][0]);
    key_list_free(&keys);
}

static void more_keys_than_fit_a_page_are_listed_and_fetched(void **state)
{
    static Request requests[1001];
    /* The emulators are slow to fill, and would give even that many in one page. */
    bool emulated = kind->place == ON_AZURITE || kind->place == ON_GCS_EMULATOR;
    size_t count = emulated ? 100 : ARRAY_LEN(requests);
    KeyList keys;

    (void)state;
    begin("chain");
    for (size_t i = 0; i < count; i++) {
        requests[i] = (Request){.key = env_text("manifests/incr-%04zu", i), .limit_bytes = 100};
        put(requests[i].key, requests[i].key);
    }
    if (list("manifests/", &keys)) {
        assert_int_equal(keys.count, count);
        for (size_t i = 0; i < count; i++)
            assert_string_equal(keys.keys[i], requests[i].key);
        key_list_free(&keys);
    }
    fetch_own_keys(store, requests, count);
}

static void nothing_is_sent_after_a_stop(void **state)
{
    (void)state;
    begin("chain");
    stop_request();
    read_fails(store, "lineage.json", ERROR_STOPPED);
    assert_int_equal(store->counts.requests, 0);
}

static void read_only_store(void **state)
{
    (void)state;
    begin("chain");
    put("lineage.json", "kept");
    if (kind->place == ON_REAL_S3) {
        assert_int_equal(test_bucket_try("PUT", bucket, "written"), 403);
    } else if (kind->place == ON_DISK) {
        require(env_shell(NULL, "chmod -R a-w '%s/%s'", directory, prefix) == 0);
    }
    read_equals(store, "lineage.json", NULL, "kept");
    require(env_shell(NULL, "chmod -R u+w '%s'", directory) == 0);
}

/* TEST_S3_SIGV4_ONLY=1 is for a server, such as Garage, that libs3 cannot sign for. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(an_object_arrives_whole, end),
        cmocka_unit_test_teardown(missing_and_empty_are_different_answers, end),
        cmocka_unit_test_teardown(a_change_of_the_same_size_is_noticed, end),
        cmocka_unit_test_teardown(the_size_can_be_read_alone, end),
        cmocka_unit_test_teardown(the_limit_is_exact, end),
        cmocka_unit_test_teardown(a_key_never_leaves_the_root, end),
        cmocka_unit_test_teardown(prefix_with_space_equals_plus_accent_and_percent, end),
        cmocka_unit_test_teardown(a_listing_is_sorted_and_keeps_to_its_prefix, end),
        cmocka_unit_test_teardown(one_level_is_listed_and_a_folder_is_a_store, end),
        cmocka_unit_test_teardown(a_key_is_found_however_it_was_escaped, end),
        cmocka_unit_test_teardown(more_keys_than_fit_a_page_are_listed_and_fetched, end),
        cmocka_unit_test_teardown(nothing_is_sent_after_a_stop, end),
        cmocka_unit_test_teardown(read_only_store, end),
    };
    int failures = 0;

    directory = env_temp_dir();
    server = http_server_start(directory);
    for (kind = kinds; kind < kinds + ARRAY_LEN(kinds); kind++) {
        print_message("%s\n", kind->name);
        test_aws_reset();
        bucket = NULL;
        if (!is_libs3() || !env_number("TEST_S3_SIGV4_ONLY", 0))
            failures += cmocka_run_group_tests_name(kind->name, tests, NULL, NULL);
    }
    http_server_stop(server);
    return failures;
}
