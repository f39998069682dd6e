/* Azure's accounts: where the variables lead, and what Azurite makes of the signatures. */
#include "base/scan.h"
#include "store/azure/account.h"
#include "store/driver.h"
#include "tests/store/rig.h"
#include "tests/support/emulator.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define ACCOUNT "AZURE_STORAGE_ACCOUNT=me|"
#define CONNECTION "AZURE_STORAGE_CONNECTION_STRING="

typedef struct {
    const char *name;
    const char *query;
    const char *variables; /* with a | between them */
    const char *outcome;   /* the endpoint, or a part of the message */
    AzureLogin login;
    bool refused;
} AccountCase;

static const AccountCase accounts[] = {
    {"an account alone", "", ACCOUNT, "https://me.blob.core.windows.net", LOGIN_ENTRA},
    {"the URL outranks the variables", "storage_account=you&domain=blob.test&protocol=http",
     ACCOUNT "AZURE_STORAGE_DOMAIN=other|AZURE_STORAGE_KEY=aGk=", "http://you.blob.test",
     LOGIN_SHARED_KEY},
    {"a CDN has no account in its name", "cdn=true&domain=cdn.test", ACCOUNT, "https://cdn.test",
     LOGIN_ENTRA},
    {"an emulator has it in the path", "domain=azurite:1",
     ACCOUNT "AZURE_STORAGE_IS_LOCAL_EMULATOR=1", "https://azurite:1/me", LOGIN_ENTRA},
    {"a key outranks a SAS", "",
     ACCOUNT "AZURE_STORAGE_KEY=\"aGk=\"\r|AZURE_STORAGE_SAS_TOKEN=sig=x",
     "https://me.blob.core.windows.net", LOGIN_SHARED_KEY},
    {"a SAS outranks a connection string", "",
     "AZURE_STORAGE_SAS_TOKEN=https://me.test/?sig=x|" CONNECTION "AccountName=me;BlobEndpoint=x",
     "https://me.blob.core.windows.net", LOGIN_SAS},
    {"a connection string with a key", "",
     CONNECTION
     "DefaultEndpointsProtocol=http; accountname=me;AccountKey=aGk=;EndpointSuffix=cn.test;",
     "http://me.blob.cn.test", LOGIN_SHARED_KEY},
    {"a connection string with a SAS", "",
     "AZURE_STORAGEBLOB_CONNECTIONSTRING=BlobEndpoint=https://b.test/"
     ";SharedAccessSignature=a=1&sig=x",
     "https://b.test", LOGIN_SAS},
    {"no account", "", "", "account is not given", .refused = true},
    {"a key that is cut", "", ACCOUNT "AZURE_STORAGE_KEY=hunter2", "base64", .refused = true},
    {"a SAS that the shell cut at its first &", "", ACCOUNT "AZURE_STORAGE_SAS_TOKEN=sv=hunter2",
     "does not hold", .refused = true},
    {"a SAS in the URL", "sig=hunter2", ACCOUNT, "unknown parameter \"sig\"", .refused = true},
    {"a connection string with no secret", "", CONNECTION "AccountName=hunter2", "neither",
     .refused = true},
};

/* Nothing is sent. */
static void the_settings_lead_to_an_endpoint(void **state)
{
    const AccountCase *c = *state;
    AzureAccount account;
    Error err = {0};

    for (Slice rest = slice_of(c->variables); rest.size;) {
        Slice value = scan_until(&rest, '|'), name = scan_until(&value, '=');
        setenv(env_text("%.*s", (int)name.size, name.data),
               env_text("%.*s", (int)value.size, value.data), 1);
    }
    bool ok =
        azure_account_parse(env_text("azblob://box/p?%s", c->query), &rig.options, &account, &err);
    if (c->refused) {
        assert_int_equal(err.kind, ERROR_USAGE);
        assert_contains(err.message, c->outcome);
        assert_keeps_secret(&err, "hunter2");
    } else {
        require_ok(ok, err);
        assert_string_equal(account.endpoint, c->outcome);
        assert_int_equal(account.login, c->login);
    }
    azure_account_free(&account);
}

static void use_connection_string(const char *key)
{
    setenv("AZURE_STORAGE_CONNECTION_STRING",
           env_text("AccountName=tailrace;AccountKey=%s;BlobEndpoint=%s;", key,
                    env_need("TEST_AZURE_ENDPOINT")),
           1);
}

/* Unlike S3's, Azure's signature covers Range and If-Match. */
static void azurite_gives_the_rest_of_a_blob_that_has_not_changed(void **state)
{
    const char *folder = emulator_new_folder();
    Partial partial = {0};
    Request request = {.key = "chunk", .limit_bytes = MIB, .partial = &partial};
    Object object = {0};
    Error err = {0};

    (void)state;
    emulator_put(EMULATOR_AZURE, env_text("%s/chunk", folder), slice_of("first half, second half"));
    use_connection_string(env_need("TEST_AZURE_KEY"));
    rig_open(env_text("azblob://box/%s", folder));
    partial.validator = read_equals(rig.store, "chunk", NULL, "first half, second half").validator;
    buffer_puts(&partial.body, "FIRST HALF");
    require_ok(rig.store->ops->get(rig.store, &request, &object, &err), err);
    assert_string_equal(object.body.data, "FIRST HALF, second half");
    buffer_free(&object.body);

    emulator_put(EMULATOR_AZURE, env_text("%s/chunk", folder), slice_of("quite another version"));
    buffer_puts(&partial.body, "FIRST HALF");
    require_ok(rig.store->ops->get(rig.store, &request, &object, &err), err);
    assert_string_equal(object.body.data, "quite another version");
    assert_int_equal(rig.store->counts.by_status[412], 1);
    buffer_free(&object.body);
}

static void azurite_names_a_wrong_key_and_a_wrong_container(void **state)
{
    (void)state;
    use_connection_string("d3Jvbmc=");
    rig_open("azblob://box");
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_TRANSIENT).hint, "name and key");
    use_connection_string(env_need("TEST_AZURE_KEY"));
    rig_open("azblob://other");
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_USAGE).message,
                    "the container other does not exist");
}

static void a_private_container_is_not_an_empty_one(void **state)
{
    (void)state;
    rig_open_at_server("azblob://bucket");
    http_server_inject(rig.server, "", 1,
                       (ServerFault){404, .headers = "x-ms-error-code: ResourceNotFound\r\n"});
    assert_contains(read_fails(rig.store, "lineage.json", ERROR_TRANSIENT).hint, "no credentials");
}

static void an_empty_page_does_not_end_a_listing(void **state)
{
    Error err = {0};
    KeyList keys;

    (void)state;
    rig_open_at_server("azblob://bucket");
    http_server_inject(rig.server, "", 1,
                       (ServerFault){.body = "<EnumerationResults><Blobs/><NextMarker>a"
                                             "</NextMarker></EnumerationResults>"});
    require_ok(store_list(rig.store, "", &keys, &err), err);
    assert_int_equal(keys.count, 1);
    key_list_free(&keys);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(azurite_gives_the_rest_of_a_blob_that_has_not_changed),
        RIG_TEST(azurite_names_a_wrong_key_and_a_wrong_container),
        RIG_TEST(a_private_container_is_not_an_empty_one),
        RIG_TEST(an_empty_page_does_not_end_a_listing),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    return failures +
           RUN_TABLE_WITH(accounts, the_settings_lead_to_an_endpoint, rig_set_up, rig_tear_down);
}
