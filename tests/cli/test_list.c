#include "tests/cli/scene.h"
#include "tests/support/http_server.h"

#define SHORT "table t(id int pk); row t id=0; full; insert t id=1; link; insert t id=2; link"

/* Returns the id of the last link. */
static const char *write_chain(const char *root, const char *path, const char *script,
                               SynthEngine engine)
{
    Synth *writer = synth_new(synth_directory(env_text("%s/%s", root, path)),
                              &(SynthOptions){.engine = engine});

    synth_run(writer, script);
    const char *id = env_text("%s", synth_link_at(writer, synth_link_count(writer) - 1).id);
    synth_free(writer);
    return id;
}

static void it_finds_chains_at_any_depth(void **state)
{
    const char *root = env_temp_dir();
    const char *tail = write_chain(root, "eu/shop", SHORT "; heartbeat", SYNTH_POSTGRES);

    (void)state;
    write_chain(root, "eu/bank", SHORT "; rotate; insert t id=3; link; prune 1", SYNTH_MARIADB);
    write_chain(root, "eu/shop/archive", SHORT, SYNTH_POSTGRES);
    write_chain(root, "old", SHORT, SYNTH_POSTGRES);
    shell("cd %s; rm old/lineage.json; mkdir -p site/img; echo {} >site/manifest.json; "
          "ln -s .. site/up",
          root);
    assert_string_equal(
        tailrace_json(0, ".ok, (.chains[] | \"\\(.path) \\(.source_engine) \\(.restorable_from)\")",
                      "list %s", root),
        "true\n"
        "eu/bank mariadb 2026-01-01T00:03:00Z\n"
        "eu/shop postgres 2026-01-01T00:00:00Z\n"
        "eu/shop/archive postgres 2026-01-01T00:00:00Z\n"
        "old postgres 2026-01-01T00:00:00Z");
    assert_string_equal(tailrace_json(0, ".chains[0] | [.path, .tail, .writer_age_seconds > 0]",
                                      "list %s/eu/shop", root),
                        env_text("[\".\",\"%s\",true]", tail));
    assert_contains(tailrace(0, "list %s", root), "no heartbeat");
    assert_contains(tailrace(3, "list %s/site/img", root), "no chain");
}

static void a_chain_that_cannot_be_read_is_a_row(void **state)
{
    const char *root = env_temp_dir();

    (void)state;
    for (const char *name = "abc"; *name; name++)
        write_chain(root, env_text("%c", *name), SHORT, SYNTH_POSTGRES);
    shell("cd %s; echo '{' >a/lineage.json; rm b/manifests/incr*", root);
    assert_string_equal(tailrace_json(3, "[.ok, (.chains[].problem != null)]", "list %s", root),
                        "[false,true,true,false]");
    assert_contains(tailrace(3, "list %s --max-writer-age 1s", root), "listed but missing");
}

static void a_silent_writer_passes_the_threshold(void **state)
{
    const char *root = env_temp_dir();

    (void)state;
    write_chain(root, "a", SHORT "; heartbeat", SYNTH_POSTGRES);
    assert_contains(tailrace(1, "list %s --max-writer-age 1h", root), "a: the heartbeat is");
    assert_contains(tailrace(0, "list %s --max-writer-age 36500d", root), "silent for");
    write_chain(root, "b", SHORT, SYNTH_POSTGRES);
    assert_contains(tailrace(1, "list %s --max-writer-age 36500d", root), "there is no heartbeat");
}

static void fifty_chains_take_five_requests_each(void **state)
{
    enum { CHAINS = 50 };
    const char *root = env_temp_dir();

    (void)state;
    for (int i = 0; i < CHAINS; i++)
        write_chain(root, env_text("db%d", i), SHORT "; rotate; heartbeat", SYNTH_POSTGRES);
    HttpServer *server = http_server_start(root);
    assert_string_equal(
        tailrace_json(0, ".chains | length", "list '%s'", http_server_s3_url(server)), "50");
    assert_int_equal(http_server_counts(server).requests, 1 + 5 * CHAINS);
    assert_int_equal(http_server_counts(server).listings, 1 + CHAINS);
    for (size_t i = 0; http_server_request(server, i); i++)
        assert_null(strstr(http_server_request(server, i)->query, "chunks"));

    /* A web server cannot list, but one chain's own URL needs no listing. */
    assert_string_equal(
        tailrace_json(0, ".chains[].path", "list %s/db7", http_server_http_url(server)), ".");
    http_server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_chains_at_any_depth),
        cmocka_unit_test(a_chain_that_cannot_be_read_is_a_row),
        cmocka_unit_test(a_silent_writer_passes_the_threshold),
        cmocka_unit_test(fifty_chains_take_five_requests_each),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
