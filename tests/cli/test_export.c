/* export, diff and undo at the command line: formats, files, limits and refusals. */
#include "base/text.h"
#include "tests/cli/scene.h"

#define T "table t(id int pk, v text); row t id=1,v=a; full;"
#define GAP T "insert t id=2; link; insert t id=3; lose; link empty_end; insert t id=4; link"
#define SMART T "insert t id=2; update t id=2 -> v=b; insert t id=3; link; smart"
#define PRUNED T "insert t id=2; link; insert t id=3; link; rotate; insert t id=4; link; prune 1"
#define TWO "table u(n int);" T

/* In arguments, $1 is the store, $2 the first link's id, and $3 the last one's. */
typedef struct {
    const char *name, *script, *arguments;
    int status;
    const char *output; /* all of it on success; else a part */
} Case;

static const Case cases[] = {
    {"CSV tells NULL from the empty string",
     T "insert t id=2,v=''; insert t id=3,v=NULL; insert t id=4,v='a,\"b\"'; insert t "
       "id=5,v='\\.'; link",
     "export $1", 0, "id,v\n1,a\n2,\"\"\n3,\n4,\"a,\"\"b\"\"\"\n5,\"\\.\""},
    {"a generated column is left out",
     "table t(n int pk, twice int generated (n * 2)); row t n=1; full", "export $1", 0, "n\n1"},
    {"JSON lines",
     "table t(id bigint pk, n numeric(4,2), b bytea); row t id=9007199254740993,n=1.50,b=\\x00; "
     "full",
     "export $1 --format jsonl", 0, "{\"id\":9007199254740993,\"n\":\"1.50\",\"b\":\"\\\\x00\"}"},
    {"a formula is warned of", T "insert t id=-2,v='=1+1'; link", "export $1 2>&1 >/dev/null", 0,
     "warning: 1 value starts like a formula, which a spreadsheet would run; to open the CSV in "
     "one, export it with --spreadsheet"},
    {"--spreadsheet makes it text", T "insert t id=-2,v='=1+1'; insert t id=3,v='a;@b'; link",
     "export $1 --spreadsheet", 0, "id,v\n1,a\n-2,\"'=1+1\"\n3,\"a;@b\""},
    {"at a position", T "insert t id=2; insert t id=3; link", "export $1 --until 0/1000100", 0,
     "id,v\n1,a\n2,"},
    {"at a time", T "insert t id=2; link; insert t id=3; link; link",
     "export $1 --until 2026-01-01T00:02:30Z", 0, "id,v\n1,a\n2,"},
    {"an unfinished transaction is left out", T "begin; insert t id=2; link", "export $1", 0,
     "id,v\n1,a"},
    {"--where chooses the table and the rows", TWO "insert t id=2,v=b; link",
     "export $1 --where v=b", 0, "id,v\n2,b"},
    {"across a schema change",
     T "table t(id int pk, v text, w int default 7); insert t id=2,w=1; link",
     "export $1 2>/dev/null", 0, "id,v,w\n1,a,7\n2,,1"},
    {"at the end of a smart-compacted link", SMART, "export $1", 0, "id,v\n1,a\n2,b\n3,"},
    {"inside a compacted link that shows no sign of merging",
     T "insert t id=2; link; insert t id=3; insert t id=4; link; compact",
     "diff $1 0/1000200 2>&1 | grep -c 'smart compaction'", 0, "1"},
    {"after a gap and a full", GAP "; rotate", "export $1 --where id=3", 0, "id,v\n3,"},
    {"before a gap", GAP, "export $1 --until 0/1000100", 0, "id,v\n1,a\n2,"},
    {"several tables on stdout", TWO, "export $1", 2, "--output DIR"},
    {"a table that the chain lacks", T, "export $1 --table x", 2, "takes no table"},
    {"a table that is gone by then", TWO "drop u; link", "export $1 --table u", 2, "no such table"},
    {"a format of another command", T, "export $1 --format summary", 2, "csv, jsonl or sql"},
    {"export over a gap", GAP, "export $1", 3, "possible gap"},
    {"export inside a gap", GAP, "export $1 --until 0/1000200", 3, "possible gap"},
    {"export of a pruned point", PRUNED, "export $1 --until 0/1000100", 3, "does not reach back"},
    {"export inside a smart-compacted link", SMART, "export $1 --until 0/1000100", 4, "smart"},
    {"export of a table in doubt",
     T "table t(id int pk, v text, r int not null default (random())); insert t id=2,r=1; link",
     "export $1", 4, "--exclude-table"},
    {"export of a table that no manifest describes", T "insert pets id=1; link", "export $1", 4,
     "pets"},
    {"that table does not stop another", T "insert pets id=1; link", "export $1 --table t", 0,
     "id,v\n1,a"},
    {"a change to a row that the full lacks", T "delete t id=9; link", "export $1", 3, "id=9"},

    {"diff counts", TWO "insert t id=2; update t id=1 -> v=b; insert u n=1; delete u n=1; link",
     "diff $1 id:$2", 0, "TABLE  INSERTS  UPDATES  DELETES\nt      1        1        0"},
    {"diff backward, with old and new values", T "update t id=1 -> v=b; link",
     "diff $1 id:$3 id:$2 --format jsonl", 0,
     "{\"op\":\"update\",\"schema\":\"public\",\"table\":\"t\",\"before\":{\"id\":1,\"v\":\"b\"},"
     "\"after\":{\"id\":1,\"v\":\"a\"}}"},
    {"diff names schema changes", TWO "drop u; table t(id int pk, v text, w int); link",
     "diff $1 id:$2 --json 2>/dev/null | jq -c '.schema_changes | sort'", 0,
     "[\"table t altered: +t.w\",\"table u dropped\"]"},
    {"diff sees what only a later full shows", T "unlogged delete t id=1; rotate",
     "diff $1 id:$2 id:$3 --json | jq '.tables[0].deletes'", 0, "1"},
    {"diff --where takes a row by either value", T "insert t id=2,v=c; update t id=1 -> v=b; link",
     "diff $1 id:$2 --where v=a --json | jq '.tables[0].rows'", 0, "1"},
    {"SQL holds no DDL", TWO "drop u; link", "diff $1 id:$2 --format sql", 4,
     "--exclude-table 'u'"},
    {"diff from inside a smart-compacted link", SMART, "diff $1 0/1000100", 4, "smart"},
    {"diff over a gap", GAP, "diff $1 id:$2", 3, "possible gap"},
    {"diff needs a point", T, "diff $1", 2, "FROM"},

    {"undo where no transaction commits", T "insert t id=2; link", "undo $1 0/1000099", 2,
     "--summary"},
    {"undo of a link", T "insert t id=2; link", "undo $1 id:$3", 2, "one transaction"},
    {"undo inside a smart-compacted link", SMART, "undo $1 0/1000100", 4, "smart compaction"},
    {"undo at its end", SMART, "undo $1 0/1000300", 4, "smart compaction"},
    {"undo of a pruned transaction", PRUNED, "undo $1 0/1000100", 3, "does not reach back"},
    {"undo in a table that is gone", TWO "insert u n=1; link; drop u; link", "undo $1 0/1000100", 4,
     "dropped or renamed since"},
    {"undo says what it leaves out", TWO "begin; insert u n=1; delete t id=1; commit; link",
     "undo $1 0/1000100 --table t 2>&1 >/dev/null", 0,
     "warning: not undone: what the transaction did to u"},
    {"undo says that a gap hides later changes", GAP,
     "undo $1 0/1000100 2>&1 | grep -c 'possible gap'", 0, "1"},
};

static void run_case(void **state)
{
    const Case *c = *state;
    Scene scene = scene_new(c->script, NULL);
    const char *output =
        shell("set -- %s %s %s; \"$TEST_BUILD_DIR/tailrace\" %s; [ $? = %d ]", scene.store,
              scene_id(&scene, 0), scene_id(&scene, synth_link_count(scene.writer) - 1),
              c->arguments, c->status);

    if (c->status == 0)
        assert_string_equal(output, c->output);
    else
        assert_contains(output, c->output);
    scene_free(&scene);
}

static void no_name_leads_out_of_the_directory(void **state)
{
    Scene scene = scene_new(
        "table \"../up\"(id int pk); table \"-rf\"(id int pk); row \"../up\" id=1; full", NULL);
    const char *directory = env_temp_dir();

    (void)state;
    tailrace(0, "export %s --output %s/a/b", scene.store, directory);
    assert_string_equal(shell("cd %s; find . -type f | LC_ALL=C sort", directory),
                        "./a/b/%2Drf.csv\n./a/b/%2E.%2Fup.csv");
    scene_free(&scene);
}

static void a_parent_gives_each_row_once(void **state)
{
    const char *store = env_chain("lives/partitions/store");

    (void)state;
    assert_string_equal(
        tailrace(0, "export %s --table events --format jsonl 2>/dev/null | wc -l", store), "23");
    assert_string_equal(tailrace_json(0, "[.tables[].rows] | add",
                                      "export %s --table 'events*' --output %s", store,
                                      env_temp_dir()),
                        "23");
    assert_null(strstr(tailrace(0, "verify %s --restore", store), "missing"));
}

static void a_failure_leaves_no_file(void **state)
{
    Scene scene = scene_new(T, NULL);
    const char *directory = env_temp_dir();

    (void)state;
    shell("rm %s", scene_chunk(&scene, 0, 0));
    tailrace(3, "export %s --output %s", scene.store, directory);
    assert_string_equal(shell("ls -A %s", directory), "");
    scene_free(&scene);
}

static void the_store_may_come_from_the_environment(void **state)
{
    Scene scene = scene_new(T "insert t id=2; insert t id=3; link", NULL);

    (void)state;
    assert_string_equal(shell("export TAILRACE_STORE=%s; PATH=$TEST_BUILD_DIR:$PATH;"
                              "tailrace diff 0/1000200 0/1000100 --json | jq .tables[0].deletes;"
                              "tailrace undo 0/1000100 --json | jq .before.id",
                              scene.store),
                        "1\n2");
    scene_free(&scene);
}

/* With the least memory, the overlay gives way to a scratch copy and the rows go to files. */
static void little_memory_gives_the_same_answers(void **state)
{
    enum { ROWS = 8000 };
    Scene scene = scene_new("table t(id int pk, v text, n int unique)", NULL);
    const char *scratch = env_temp_dir();

    (void)state;
    for (int i = 0; i < ROWS; i++)
        synth_row(scene.writer, "t", env_text("id=%d,v=x%0400d,n=%d", i, i, i));
    synth_run(scene.writer, "full; begin");
    for (int i = ROWS; i-- > 0;)
        synth_update(scene.writer, "t", env_text("id=%d", i), env_text("v=y%0400d,n=%d", i, i + 1));
    synth_run(scene.writer, "commit; link");

    const char *commands[] = {
        env_text("export %s", scene.store),
        env_text("diff %s id:%s --format sql", scene.store, scene_id(&scene, 0)),
        env_text("undo %s 0/1000100", scene.store)};
    setenv("TMPDIR", scratch, 1);
    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        assert_string_equal(
            tailrace(0, "%s --memory 8M -q 2>/dev/null | sort | cksum", commands[i]),
            tailrace(0, "%s -q | sort | cksum", commands[i]));
        assert_contains(tailrace(0, "%s --memory 8M -v 2>&1 >/dev/null", commands[i]),
                        "outgrow the memory");
        assert_string_equal(
            shell("{ \"$TEST_BUILD_DIR/tailrace\" %s -q; echo $? >&2; } | true", commands[i]), "0");
    }
    unsetenv("TMPDIR");
    assert_string_equal(tailrace(0, "%s | grep -c ^UPDATE", commands[2]), env_text("%d", ROWS));
    assert_string_equal(shell("ls -A %s", scratch), "");
    scene_free(&scene);
}

/* The other rows' changes alone would outgrow this memory. */
static void an_undo_keeps_only_its_own_rows(void **state)
{
    enum { ROWS = 8000 };
    Scene scene = scene_new("table t(id int pk, v text)", NULL);

    (void)state;
    for (int i = 0; i < ROWS; i++)
        synth_row(scene.writer, "t", env_text("id=%d,v=old", i));
    synth_run(scene.writer, "full; begin");
    for (int i = 0; i < ROWS; i++)
        synth_update(scene.writer, "t", env_text("id=%d", i), env_text("v=x%0500d", i));
    synth_run(scene.writer, "commit; update t id=1 -> id=-1,v=moved; link; delete t id=-1; link");
    const char *log = tailrace(0, "undo %s 0/1000300 --memory 8M -v", scene.store);
    assert_contains(log, "SELECT -1, 'moved' WHERE NOT EXISTS");
    assert_null(strstr(log, "scratch"));
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest others[] = {
        cmocka_unit_test(no_name_leads_out_of_the_directory),
        cmocka_unit_test(a_parent_gives_each_row_once),
        cmocka_unit_test(a_failure_leaves_no_file),
        cmocka_unit_test(the_store_may_come_from_the_environment),
        cmocka_unit_test(little_memory_gives_the_same_answers),
        cmocka_unit_test(an_undo_keeps_only_its_own_rows),
    };

    return RUN_TABLE(cases, run_case) + cmocka_run_group_tests(others, NULL, NULL);
}
