#include "tests/cli/scene.h"

#include "tests/e2e/sample.h"

/* Links 0 and 3 are fulls. */
#define TWO_SEGMENTS                                                                  \
    "table t(id int pk); row t id=0; full; insert t id=1; link; insert t id=2; link;" \
    "row t id=0; row t id=1; row t id=2; full; insert t id=3; link"

typedef struct {
    const char *name;
    const char *script;
    const char *harm; /* shell text, where $1 is link's manifest and $2 its first chunk */
    size_t link;
    const char *problems, *restorable; /* with places in the chain for ids */
} Case;

static const Case cases[] = {
    {"a sound chain", TWO_SEGMENTS, ":", 0, "", "0-4"},
    {"a changed chunk", TWO_SEGMENTS, "echo >>$2", 2, "checksum 2", "0-1 3-4"},
    {"a missing chunk", TWO_SEGMENTS, "rm $2", 1, "missing 1", "0-0 3-4"},
    {"a bad first full", TWO_SEGMENTS, "rm $2", 0, "missing 0", "3-4"},
    {"a bad last full", TWO_SEGMENTS, "echo >>$2", 3, "checksum 3", "0-2"},
    {"a missing manifest", TWO_SEGMENTS, "rm $1", 2, "missing 2", "0-1 3-4"},
    {"a manifest cut short", TWO_SEGMENTS, "truncate -s 99 $1", 1, "decode 1", "0-0 3-4"},
    {"change_chunks is emptied", TWO_SEGMENTS, "jq '.change_chunks = []' $1 >$1.n; mv $1.n $1", 4,
     "missing 4", "0-3"},
    {"change_chunks lacks its last entry",
     "table t(id int pk); full; insert t id=1; insert t id=2; link",
     "jq '.change_chunks |= .[:-1]' $1 >$1.n; mv $1.n $1", 1, "missing 1", "0-0"},
    {"a record of an unknown kind",
     "table t(id int pk); full; begin; raw {\"_t\":\"merge\",\"position\":$P}; commit; link", ":",
     1, "decode 1", "0-0"},
    {"an empty start", "table t(id int pk); row t id=0; full; link empty_end; insert t id=1; link",
     ":", 0, "gap 2", "0-1"},
    {"a fork", TWO_SEGMENTS,
     "sed -i s/$(jq -r .parent_backup_id $1)/$(jq -r .backup_id ${1%/*}/../manifest.json)/ $1", 2,
     "fork 2", "0-1 3-4"},
    {"every problem is listed", TWO_SEGMENTS, "rm $(dirname $2)/../*/*", 1, "missing 1 missing 2",
     "0-0 3-4"},
};

static void restore_each_range(const Scene *scene)
{
    const char *ends = tailrace_json(3, ".restorable[].to", "verify %s", scene->store);

    for (const char *id = ends; *id; id += strcspn(id, "\n"), id += *id != '\0')
        assert_contains(
            tailrace(0, "restore %s %s.%.8s.db --until %.16s", scene->store, scene->db, id, id),
            env_text("stopped at %.8s", id));
}

static void run_case(void **state)
{
    const Case *c = *state;
    Scene scene = scene_new(c->script, &(SynthOptions){.chunk_lines = 3});
    int status = *c->problems ? 3 : 0;
    Buffer ids = {0};

    for (size_t i = 0; i < synth_link_count(scene.writer); i++)
        buffer_printf(&ids, "%s\"%.8s\"", i ? "," : "", scene_id(&scene, i));
    const char *place = env_text("def place: .[:8] as $id | [%s] | index([$id]);", ids.data);
    shell("set -- %s %s; %s", scene_manifest(&scene, c->link), scene_chunk(&scene, c->link, 0),
          c->harm);

    const char *filter =
        env_text("%s .ok, ([.problems[] | \"\\(.kind) \\(.link | place)\"] | join(\" \")),"
                 "([.restorable[] | \"\\(.from | place)-\\(.to | place)\"] | join(\" \"))",
                 place);
    assert_string_equal(
        tailrace_json(status, filter, "verify %s", scene.store),
        env_text("%s\n%s\n%s", status ? "false" : "true", c->problems, c->restorable));
    if (status)
        restore_each_range(&scene);
    buffer_free(&ids);
    scene_free(&scene);
}

static void the_report_names_the_chunk_and_what_is_left(void **state)
{
    Scene scene = scene_new(TWO_SEGMENTS, NULL);

    (void)state;
    shell("echo >>%s", scene_chunk(&scene, 2, 0));
    assert_string_equal(
        tailrace(3, "verify %s", scene.store),
        env_text("checksum  %.8s  %s\n"
                 "damaged: 1 of 5 chunks; restorable through %.8s, and from full %.8s",
                 scene_id(&scene, 2), synth_chunk_key(scene.writer, 2, 0), scene_id(&scene, 1),
                 scene_id(&scene, 3)));

    shell("rm %s", scene_manifest(&scene, 2));
    assert_contains(tailrace(3, "restore %s %s --until 0/1000200", scene.store, scene.db),
                    "missing");
    assert_contains(tailrace(0, "restore %s %s --until 0/1000100", scene.store, scene.db),
                    "damaged elsewhere");
    assert_string_equal(shell("sqlite3 %s 'SELECT group_concat(id) FROM t'", scene.db), "0,1");
    scene_free(&scene);
}

/* Bare digits may also be a position, and only a chain that can be read rules that out. */
static void an_id_of_digits_is_restorable_too(void **state)
{
    const char *script = "table t(id int pk); full; insert t id=1; link; insert t id=2; link";
    SynthOptions options = {0};
    Scene scene = scene_new(script, &options);

    (void)state;
    while (strspn(scene_id(&scene, 1), "0123456789") < 8) {
        scene_free(&scene);
        options.start_ms += 1000;
        scene = scene_new(script, &options);
    }
    shell("rm %s", scene_manifest(&scene, 2));
    assert_contains(
        tailrace(0, "restore %s %s --until %.8s", scene.store, scene.db, scene_id(&scene, 1)),
        "(0/1000100)");
    scene_free(&scene);
}

static void hashes_need_no_key(void **state)
{
    const char *store = sample_copy("encrypted-per-chunk/store");

    (void)state;
    assert_contains(tailrace(0, "verify %s", store), "only the hashes");
    assert_string_equal(
        tailrace_json(0, ".undecoded_chunks", "verify %s %s", store, sample_passphrase_flag()),
        "0");
    setenv("WRONG", "guess", 1);
    assert_string_equal(tailrace_json(3, ".error.code", "verify %s --passphrase-env WRONG", store),
                        "untrusted");
    shell("echo >>$(ls %s/chunks/*/*.gz | head -1)", store);
    assert_string_equal(tailrace_json(3, ".problems[].kind", "verify %s", store), "checksum");
}

static void a_stripped_signature_is_a_problem(void **state)
{
    const char *store = sample_copy("signed-ed25519/store");
    const char *key = env_chain("signed-ed25519/verify.pem");

    (void)state;
    tailrace(0, "verify %s --verify-key %s", store, key);
    shell("rm $(ls %s/manifests/*.sig | tail -1)", store);
    assert_string_equal(
        tailrace_json(3, ".problems[].kind", "verify %s --verify-key %s", store, key), "signature");
}

static void since_checks_only_the_links_from_there_on(void **state)
{
    Scene scene = scene_new(TWO_SEGMENTS, NULL);
    const char *points[] = {scene_id(&scene, 2), "0/1000200", "2026-01-01T00:02:30Z"};

    (void)state;
    shell("rm %s; echo >%s", scene_chunk(&scene, 0, 0), scene_manifest(&scene, 1));
    for (size_t i = 0; i < ARRAY_LEN(points); i++)
        assert_string_equal(tailrace_json(0, "[.links, .unchecked_links, .restorable[].from]",
                                          "verify %s --since %s", scene.store, points[i]),
                            env_text("[3,2,\"%s\"]", scene_id(&scene, 3)));
    assert_contains(tailrace(0, "verify %s --since %s", scene.store, scene_id(&scene, 4)),
                    "B; 4 earlier links not checked");
    shell("echo >>%s", scene_chunk(&scene, 4, 0));
    assert_contains(tailrace(3, "verify %s --since 0/1000300", scene.store), "checksum");
    assert_contains(tailrace(2, "verify %s --since 0-1-2", scene.store), "no position");
    scene_free(&scene);
}

static void the_drill_restores_and_compares_with_each_full(void **state)
{
    const char *store = env_chain("rotation/store"), *scratch = env_temp_dir();

    (void)state;
    setenv("TMPDIR", scratch, 1);
    assert_string_equal(
        tailrace_json(0, "[.ok, .restore.segments[].result]", "verify %s --restore", store),
        "[true,\"equal\",\"equal\",\"equal\",\"equal\",\"restored\"]");
    unsetenv("TMPDIR");
    assert_string_equal(shell("ls -A %s", scratch), "");
    assert_string_equal(tailrace_json(0,
                                      ".restore | [.reached.id, (.tables | sort_by(.name)[].rows)]",
                                      "verify %s --restore", store),
                        shell("jq -c '.[-1] | [.backup_id, (.tables | to_entries | "
                              "sort_by(.key)[].value.rows)]' %s/../expected.json",
                              store));

    const char *report = tailrace(0, "verify %s --restore %s",
                                  env_chain("encrypted-per-chain/store"), sample_passphrase_flag());
    assert_contains(report, "encrypted-per-chain/store\ndrilled   20");
    assert_contains(report, ", by tailrace " TAILRACE_VERSION "\n");
    assert_contains(report, "the drill passed in ");
}

static void the_drill_finds_what_no_checksum_can(void **state)
{
    Scene lost =
        scene_new("table t(id int pk, v int); row t id=1,v=1; full; unlogged update t -> v=2;"
                  "insert t id=2; link; rotate; insert t id=3; link; rotate; insert t id=4; link",
                  NULL);
    Scene drifted = scene_new("table t(id int pk); full; delete t id=9; link", NULL);

    (void)state;
    tailrace(0, "verify %s", lost.store);
    assert_string_equal(
        tailrace_json(
            3, "[.ok, (.restore | .segments[].result, .segments[0].notes[], .tables[].rows)]",
            "verify %s --restore", lost.store),
        "[false,\"different\",\"equal\",\"restored\",\"t: 0 missing, 0 extra, 1 different "
        "(id=1)\",4]");
    tailrace(0, "verify %s --restore --since id:%s", lost.store, scene_id(&lost, 3));
    tailrace(0, "verify %s", drifted.store);
    assert_contains(tailrace(3, "verify %s --restore", env_chain("lives/my-drop-partition/store")),
                    " extra");
    assert_contains(tailrace(4, "verify %s --restore", drifted.store), "id=9");
    scene_free(&lost);
    scene_free(&drifted);
}

int main(void)
{
    const struct CMUnitTest others[] = {
        cmocka_unit_test(the_report_names_the_chunk_and_what_is_left),
        cmocka_unit_test(an_id_of_digits_is_restorable_too),
        cmocka_unit_test(since_checks_only_the_links_from_there_on),
        cmocka_unit_test(the_drill_restores_and_compares_with_each_full),
        cmocka_unit_test(the_drill_finds_what_no_checksum_can),
        cmocka_unit_test(hashes_need_no_key),
        cmocka_unit_test(a_stripped_signature_is_a_problem),
    };

    return RUN_TABLE(cases, run_case) + cmocka_run_group_tests(others, NULL, NULL);
}
