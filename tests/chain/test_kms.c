/* AWS KMS, against moto on loopback. */
#include <jansson.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "store/aws/service.h"
#include "tests/support/bucket.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/http_server.h"
#include "tests/support/sealer.h"
#include "tests/support/unit.h"

#define REGION "eu-west-2"

static pid_t moto;
static const char *endpoint, *key_name;

/* Takes request. Gives the string at member of the reply, under parent unless that is NULL. */
static const char *call_kms(const char *action, json_t *request, const char *parent,
                            const char *member)
{
    char *body = json_dumps(request, 0);
    AwsCall call = {.service = "kms",
                    .region = REGION,
                    .endpoint = endpoint,
                    .target = env_text("TrentService.%s", action),
                    .body = slice_of(body)};
    Buffer reply = {0};
    Error err = {0};
    long status;

    require_ok(aws_call(&call, &status, &reply, &err), err);
    assert_int_equal(status, 200);
    json_t *json = json_loads(buffer_text(&reply), 0, NULL);
    const json_t *value = json_object_get(parent ? json_object_get(json, parent) : json, member);
    require(json_is_string(value));
    const char *text = env_text("%s", json_string_value(value));
    json_decref(json);
    json_decref(request);
    buffer_free(&reply);
    free(body);
    return text;
}

/* moto picks a free port, and names it in its log. */
static const char *start_moto(void)
{
    const char *log = env_text("%s/log", env_temp_dir());
    const char *program = env_shell(NULL, "command -v moto_server >/dev/null") == 0
                              ? "moto_server"
                              : "/usr/bin/python3 -m moto.server";
    Buffer url = {0};

    if (strchr(program, ' ') && env_shell(&url, "/usr/bin/python3 -c 'import moto.server'") != 0) {
        buffer_free(&url);
        env_skip("moto");
    }
    const char *command = env_text("exec %s -H 127.0.0.1 -p 0 >'%s' 2>&1", program, log);
    env_write_file(log, slice_of(""));
    if ((moto = fork()) == 0) {
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    buffer_truncate(&url, 0);
    require(
        env_shell(&url,
                  "for i in $(seq 600); do grep -om1 'http://127.0.0.1:[1-9][0-9]*' '%s' && exit;"
                  "sleep 0.2; done; exit 1",
                  log) == 0);
    const char *found = env_text("%.*s", (int)url.size - 1, url.data);
    buffer_free(&url);
    return found;
}

static int stop_moto(void **state)
{
    (void)state;
    if (moto > 0 && kill(moto, SIGKILL) == 0)
        waitpid(moto, NULL, 0);
    return 0;
}

static void wrap_with_kms(Slice key, const char *binding, Buffer *out)
{
    Buffer plain = {0};

    text_base64_encode(key, &plain);
    json_t *request = json_pack("{s:s,s:s}", "KeyId", key_name, "Plaintext", plain.data);
    if (*binding)
        json_object_set_new(request, "EncryptionContext",
                            json_pack("{s:s}", "sluice_cek_binding", binding));
    require(
        text_base64_decode(slice_of(call_kms("Encrypt", request, NULL, "CiphertextBlob")), out));
    buffer_free(&plain);
}

static ChainRig *kms_rig(bool per_chunk)
{
    if (!endpoint) {
        endpoint = start_moto();
        key_name = call_kms("CreateKey", json_object(), "KeyMetadata", "Arn");
    }
    ChainRig *rig = chain_rig_new("tx; link; row t id=0,v=b; full; tx; link");
    seal_chain(rig->memory, &(Sealing){9, per_chunk, NULL, "aws-kms", key_name, wrap_with_kms});
    chain_rig_restart(rig, &(KeyOptions){.kms_endpoint = endpoint});
    return rig;
}

static void both_modes_decrypt(void **state)
{
    (void)state;
    for (int per_chunk = 0; per_chunk <= 1; per_chunk++) {
        ChainRig *rig = kms_rig(per_chunk);
        Buffer text = {0};
        Error err = {0};

        require_ok(chain_rig_unseal_all(rig, &text, &err), err);
        assert_contains(buffer_text(&text), "tx_commit");
        buffer_free(&text);
        chain_rig_free(rig);
    }
}

static void a_key_moved_to_another_manifest_is_refused(void **state)
{
    (void)state;
    ChainRig *rig = kms_rig(false);
    const char *root = strstr(chain_rig_object(rig, "manifest.json"), "\"wrapped_cek\"");
    Error err = {0};

    require(root);
    chain_rig_edit(rig, chain_rig_key(rig, 2), "\"wrapped_cek\"",
                   env_text("%.*s,\"was\"", (int)strcspn(root, ",}"), root));
    assert_false(chain_rig_unseal_all(rig, NULL, &err));
    assert_contains(err.message, "InvalidCiphertext");
    assert_int_equal(err.kind, ERROR_UNTRUSTED);
    chain_rig_free(rig);
}

static void a_refusal_may_pass_and_a_bad_region_is_never_called(void **state)
{
    (void)state;
    ChainRig *rig = kms_rig(false);
    HttpServer *server = http_server_start(env_temp_dir());
    Error err = {0};

    http_server_inject(server, "", -1,
                       (ServerFault){400, .body = "{\"__type\":\"AccessDeniedException\"}"});
    chain_rig_restart(
        rig, &(KeyOptions){.kms_endpoint = http_server_endpoint(server), .retry = {.attempts = 1}});
    assert_false(chain_rig_unseal_all(rig, NULL, &err));
    assert_contains(err.message, "AccessDeniedException");
    assert_int_equal(err.kind, ERROR_TRANSIENT);
    assert_contains(http_server_request(server, 0)->head, "/" REGION "/kms/aws4_request");

    chain_rig_edit(rig, "manifest.json", REGION, "not/a.region");
    chain_cache_drop(rig->cache);
    assert_false(chain_rig_unseal_all(rig, NULL, &err));
    assert_int_equal(err.kind, ERROR_DAMAGED);
    assert_int_equal(http_server_counts(server).requests, 1);
    http_server_stop(server);
    chain_rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_modes_decrypt),
        cmocka_unit_test(a_key_moved_to_another_manifest_is_refused),
        cmocka_unit_test(a_refusal_may_pass_and_a_bad_region_is_never_called),
    };

    test_aws_reset();
    setenv("AWS_ACCESS_KEY_ID", "test", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "test", 1);
    return cmocka_run_group_tests(tests, NULL, stop_moto);
}
