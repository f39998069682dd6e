#include "base/stop.h"
#include "base/text.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/sealer.h"
#include "tests/support/unit.h"

#define ROTATING \
    "tx; link; tx; link; row t id=0,v=b; full; tx; link; row t id=0,v=b; full; tx; link"

static void restart_with(ChainRig *rig, const char *passphrase)
{
    KeyOptions keys = keys_with_passphrase(passphrase);

    chain_rig_restart(rig, &keys);
}

static ChainRig *sealed_rig(const char *script, int version)
{
    ChainRig *rig = chain_rig_new(script);

    seal_chain(rig->memory, &(Sealing){.version = version, .passphrase = "pw"});
    restart_with(rig, "pw");
    return rig;
}

static void assert_unseals(ChainRig *rig)
{
    Buffer text = {0};
    Error err = {0};

    require_ok(chain_rig_unseal_all(rig, &text, &err), err);
    assert_true(text.size > 0);
    buffer_free(&text);
}

static void assert_unsealing_fails(ChainRig *rig, ErrorKind kind, const char *message)
{
    Error err = {0};

    assert_false(chain_rig_unseal_all(rig, NULL, &err));
    assert_contains(err.message, message);
    assert_int_equal(err.kind, kind);
}

static void the_test_vector_decrypts(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("");
    Buffer bytes = {0}, text = {0};
    Error err = {0};

    memory_store_delete_all(rig->memory, "");
    memory_store_put(
        rig->memory, "manifest.json",
        slice_of(
            "{\"format_version\":9,\"created_at\":\"2026-12-25T11:29:32.497757288Z\","
            "\"source_engine\":\"postgres\",\"schema\":{},\"chain_encryption\":{"
            "\"algorithm\":\"AES-256-GCM\",\"kek_mode\":\"passphrase-argon2id\",\"wrapped_cek\":"
            "\"uqzmmAaEfKoTVZBY9mozPFIT2ppN9yWtZR+ksI26bX0Id+ZEtnKtXenc8rMsp6EI1Oz0664jj6AAKJid\","
            "\"argon2id\":{\"salt\":\"rtl3fN4uexAh58XkeLRA6w==\",\"memory_kib\":65536,"
            "\"iterations\":3,\"parallelism\":4,\"key_len\":32}},\"tables\":[{"
            "\"schema\":\"public\",\"name\":\"t\",\"row_count\":1,\"chunks\":[{"
            "\"file\":\"chunks/public__t/public__t-0.jsonl.gz\",\"row_count\":1,\"sha256\":"
            "\"0000000000000000000000000000000000000000000000000000000000000000\","
            "\"encryption\":{\"algorithm\":\"AES-256-GCM\"}}]}]}"));
    require(
        text_base64_decode(slice_of("+GMsBuQqlR+WMnKCvJtAma2V/ySCN3n5WuNkArIlS9TjaFr+2nnj3er39dt"
                                    "QiHWKw9gVEqxsCniryJzxyUWbPMx8NjNayAs9nnnQZ63KfnyJpnE5yQ20AU"
                                    "fdyqM="),
                           &bytes));
    memory_store_put(rig->memory, "chunks/public__t/public__t-0.jsonl.gz", buffer_slice(&bytes));
    restart_with(rig, "pw");
    require_ok(chain_rig_unseal_all(rig, &text, &err), err);
    assert_string_equal(buffer_text(&text), "{\"_h\":1,\"columns\":[\"id\",\"v\"]}\n"
                                            "{\"id\":{\"_t\":\"i64\",\"v\":1},\"v\":\"a\"}\n");
    buffer_free(&bytes);
    buffer_free(&text);
    chain_rig_free(rig);
}

static void real_chains_need_their_passphrase_only_for_chunks(void **state)
{
    (void)state;
    const char *const stores[] = {"encrypted-per-chain/store", "encrypted-per-chunk/store"};

    for (size_t i = 0; i < ARRAY_LEN(stores); i++) {
        ChainRig *rig = chain_rig_real(stores[i]);
        const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);

        assert_true(chain->encrypted && chain->links[1]->encrypted);
        assert_false(keyring_can_unseal(NULL, chain->links[1]->chunks));
        assert_unsealing_fails(rig, ERROR_UNTRUSTED, "no passphrase was given");
        restart_with(rig, "wrong horse");
        assert_unsealing_fails(rig, ERROR_UNTRUSTED, "wrong passphrase");
        restart_with(rig, RIG_PASSPHRASE);
        assert_unseals(rig);
        chain_rig_free(rig);
    }
}

typedef struct {
    const char *name;
    int version;
    bool per_chunk;
} FormCase;

static const FormCase forms[] = {
    {"version 1 has no AAD", 1, false},     {"version 5 has lines", 5, false},
    {"version 7 adds the table", 7, false}, {"version 8 is like 7", 8, false},
    {"version 9 has lengths", 9, false},    {"version 15 is like 9", 15, false},
    {"version 5, per chunk", 5, true},      {"version 9, per chunk", 9, true},
};

/* Takes the first segment off the catalog and leaves its manifest, as prune does. */
static void drop_first_segment(ChainRig *rig)
{
    const char *catalog = chain_rig_object(rig, "lineage.json");
    const char *first = strstr(catalog, "{\"segment_id\"");

    require(first);
    const char *second = strstr(first + 1, "{\"segment_id\"");
    require(second);
    chain_rig_edit(rig, "lineage.json", env_text("%.*s", (int)(second - first), first), "");
}

static void form_decrypts_across_rotation_and_prune(void **state)
{
    const FormCase *c = *state;
    ChainRig *rig = chain_rig_new(ROTATING);
    Buffer plain = {0}, unsealed = {0};
    Error err = {0};

    require_ok(chain_rig_unseal_all(rig, &plain, &err), err);
    seal_chain(rig->memory, &(Sealing){c->version, c->per_chunk, .passphrase = "pw"});
    restart_with(rig, "pw");
    require_ok(chain_rig_unseal_all(rig, &unsealed, &err), err);
    assert_string_equal(buffer_text(&unsealed), buffer_text(&plain));

    drop_first_segment(rig);
    assert_unseals(rig);
    memory_store_delete(rig->memory, "manifest.json");
    restart_with(rig, "pw");
    if (c->per_chunk)
        assert_unseals(rig);
    else
        assert_unsealing_fails(rig, ERROR_UNTRUSTED, "tag does not fit");
    buffer_free(&plain);
    buffer_free(&unsealed);
    chain_rig_free(rig);
}

static void a_merged_segment_decrypts_with_or_without_the_root(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(ROTATING "; compact");

    seal_chain(rig->memory, &(Sealing){.version = 9, .passphrase = "pw"});
    chain_rig_copy(rig, chain_rig_key(rig, 0), "manifest.json");
    restart_with(rig, "pw");
    assert_unseals(rig);
    memory_store_delete(rig->memory, "manifest.json");
    restart_with(rig, "pw");
    assert_unseals(rig);
    chain_rig_free(rig);
}

static void a_restart_reads_the_root_once_for_its_key(void **state)
{
    (void)state;
    ChainRig *rig = sealed_rig(ROTATING, 9);
    Anchor anchor = anchor_at(chain_rig_tick(rig, WHOLE_CHAIN)->links[6]);
    Error err = {0};

    restart_with(rig, "pw");
    const Chain *chain = chain_rig_tick(rig, &anchor);
    assert_int_equal(memory_store_count(rig->memory, -1), 5);
    require_ok(keyring_try(rig->keyring, chain->links[6]->chunks, &err), err);
    chain_rig_tick(rig, &anchor);
    assert_int_equal(memory_store_count(rig->memory, -1), 2);
    chain_rig_free(rig);
}

static void a_plain_chunk_in_an_encrypted_chain(void **state)
{
    (void)state;
    ChainRig *rig = sealed_rig(ROTATING, 9);
    Anchor anchor = anchor_at(chain_rig_tick(rig, WHOLE_CHAIN)->links[6]);

    chain_rig_edit(rig, anchor.key, "\"encryption\"", "\"nothing\"");
    chain_rig_refuses(rig, &anchor, ERROR_UNTRUSTED, "is plain, in an encrypted chain");
    chain_rig_restart(rig, NULL);
    chain_rig_refuses(rig, &anchor, ERROR_UNTRUSTED, "is plain, in an encrypted chain");
    chain_rig_edit(rig, chain_rig_key(rig, 5), "\"chain_encryption\"", "\"nothing\"");
    chain_rig_refuses(rig, NEWEST_FULL, ERROR_UNTRUSTED, "a plain full in an encrypted chain");
    chain_rig_edit(rig, "manifest.json", "\"chain_encryption\"", "\"nothing\"");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNTRUSTED, "key was stripped");
    chain_rig_free(rig);
}

static void a_key_for_an_unencrypted_chain(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("tx; link");

    restart_with(rig, "pw");
    chain_rig_refuses(rig, NEWEST_FULL, ERROR_UNTRUSTED, "the chain is not encrypted");
    chain_rig_free(rig);
}

static void swapped_chunks_and_changed_chunks_give_no_plaintext(void **state)
{
    (void)state;
    ChainRig *rig = sealed_rig("tx; link; tx; link", 9);
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    const ChunkRef *chunk = chain->links[1]->chunks;

    for (int harm = 0; harm < 3; harm++) {
        Buffer bytes = {0};
        Error err = {0};

        require(memory_store_peek(rig->memory, chain->links[harm ? 1 : 2]->chunks->key, &bytes));
        if (harm == 1)
            bytes.data[bytes.size / 2] ^= 1;
        if (harm == 2)
            buffer_truncate(&bytes, 27);
        assert_false(keyring_unseal(rig->keyring, chunk, &bytes, &err));
        assert_int_equal(err.kind, ERROR_UNTRUSTED);
        assert_contains(err.message, "changed, or swapped");
        assert_int_equal(bytes.size, 0);
        assert_null(memmem(bytes.data, bytes.capacity, "tx_begin", 8));
        buffer_free(&bytes);
    }
    chain_rig_free(rig);
}

static void a_lowered_version_is_not_tried_in_another_form(void **state)
{
    (void)state;
    ChainRig *rig = sealed_rig("tx; link", 7);

    chain_rig_edit(rig, chain_rig_key(rig, 1), "\"format_version\":7", "\"format_version\":1");
    assert_unsealing_fails(rig, ERROR_UNTRUSTED, "tag does not fit");
    chain_rig_free(rig);
}

static void key_derivation_has_limits(void **state)
{
    (void)state;
    ChainRig *rig = sealed_rig("", 9);

    chain_rig_edit(rig, "manifest.json", "\"iterations\":1", "\"iterations\":65");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "iterations is 65, outside the limits");
    chain_rig_edit(rig, "manifest.json", "\"iterations\":65", "\"iterations\":1");
    chain_rig_edit(rig, "manifest.json", "\"memory_kib\":64", "\"memory_kib\":2097153");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "memory_kib is 2097153, outside the limits");
    chain_rig_free(rig);
}

/* Were the derivation waited for, its key would be found wrong instead. */
static void a_stop_does_not_wait_for_key_derivation(void **state)
{
    (void)state;
    ChainRig *rig = sealed_rig("", 9);
    Error err = {0};

    chain_rig_edit(rig, "manifest.json", "\"iterations\":1", "\"iterations\":64");
    chain_rig_edit(rig, "manifest.json", "\"memory_kib\":64", "\"memory_kib\":8192");
    const ChunkRef *chunk = chain_rig_tick(rig, WHOLE_CHAIN)->links[0]->chunks;
    stop_request();
    bool ok = keyring_try(rig->keyring, chunk, &err);
    stop_reset();
    assert_false(ok);
    assert_int_equal(err.kind, ERROR_STOPPED);
    chain_rig_free(rig);
}

static void a_passphrase_file_may_have_any_line_ending(void **state)
{
    (void)state;
    const char *const contents[] = {"pw", "pw\n", "pw\r\n", "pw\r", "pw \t\n\n"};
    const char *path = env_text("%s/passphrase", env_temp_dir());
    ChainRig *rig = sealed_rig("", 9);

    for (size_t i = 0; i < ARRAY_LEN(contents); i++) {
        env_write_file(path, slice_of(contents[i]));
        chain_rig_restart(rig, &(KeyOptions){.passphrase_file = path});
        assert_unseals(rig);
    }
    chain_rig_free(rig);
}

static void unusable_key_options_are_usage_errors_that_show_no_secret(void **state)
{
    (void)state;
    const char *blank = env_text("%s/blank", env_temp_dir());
    const KeyOptions options[] = {
        {.passphrase_env = "hunter2"},
        {.passphrase_env = "PATH", .passphrase_file = blank},
        {.passphrase_file = blank},
        {.passphrase_file = env_temp_dir()},
        {.passphrase_file = env_text("%s.absent", blank)},
        {.verify_key_file = blank},
    };

    env_write_file(blank, slice_of("\n"));
    for (size_t i = 0; i < ARRAY_LEN(options); i++) {
        Error err = {0};
        assert_null(keyring_open(&options[i], &err));
        assert_int_equal(err.kind, ERROR_USAGE);
        assert_null(strstr(err.message, "hunter2"));
    }
}

/* The binding, then the key: a wrap that a shell command can check and undo. */
static void wrap_in_the_open(Slice key, const char *binding, Buffer *out)
{
    buffer_puts(out, binding);
    buffer_append(out, key.data, key.size);
}

static void an_unwrap_command_gets_the_wrap_and_its_binding_once(void **state)
{
    (void)state;
    const char *const spellings[] = {"cat", "base64", "od -An -v -tx1 | tr -d ' \\n'"};
    const char *dir = env_temp_dir();
    ChainRig *rig = chain_rig_new("tx; link; tx; link");

    seal_chain(rig->memory,
               &(Sealing){9, .kek_mode = "gcp-kms", .kek_ref = "a key", .wrap = wrap_in_the_open});
    chain_rig_restart(rig, &(KeyOptions){0});
    assert_unsealing_fails(rig, ERROR_UNTRUSTED, "under the gcp-kms key a key");
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        const char *command = env_text(
            "cd '%s' && mkdir once%zu && cat >wrap && tail -c 32 wrap >key &&"
            "[ \"$TAILRACE_KEK_MODE, $TAILRACE_KEK_REF\" = 'gcp-kms, a key' ] &&"
            "printf %%s \"$TAILRACE_KEK_BINDING\" | cat - key | cmp - wrap && { %s; } <key",
            dir, i, spellings[i]);
        chain_rig_restart(rig, &(KeyOptions){.unwrap_command = command});
        assert_unseals(rig);
    }
    chain_rig_restart(rig, &(KeyOptions){.unwrap_command = "exit 7"});
    assert_unsealing_fails(rig, ERROR_TRANSIENT, "--unwrap-command: it ended with status 7");
    chain_rig_restart(rig, &(KeyOptions){.unwrap_command = "echo no"});
    assert_unsealing_fails(rig, ERROR_USAGE, "not a key");
    chain_rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_test_vector_decrypts),
        cmocka_unit_test(real_chains_need_their_passphrase_only_for_chunks),
        cmocka_unit_test(a_merged_segment_decrypts_with_or_without_the_root),
        cmocka_unit_test(a_restart_reads_the_root_once_for_its_key),
        cmocka_unit_test(a_plain_chunk_in_an_encrypted_chain),
        cmocka_unit_test(a_key_for_an_unencrypted_chain),
        cmocka_unit_test(swapped_chunks_and_changed_chunks_give_no_plaintext),
        cmocka_unit_test(a_lowered_version_is_not_tried_in_another_form),
        cmocka_unit_test(key_derivation_has_limits),
        cmocka_unit_test(a_stop_does_not_wait_for_key_derivation),
        cmocka_unit_test(a_passphrase_file_may_have_any_line_ending),
        cmocka_unit_test(unusable_key_options_are_usage_errors_that_show_no_secret),
        cmocka_unit_test(an_unwrap_command_gets_the_wrap_and_its_binding_once),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(forms, form_decrypts_across_rotation_and_prune);
    return failures;
}
