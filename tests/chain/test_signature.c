#include "base/log.h"
#include "base/text.h"
#include "chain/crypto/canon.h"
#include "chain/crypto/fingerprint.h"
#include "chain/crypto/signature.h"
#include "chain/survey.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define VECTOR_MANIFEST                                                                   \
    "{\"format_version\":6,\"created_at\":\"2026-01-02T03:04:05Z\",\"source_engine\":"    \
    "\"postgres\",\"schema\":{\"Tables\":[],\"Views\":null,\"Sequences\":null},\"kind\":" \
    "\"full\",\"backup_id\":\"f1723a7bbafc6821\"}"
#define VECTOR_CATALOG                                                                    \
    "{\"format_version\":1,\"source_engine\":\"postgres\",\"restorable_from_segment\":0," \
    "\"segments\":[{\"segment_id\":\"f1723a7bbafc6821\",\"full_manifest_path\":"          \
    "\"manifest.json\"}]}"

static const char *signature_text(const char *canon, const char *scheme, size_t sequence,
                                  size_t chunk_count, const char *mac)
{
    return env_text("{\"canon_version\":\"%s\",\"scheme\":\"%s\",\"sequence\":%zu,"
                    "\"chunk_count\":%zu,\"mac\":\"%s\"}",
                    canon, scheme, sequence, chunk_count, mac);
}

static Object object_of(const char *text)
{
    return (Object){.status = OBJECT_FOUND, .body = {(char *)text, strlen(text), 0}};
}

static void the_test_vectors_verify(void **state)
{
    (void)state;
    KeyOptions keys = keys_with_passphrase("pw");
    Object of_catalog = object_of(
        signature_text(CANON_CATALOG "3", "hmac-kek", 1, 0,
                       "3739ea9384f90f9f8514d3629a4a475613e3f0d98e041a8e3db9569276736fd6"));
    Object of_manifest = object_of(
        signature_text(CANON_MANIFEST "5", "hmac-kek", 0, 0,
                       "587d62c31364258611a75cff9ddd7d936476f41c859548165063c6fee2240f46"));
    ChainKey root = {
        .kek_mode = KEK_PASSPHRASE,
        .derivation = {
            {"\xae\xd9\x77\x7c\xde\x2e\x7b\x10\x21\xe7\xc5\xe4\x78\xb4\x40\xeb", 16}, 65536, 3, 4}};
    Signing signing = {0};
    Manifest manifest;
    Error err = {0};
    Keyring *keyring = keyring_open(&keys, &err);
    Catalog *catalog = catalog_parse(slice_of(VECTOR_CATALOG), &err);

    require_ok(catalog && manifest_open(slice_of(VECTOR_MANIFEST), &manifest, &err), err);
    require_ok(signature_adopt_scheme(&signing, &of_catalog, &err), err);
    require_ok(signing_take_key(&signing, keyring, &root, &err), err);
    assert_true(signing.verified);
    require_ok(signature_check_catalog(&signing, catalog, &of_catalog, &err), err);
    require_ok(signature_check_manifest(&signing, &manifest, 0, &of_manifest, &err), err);
    manifest_close(&manifest);
    catalog_release(catalog);
    keyring_close(keyring);
}

static void older_versions_leave_out_the_scheme_the_table_and_the_schema(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("");
    Manifest manifest;
    Error err = {0};

    require_ok(manifest_open(slice_of(chain_rig_object(rig, "manifest.json")), &manifest, &err),
               err);
    for (int version = 2; version <= 5; version++) {
        Buffer canon = {0};
        require_ok(canon_manifest(&manifest, version, "hmac-kek", 0, &canon, &err), err);
        const char *text = buffer_text(&canon);
        assert_true(text_starts_with(text, env_text("24:sluice-manifest-canon/v%d\n%s14:format_ver",
                                                    version,
                                                    version >= 3 ? "6:scheme\n8:hmac-kek\n" : "")));
        assert_int_equal(text_ends_with(text, "\n1:1\n6:public\n1:t\n"), version >= 4);
        assert_int_equal(strstr(text, "\n6:schema\n") != NULL, version >= 5);
        buffer_free(&canon);
    }
    manifest_close(&manifest);
    chain_rig_free(rig);
}

static void fingerprints_equal_the_writers_schema_hashes(void **state)
{
    (void)state;
    const char *const stores[] = {"pagila/store",  "types/store",      "tricky/store",
                                  "mariadb/store", "migrations/store", "migrations-stream/store"};

    for (size_t i = 0; i < ARRAY_LEN(stores); i++) {
        ChainRig *rig = chain_rig_real(stores[i]);
        const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
        for (size_t j = 0; j < chain->link_count; j++) {
            Manifest manifest;
            Error err = {0};
            char fingerprint[65];
            Slice text = slice_of(chain_rig_object(rig, chain->links[j]->key));
            require_ok(manifest_open(text, &manifest, &err), err);
            fingerprint_schema(manifest.schema, fingerprint);
            assert_contains(text.data, env_text("\"schema_hash\":\"%s\"", fingerprint));
            manifest_close(&manifest);
        }
        chain_rig_free(rig);
    }
}

static KeyOptions real_public_key(void)
{
    return (KeyOptions){.verify_key_file = env_chain("signed-ed25519/verify.pem")};
}

static ChainRig *signed_rig(void)
{
    ChainRig *rig = chain_rig_real("signed-ed25519/store");
    KeyOptions keys = real_public_key();

    chain_rig_restart(rig, &keys);
    return rig;
}

static const char *signature_key(ChainRig *rig, size_t link)
{
    return env_text("%s.sig", chain_rig_key(rig, link));
}

/* A key pair made by openssl, which also signs with it. */
typedef struct {
    const char *name; /* the scheme */
    const char *generate, *sign;
    int version;
} SchemeCase;

#define EC(curve) "EC -pkeyopt ec_paramgen_curve:" curve
#define PSS " -pkeyopt rsa_padding_mode:pss -pkeyopt rsa_pss_saltlen:"

static const SchemeCase schemes[] = {
    {"ed25519", "ED25519", "", 3},
    {"kms/ed25519", "ED25519", "", 4},
    {"kms/ecdsa-p256", EC("P-256"), "-digest sha256", 5},
    {"kms/ecdsa-p384", EC("P-384"), "-digest sha384", 5},
    {"kms/ecdsa-p521", EC("P-521"), "-digest sha512", 5},
    {"kms/rsa-pss-256", "RSA", "-digest sha256" PSS "digest", 5},
    {"kms/rsa-pss-384", "RSA", "-digest sha384" PSS "max", 5},
    {"kms/rsa-pss-512", "RSA", "-digest sha512" PSS "20", 5},
};

typedef struct {
    const SchemeCase *scheme;
    const char *dir;
    KeyOptions keys;
} Signer;

static Signer signer_new(const SchemeCase *scheme)
{
    const char *dir = env_temp_dir();

    require(env_shell(NULL,
                      "cd '%s' && openssl genpkey -quiet -algorithm %s -out private && "
                      "openssl pkey -in private -pubout -out public",
                      dir, scheme->generate) == 0);
    return (Signer){scheme, dir, {.verify_key_file = env_text("%s/public", dir)}};
}

/* Frees message. */
static const char *sign(const Signer *signer, Buffer *message)
{
    env_write_file(env_text("%s/message", signer->dir), buffer_slice(message));
    buffer_truncate(message, 0);
    require(env_shell(message,
                      "cd '%s' && openssl pkeyutl -sign -rawin -inkey private -in message %s | "
                      "od -An -v -tx1 | tr -d ' \\n'",
                      signer->dir, signer->scheme->sign) == 0);
    const char *hex = env_text("%s", buffer_text(message));
    buffer_free(message);
    return hex;
}

static void sign_link(const Signer *signer, ChainRig *rig, size_t link)
{
    const SchemeCase *scheme = signer->scheme;
    Buffer message = {0};
    Manifest manifest;
    Error err = {0};

    require_ok(
        manifest_open(slice_of(chain_rig_object(rig, chain_rig_key(rig, link))), &manifest, &err) &&
            canon_manifest(&manifest, scheme->version, scheme->name, link, &message, &err),
        err);
    const char *text = signature_text(env_text(CANON_MANIFEST "%d", scheme->version), scheme->name,
                                      link, canon_chunk_count(&manifest), sign(signer, &message));
    memory_store_put(rig->memory, signature_key(rig, link), slice_of(text));
    manifest_close(&manifest);
}

/* Signs the links from first on, and then the catalog. */
static void sign_chain(const Signer *signer, ChainRig *rig, size_t first)
{
    Buffer message = {0};
    Error err = {0};
    Catalog *catalog = catalog_parse(slice_of(chain_rig_object(rig, CATALOG_KEY)), &err);

    require_ok(catalog, err);
    for (size_t i = first; i < catalog->link_count; i++)
        sign_link(signer, rig, i);
    canon_catalog(catalog, 3, signer->scheme->name, &message);
    const char *text = signature_text(CANON_CATALOG "3", signer->scheme->name, catalog->link_count,
                                      0, sign(signer, &message));
    memory_store_put(rig->memory, CATALOG_KEY ".sig", slice_of(text));
    catalog_release(catalog);
}

static void scheme_verifies_and_covers_schema_changes(void **state)
{
    Signer signer = signer_new(*state);
    ChainRig *rig = chain_rig_new("table u(id int pk); tx; link");

    sign_chain(&signer, rig, 0);
    chain_rig_restart(rig, &signer.keys);
    assert_true(chain_rig_tick(rig, WHOLE_CHAIN)->verified);
    chain_rig_edit(rig, chain_rig_key(rig, 1), "\"after\":{\"Schema\":\"public\"",
                   "\"after\":{\"Schema\":\"other\"");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNTRUSTED, "the manifest was changed");
    chain_rig_edit(rig, chain_rig_key(rig, 1), "\"after\"", "\"\\u0061fter\"");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "hides its \"after\"");
    chain_rig_free(rig);
}

static void real_chains_verify_with_their_keys_and_no_other(void **state)
{
    (void)state;
    ChainRig *ed25519 = signed_rig(), *hmac = chain_rig_real("signed-hmac/store");
    KeyOptions keys = keys_with_passphrase(RIG_PASSPHRASE);

    assert_true(chain_rig_tick(ed25519, WHOLE_CHAIN)->verified);
    chain_rig_restart(hmac, &keys);
    Anchor anchor = anchor_at(chain_rig_tick(hmac, WHOLE_CHAIN)->links[3]);
    chain_cache_drop(hmac->cache);
    assert_true(chain_rig_tick(hmac, &anchor)->verified);
    assert_int_equal(memory_store_count(hmac->memory, -1), 5);

    keys = keys_with_passphrase("wrong horse");
    chain_rig_restart(hmac, &keys);
    chain_rig_refuses(hmac, &anchor, ERROR_UNTRUSTED, "wrong passphrase");
    keys = signer_new(&schemes[0]).keys;
    chain_rig_restart(ed25519, &keys);
    chain_rig_refuses(ed25519, WHOLE_CHAIN, ERROR_UNTRUSTED, "wrong key");
    chain_rig_restart(hmac, &keys);
    chain_rig_refuses(hmac, WHOLE_CHAIN, ERROR_UNTRUSTED, "wrong key");
    chain_rig_free(ed25519);
    chain_rig_free(hmac);
}

static void with_no_key_a_signed_chain_loads_unless_signatures_are_required(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_real("signed-ed25519/store");
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);

    assert_true(chain->is_signed && !chain->verified);
    chain_rig_restart(rig, &(KeyOptions){.require_signature = true});
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNTRUSTED, "no key to check");
    chain_rig_free(rig);
}

static void a_stripped_signature(void **state)
{
    (void)state;
    ChainRig *rig = signed_rig();

    memory_store_delete(rig->memory, signature_key(rig, 1));
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, "stripped");
    memory_store_delete(rig->memory, "lineage.json.sig");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, "lineage.json: its signature is missing");
    for (size_t i = 0; i < 4; i++)
        memory_store_delete(rig->memory, signature_key(rig, i));
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNTRUSTED, "stripped");

    chain_rig_restart(rig, NULL);
    assert_false(chain_rig_tick(rig, WHOLE_CHAIN)->is_signed);
    chain_rig_refuses(rig, &(Anchor){.must_be_signed = true}, ERROR_UNTRUSTED, "stripped");
    chain_rig_free(rig);
}

static void a_signed_chain_cannot_do_without_its_catalog(void **state)
{
    (void)state;
    ChainRig *rig = signed_rig();

    memory_store_delete_all(rig->memory, "lineage.json");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, "lineage.json is missing");
    chain_rig_free(rig);
}

static void dropped_and_swapped_links_are_named(void **state)
{
    (void)state;
    ChainRig *rig = signed_rig();

    chain_rig_copy(rig, chain_rig_key(rig, 2), chain_rig_key(rig, 1));
    chain_rig_copy(rig, signature_key(rig, 2), signature_key(rig, 1));
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, "links were swapped");
    chain_rig_edit(rig, CATALOG_KEY, env_text(",\"%s\"", chain_rig_key(rig, 3)), "");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, "a link was dropped");
    chain_rig_free(rig);
}

typedef struct {
    const char *name;
    const char *key, *from, *to;
    ErrorKind kind;
    const char *message;
} TamperCase;

static const TamperCase tampers[] = {
    {"a changed schema", "manifest.json", "\"email\"", "\"mail\"", ERROR_UNTRUSTED,
     "the key is right but its signature does not fit"},
    {"a changed chunk", "manifest.json", "-0.jsonl", "-9.jsonl", ERROR_UNTRUSTED, "was changed"},
    {"a dropped chunk", "manifest.json", "\"chunks\"", "\"none\"", ERROR_UNSETTLED,
     "a chunk was dropped"},
    {"a changed catalog", CATALOG_KEY, "\"segment_id\":\"", "\"segment_id\":\"0", ERROR_UNSETTLED,
     "the catalog was changed"},
    {"a relabelled scheme", "manifest.json.sig", "ed25519", "hmac-kek", ERROR_UNTRUSTED,
     "in a chain signed with ed25519"},
    {"a lowered version", "manifest.json.sig", "/v5", "/v4", ERROR_UNTRUSTED, "does not fit"},
    {"an unknown version", "manifest.json.sig", "/v5", "/v6", ERROR_DAMAGED, "unsupported"},
    {"an unknown scheme", CATALOG_KEY ".sig", "ed25519", "kms/other", ERROR_DAMAGED, "unsupported"},
};

static void tampering_is_refused(void **state)
{
    const TamperCase *c = *state;
    ChainRig *rig = signed_rig();

    chain_rig_edit(rig, c->key, c->from, c->to);
    chain_rig_refuses(rig, WHOLE_CHAIN, c->kind, c->message);
    chain_rig_free(rig);
}

static void a_follower_waits_out_stale_signatures_at_a_constant_cost(void **state)
{
    (void)state;
    Signer signer = signer_new(&schemes[0]);
    ChainRig *rig = chain_rig_new("");

    chain_rig_restart(rig, &signer.keys);
    chain_rig_refuses(rig, NEWEST_FULL, ERROR_UNSETTLED, "no signature");
    chain_rig_write(rig, "tx; link; full; tx; link");
    sign_chain(&signer, rig, 0);
    Anchor anchor = anchor_at(chain_rig_tick(rig, NEWEST_FULL)->links[3]);
    chain_rig_tick(rig, &anchor);
    assert_int_equal(memory_store_count(rig->memory, -1), 2);

    chain_rig_write(rig, "tx; link");
    sign_chain(&signer, rig, 4);
    anchor = anchor_at(chain_rig_tick(rig, &anchor)->links[4]);
    assert_int_equal(memory_store_count(rig->memory, -1), 5);

    const char *const events[] = {"tx; link", "tx; grow", "prune 1"};
    for (size_t i = 0; i < ARRAY_LEN(events); i++) {
        chain_rig_write(rig, events[i]);
        chain_rig_refuses(rig, &anchor, ERROR_UNSETTLED, "stale");
        sign_chain(&signer, rig, 0);
        assert_true(chain_rig_tick(rig, &anchor)->verified);
    }
    chain_rig_free(rig);
}

static void count_signature_flaw(void *count, const Flaw *flaw)
{
    assert_int_equal(flaw->kind, FLAW_SIGNATURE);
    ++*(int *)count;
}

static void a_survey_goes_on_past_bad_signatures(void **state)
{
    (void)state;
    ChainRig *rig = signed_rig();
    Error err = {0};
    int count = 0;

    memory_store_delete(rig->memory, "lineage.json.sig");
    memory_store_delete(rig->memory, signature_key(rig, 2));
    chain_rig_edit(rig, "manifest.json", "\"email\"", "\"mail\"");
    const Chain *chain = chain_cache_survey(rig->cache, &(Anchor){.kind = FROM_START},
                                            count_signature_flaw, &count, &err);
    require_ok(chain, err);
    assert_int_equal(count, 3);
    assert_non_null(chain->links[0]);
    chain_rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_test_vectors_verify),
        cmocka_unit_test(older_versions_leave_out_the_scheme_the_table_and_the_schema),
        cmocka_unit_test(fingerprints_equal_the_writers_schema_hashes),
        cmocka_unit_test(real_chains_verify_with_their_keys_and_no_other),
        cmocka_unit_test(with_no_key_a_signed_chain_loads_unless_signatures_are_required),
        cmocka_unit_test(a_stripped_signature),
        cmocka_unit_test(a_signed_chain_cannot_do_without_its_catalog),
        cmocka_unit_test(dropped_and_swapped_links_are_named),
        cmocka_unit_test(a_follower_waits_out_stale_signatures_at_a_constant_cost),
        cmocka_unit_test(a_survey_goes_on_past_bad_signatures),
    };

    log_configure(LOG_ERROR, false);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(schemes, scheme_verifies_and_covers_schema_changes);
    failures += RUN_TABLE(tampers, tampering_is_refused);
    return failures;
}
