#include "chain/heartbeat.h"
#include "chain/summary.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define ID_LINES                                                                          \
    "v=1\ncreated_at=2026-12-25T11:29:32.497757288Z\nsource_engine=postgres\nkind=full\n" \
    "end_position_engine=postgres\n"                                                      \
    "end_position_token={\"slot\":\"sluice_slot\",\"lsn\":\"0/444CA30\"}\n"               \
    "cdc_position_commits_after_rows=false"
#define REDACTION "\"redaction\":{\"rule_count\":1,\"fingerprint\":\"ab\"},"

typedef struct {
    const char *name;
    int version;
    const char *members;
    const char *id; /* or, if NULL, the hash of these lines */
    const char *lines;
    bool accepted;
} IdCase;

static const IdCase ids[] = {
    {"version 1", 1, "", "71703e3013310969", NULL, true},
    {"version 8 hashes one more line", 8, "", "f28b1579e59985cf", NULL, true},
    {"version 9 needs that line", 9, "", "71703e3013310969", NULL, false},
    {"version 10 hashes the redaction", 10, REDACTION, NULL, ID_LINES "\nredaction_fingerprint=ab",
     true},
    {"a redaction cannot be added", 10, REDACTION, NULL, ID_LINES, false},
    {"a redaction cannot be removed", 10, "", NULL, ID_LINES "\nredaction_fingerprint=ab", false},
    {"version 15, with an empty redaction line", 15, "\"apply_identity\":true,", NULL,
     ID_LINES "\nredaction_fingerprint=", true},
    {"version 15, with no redaction line", 15, "", NULL, ID_LINES, true},
};

static Summary *summarise(int version, const char *members, const char *id, Pools *pools,
                          Error *err)
{
    const char *text = env_text(
        "{\"format_version\":%d,%s\"created_at\":\"2026-12-25T12:29:32.497757288+01:00\","
        "\"source_engine\":\"postgres\",\"schema\":{},\"backup_id\":\"%s\",\"end_position\":"
        "{\"Engine\":\"postgres\",\"Token\":"
        "\"{\\\"slot\\\":\\\"sluice_slot\\\",\\\"lsn\\\":\\\"0/444CA30\\\"}\"}}",
        version, members, id);
    Manifest manifest;

    require_ok(manifest_open(slice_of(text), &manifest, err), *err);
    Summary *summary = summary_new(&manifest, "manifest.json", &(Segment){.dir = ""}, pools, err);
    manifest_close(&manifest);
    return summary;
}

static void id_is_checked(void **state)
{
    const IdCase *c = *state;
    const char *id = c->id ? c->id : env_text("%.16s", digest_text(slice_of(c->lines)).text);
    Pools pools = {0};
    Error err = {0};

    Summary *summary = summarise(c->version, c->members, id, &pools, &err);
    assert_int_equal(summary != NULL, c->accepted);
    if (summary)
        assert_int_equal(summary->link.redacted, strcmp(c->members, REDACTION) == 0);
    else
        assert_contains(err.message, "backup_id");
    summary_release(summary);
}

static void an_old_full_has_its_id_computed(void **state)
{
    (void)state;
    Pools pools = {0};
    Error err = {0};
    Summary *summary = summarise(1, "", "", &pools, &err);

    require_ok(summary, err);
    assert_string_equal(summary->link.id, "71703e3013310969");
    summary_release(summary);
}

static void a_full_of_a_dump_or_a_flat_file_is_read(void **state)
{
    static const struct {
        const char *engine;
        Dialect dialect;
    } sources[] = {{"mydumper", DIALECT_MYSQL},
                   {"d1", DIALECT_SQLITE},
                   {"csv", DIALECT_SQLITE},
                   {"tsv", DIALECT_SQLITE},
                   {"ndjson", DIALECT_SQLITE}};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(sources); i++) {
        ChainRig *rig = chain_rig_new("");
        chain_rig_edit(rig, "manifest.json", "\"postgres\"", env_text("\"%s\"", sources[i].engine));
        chain_rig_edit(rig, "manifest.json", "\"backup_id\"", "\"former_id\"");
        const Link *full = chain_rig_tick(rig, WHOLE_CHAIN)->links[0];
        assert_int_equal(full->schema->dialect, sources[i].dialect);
        chain_rig_free(rig);
    }
}

static void a_fill_counts_unless_it_was_skipped(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("table t(id int pk, v text, w int); tx; link");
    const char *key = chain_rig_key(rig, 1);

    chain_rig_edit(rig, key, "\"kind\":\"alter_table\"",
                   "\"kind\":\"alter_table\",\"add_column_fill\":{\"columns\":[\"w\"],\"rows\":3}");
    const Delta *delta = chain_rig_tick(rig, WHOLE_CHAIN)->links[1]->deltas;
    assert_int_equal(delta->kind, DELTA_ALTER_TABLE);
    assert_int_equal(delta->after->column_count, delta->before->column_count + 1);
    assert_true(names_contain(delta->filled, "w"));
    assert_int_equal(delta->fill_rows, 3);

    chain_rig_edit(rig, key, "\"rows\":3", "\"skipped\":\"no primary key\"");
    assert_int_equal(chain_rig_tick(rig, WHOLE_CHAIN)->links[1]->deltas->filled.count, 0);
    chain_rig_free(rig);
}

static void limits_are_refused_by_name(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("");
    Buffer text = {0};

    for (int i = 0; i <= DOCUMENT_LIMIT_DEPTH; i++)
        buffer_putc(&text, '[');
    memory_store_put(rig->memory, "manifest.json", buffer_slice(&text));
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "nesting passes the limit of 128");

    buffer_truncate(&text, 1);
    for (int i = 0; i < DOCUMENT_LIMIT_VALUES; i++)
        buffer_puts(&text, "0,");
    memory_store_put(rig->memory, "lineage.json", buffer_slice(&text));
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "passes the limit of 2000000 values");
    buffer_free(&text);
    chain_rig_free(rig);
}

static void the_heartbeat_is_read_if_it_is_there(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("");
    Heartbeat beat;
    Error err = {0};

    require_ok(heartbeat_read(rig->store, &beat, &err), err);
    assert_false(beat.found);
    memory_store_put(rig->memory, "manifests/stream_state.json",
                     slice_of("{\"pid\":7,\"host\":\"db\",\"started_at\":\"1970-01-01T00:00:01Z\","
                              "\"last_rollover_at\":\"0001-01-01T00:00:00Z\"}"));
    require_ok(heartbeat_read(rig->store, &beat, &err), err);
    assert_true(beat.found && beat.pid == 7 && beat.stopped_ms == 0);
    assert_string_equal(beat.host, "db");
    assert_int_equal(beat.beat_ms, 1000);

    chain_rig_edit(rig, "manifests/stream_state.json", "0001-01-01T00:00", "1970-01-01T00:01");
    require_ok(heartbeat_read(rig->store, &beat, &err), err);
    assert_int_equal(beat.beat_ms, 60000);
    chain_rig_edit(rig, "manifests/stream_state.json", "}", "");
    assert_false(heartbeat_read(rig->store, &beat, &err));
    assert_int_equal(err.kind, ERROR_UNSETTLED);
    chain_rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_full_has_its_id_computed),
        cmocka_unit_test(a_full_of_a_dump_or_a_flat_file_is_read),
        cmocka_unit_test(a_fill_counts_unless_it_was_skipped),
        cmocka_unit_test(limits_are_refused_by_name),
        cmocka_unit_test(the_heartbeat_is_read_if_it_is_there),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(ids, id_is_checked);
    return failures;
}
