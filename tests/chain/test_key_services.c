/* Google Cloud KMS and Azure Key Vault, against a mock on loopback. It "wraps" a key by writing it
 * after its binding, so it can tell whether a request carries both as they were. */
#include <jansson.h>

#include "base/text.h"
#include "tests/support/bucket.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/sealer.h"
#include "tests/support/unit.h"

#define GOOGLE_KEY "projects/p/locations/eu/keyRings/r/cryptoKeys/k"
#define TOKEN_COMMAND "echo $TAILRACE_TOKEN_RESOURCE"

enum { KEY_SIZE = 32 };

static HttpServer *mock;
static ChainRig *rig;
static Buffer answer;

static void wrap_after_binding(Slice key, const char *binding, Buffer *out)
{
    buffer_printf(out, "\xfb\xff\xfe%s",
                  binding); /* bytes that differ between the base64 alphabets */
    buffer_append(out, key.data, key.size);
}

static void decode_member(const json_t *request, const char *name, bool for_urls, Buffer *out)
{
    const char *text = json_string_value(json_object_get(request, name));
    Buffer base64 = {0};

    for (; text && *text && !strchr(for_urls ? "+/=" : "-_", *text); text++)
        buffer_puts(&base64, *text == '-' ? "+" : *text == '_' ? "/" : (char[]){*text, 0});
    while (base64.size % 4)
        buffer_putc(&base64, '=');
    text_base64_decode(buffer_slice(&base64), out);
    buffer_free(&base64);
}

static void act_as_service(void *context, const ServerRequest *request, ServerFault *fault)
{
    json_t *json = json_loads(request->body, 0, NULL);
    bool is_azure = text_ends_with(request->key, "/unwrapkey");
    Buffer wrapped = {0}, binding = {0};

    (void)context;
    decode_member(json, is_azure ? "value" : "ciphertext", is_azure, &wrapped);
    decode_member(json, "additionalAuthenticatedData", false, &binding);
    bool fits = wrapped.size >= 3 + KEY_SIZE &&
                (is_azure || slice_equal((Slice){wrapped.data + 3, wrapped.size - 3 - KEY_SIZE},
                                         buffer_slice(&binding)));
    if (!fault->status && fits) {
        buffer_truncate(&answer, 0);
        buffer_printf(&answer, "{\"%s\": \"", is_azure ? "value" : "plaintext");
        (is_azure ? text_base64url_encode : text_base64_encode)(
            (Slice){wrapped.data + wrapped.size - KEY_SIZE, KEY_SIZE}, &answer);
        buffer_puts(&answer, "\"}");
        fault->body = answer.data;
    } else if (!fault->status) {
        *fault = (ServerFault){400, .body = "{\"error\": {\"status\": \"INVALID_ARGUMENT\", "
                                            "\"message\": \"Decryption failed\"}}"};
    }
    buffer_free(&wrapped);
    buffer_free(&binding);
    json_decref(json);
}

static int set_up(void **state)
{
    (void)state;
    test_aws_reset();
    mock = http_server_start(env_temp_dir());
    http_server_set_hook(mock, act_as_service, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    http_server_stop(mock);
    if (rig)
        chain_rig_free(rig);
    rig = NULL;
    buffer_free(&answer);
    return 0;
}

static void seal(int version, bool per_chunk, const char *mode, const char *key)
{
    if (rig)
        chain_rig_free(rig);
    rig = chain_rig_new("tx; link; row t id=0,v=b; full; tx; link");
    seal_chain(rig->memory, &(Sealing){version, per_chunk, NULL, mode, key, wrap_after_binding});
}

static Error unseal(KeyOptions keys, ErrorKind kind)
{
    Buffer text = {0};
    Error err = {0};

    keys.kms_endpoint = http_server_endpoint(mock);
    keys.retry = (RetryPolicy){.attempts = 4, .first_pause_ms = 1, .patience_ms = 60000};
    http_server_reset(mock);
    chain_rig_restart(rig, &keys);
    if (chain_rig_unseal_all(rig, &text, &err))
        assert_contains(buffer_text(&text), "tx_commit");
    if (err.kind != kind)
        stop_test("the outcome is %s: %s", error_kind_name(err.kind), err.message);
    buffer_free(&text);
    return err;
}

static const ServerRequest *first_call(void)
{
    const ServerRequest *request = http_server_request(mock, 0);

    require(request);
    return request;
}

static const KeyOptions with_token = {.token_command = TOKEN_COMMAND};

static void google_decrypts_with_the_binding_of_each_format(void **state)
{
    static const int versions[] = {4, 6, 9};

    (void)state;
    for (size_t i = 0; i < 2 * ARRAY_LEN(versions); i++) {
        seal(versions[i / 2], i % 2, "gcp-kms", GOOGLE_KEY "/cryptoKeyVersions/3");
        unseal(with_token, ERROR_NONE);
        assert_string_equal(first_call()->key, "/v1/" GOOGLE_KEY ":decrypt");
        assert_contains(first_call()->head,
                        "Bearer https://www.googleapis.com/auth/cloud-platform");
    }
    unseal((KeyOptions){.token_command = TOKEN_COMMAND, .google_key = GOOGLE_KEY "2"}, ERROR_NONE);
    assert_string_equal(first_call()->key, "/v1/" GOOGLE_KEY "2:decrypt");
}

static void google_refuses_a_key_moved_to_another_manifest(void **state)
{
    (void)state;
    seal(9, false, "gcp-kms", GOOGLE_KEY);
    const char *root = strstr(chain_rig_object(rig, "manifest.json"), "\"wrapped_cek\"");
    require(root);
    chain_rig_edit(rig, chain_rig_key(rig, 2), "\"wrapped_cek\"",
                   env_text("%.*s,\"was\"", (int)strcspn(root, ",}"), root));
    assert_contains(unseal(with_token, ERROR_UNTRUSTED).message, "Decryption failed");
}

static void google_is_not_called_without_credentials_or_a_proper_name(void **state)
{
    (void)state;
    seal(9, false, "gcp-kms", GOOGLE_KEY);
    assert_contains(unseal((KeyOptions){0}, ERROR_UNTRUSTED).hint,
                    "GOOGLE_APPLICATION_CREDENTIALS");
    seal(9, false, "gcp-kms", GOOGLE_KEY "/../other");
    unseal(with_token, ERROR_DAMAGED);
    assert_int_equal(http_server_counts(mock).requests, 0);
}

static KeyOptions with_vault(const char *key)
{
    return (KeyOptions){.token_command = TOKEN_COMMAND,
                        .azure_vault = env_text("%s%s", http_server_endpoint(mock), key)};
}

static void only_the_vault_that_the_user_names_is_called(void **state)
{
    HttpServer *recorded = http_server_start(env_temp_dir());

    (void)state;
    seal(9, false, "azure-kms", env_text("%s/keys/k/v1", http_server_endpoint(recorded)));
    assert_contains(unseal(with_token, ERROR_UNTRUSTED).hint, "--azure-key-vault-id");
    unseal(with_vault(""), ERROR_NONE);
    assert_int_equal(http_server_counts(recorded).requests, 0);
    assert_contains(first_call()->head, "Bearer https://vault.azure.net\r");
    assert_contains(first_call()->body, "\"alg\":\"RSA-OAEP-256\"");
    http_server_stop(recorded);
}

static void the_chain_supplies_what_the_user_left_out(void **state)
{
    static const char *const cases[][3] = {
        /* recorded, named, called */
        {"/keys/k/v1", "/", "/keys/k/v1/unwrapkey"},
        {"/keys/k/v1", "/keys/k", "/keys/k/v1/unwrapkey"},
        {"/keys/k/v1", "/keys/k/v2/", "/keys/k/v2/unwrapkey"},
        {"/keys/k/v1", "/keys/copy", "/keys/copy/unwrapkey"},
        {"/keys/k", "", "/keys/k/unwrapkey"},
        {"/keys/k/..", "/keys/k", "/keys/k/unwrapkey"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        KeyOptions keys = with_vault(cases[i][1]);

        keys.azure_algorithm = "A256KW";
        seal(9, i % 2, "azure-kms", env_text("%s%s", http_server_endpoint(mock), cases[i][0]));
        unseal(keys, ERROR_NONE);
        assert_string_equal(first_call()->key, cases[i][2]);
        assert_contains(first_call()->body, "\"alg\":\"A256KW\"");
    }
}

static void a_malformed_vault_or_key_is_a_mistake(void **state)
{
    static const KeyOptions wrong[] = {
        {.azure_vault = "shop"},
        {.azure_vault = "http://shop.vault.test/keys/k"},
        {.azure_vault = "https://shop.vault.test/secrets/k"},
        {.azure_vault = "https://shop.vault.test", .azure_algorithm = "a\"b"},
        {.google_key = "keyRings/r/cryptoKeys/k"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(wrong); i++) {
        Error err = {0};

        assert_null(keyring_open(&wrong[i], &err));
        assert_int_equal(err.kind, ERROR_USAGE);
    }
}

static void an_outage_is_retried_and_a_denial_may_pass(void **state)
{
    (void)state;
    for (int is_azure = 0; is_azure <= 1; is_azure++) {
        KeyOptions keys = is_azure ? with_vault("/keys/k") : with_token;

        seal(9, false, is_azure ? "azure-kms" : "gcp-kms", GOOGLE_KEY);
        unseal(keys, ERROR_NONE);
        size_t calls = http_server_counts(mock).requests;
        http_server_inject(mock, "", 3, (ServerFault){.status = 429});
        unseal(keys, ERROR_NONE);
        assert_int_equal(http_server_counts(mock).requests, calls + 3);

        http_server_inject(mock, "", 3,
                           (ServerFault){403, .body = "{\"error\": {\"message\": \"Not you.\"}}"});
        Error err = unseal(keys, ERROR_TRANSIENT);
        assert_contains(err.message, "HTTP 403 (Not you)");
        assert_contains(err.hint, "the role");
    }
}

#define MOCK_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MOCK_TEST(google_decrypts_with_the_binding_of_each_format),
        MOCK_TEST(google_refuses_a_key_moved_to_another_manifest),
        MOCK_TEST(google_is_not_called_without_credentials_or_a_proper_name),
        MOCK_TEST(only_the_vault_that_the_user_names_is_called),
        MOCK_TEST(the_chain_supplies_what_the_user_left_out),
        MOCK_TEST(a_malformed_vault_or_key_is_a_mistake),
        MOCK_TEST(an_outage_is_retried_and_a_denial_may_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
