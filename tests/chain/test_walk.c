#include "base/timefmt.h"
#include "chain/survey.h"
#include "tests/support/chain_rig.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define THREE_LINKS "tx; link; tx; link; tx; link"

/* A letter for each link: F for a full, else its gap: . none, ? possible, ! real, R rotation. */
static const char *shape_of(const Chain *chain)
{
    const char *shape = "";

    for (size_t i = 0; i < chain->link_count; i++) {
        const Link *link = chain->links[i];
        shape = env_text("%s%c", shape, !link ? '-' : link->is_full ? 'F' : ".?!R"[link->gap]);
    }
    return shape;
}

typedef struct {
    const char *name;
    const char *shape;
} RealCase;

static const RealCase real_chains[] = {
    {"shop/store", "F....."},
    {"shop-gzip/store", "F..."},
    {"interrupted/store", "F..."},
    {"mariadb/store", "F..."},
    {"migrations/store", "F........."},
    {"lossy/store", "F.?"},
    {"encrypted-per-chunk/store", "F..."},
    {"rotation/store", "F....F....F....F....F."},
    {"rotation/store-compacted", "F................."},
    {"rotation/store-smart", "F................."},
    {"rotation/store-pruned", "F....F....F."},
};

static void real_chain_walks(void **state)
{
    const RealCase *c = *state;
    ChainRig *rig = chain_rig_real(c->name);
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    Buffer bytes = {0};

    assert_string_equal(shape_of(chain), c->shape);
    for (size_t i = 0; i < chain->link_count; i++) {
        for (size_t j = 0; j < chain->links[i]->chunk_count; j++) {
            const ChunkRef *chunk = &chain->links[i]->chunks[j];
            buffer_truncate(&bytes, 0);
            require(memory_store_peek(rig->memory, chunk->key, &bytes));
            Digest digest = digest_of(buffer_slice(&bytes));
            assert_true(digest_equal(&digest, &chunk->sha256));
        }
    }
    buffer_free(&bytes);
    chain_rig_free(rig);
}

typedef struct {
    const char *name;
    const char *script;
    const char *shape;
} ShapeCase;

static const ShapeCase shapes[] = {
    {"an empty start is a possible gap", "tx; link; link empty_end; tx; link", "F..?"},
    {"rotation under load", "tx; link; tx; full; tx; link", "F.F."},
    {"a new segment with no link yet", "tx; link; tx; full", "F.F"},
    {"two rotations with no link between", "tx; link; tx; full; tx; full; tx; link", "F.FF."},
    {"an older writer's rotation", "tx; link; tx; full no_overlap; tx; link", "F.FR"},
    {"after prune, the retired root manifest.json remains", "tx; link; full; tx; link; prune 1",
     "F."},
    {"an unlisted manifest is not followed", "tx; link; tx; link unlisted", "F."},
    {"a manifest is in_progress: the tail is left out", "tx; link; tx; link in_progress", "F."},
    {"a rotated full is in_progress", "tx; link; full in_progress; catalog", "F."},
};

static void has_shape(void **state)
{
    const ShapeCase *c = *state;
    ChainRig *rig = chain_rig_new(c->script);
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    const Segment *last = &chain->segments[chain->segment_count - 1];

    assert_string_equal(shape_of(chain), c->shape);
    assert_true(last->link_count > 0);
    assert_int_equal(last->first_link + last->link_count, chain->link_count);
    chain_rig_free(rig);
}

enum { CATALOG = -1 };

typedef struct {
    const char *name;
    int link; /* or CATALOG */
    const char *from, *to;
    ErrorKind kind;
    const char *message;
} EditCase;

static const EditCase edits[] = {
    {"lineage.json is half written", CATALOG, "]", "", ERROR_UNSETTLED, "lineage.json: malformed"},
    {"a manifest is half written", 2, "]", "", ERROR_UNSETTLED, "malformed JSON"},
    {"a key is given twice", 2, "\"kind\":\"incremental\"",
     "\"kind\":\"\",\"kind\":\"incremental\"", ERROR_UNSETTLED, "duplicate"},
    {"unknown format version of the catalog", CATALOG, "\"format_version\":1",
     "\"format_version\":2", ERROR_DAMAGED, "unknown format version 2"},
    {"unknown format version of a manifest", 3, "\"format_version\":1", "\"format_version\":16",
     ERROR_DAMAGED, "unknown format version 16"},
    {"unknown codec", CATALOG, "\"none\"", "\"lz4\"", ERROR_DAMAGED, "unknown codec \"lz4\""},
    {"unknown engine", 0, "\"postgres\"", "\"oracle\"", ERROR_DAMAGED, "engine \"oracle\""},
    {"unknown type", 2, "\"Integer\"", "\"Money\"", ERROR_DAMAGED, "unknown type \"Money\""},
    {"a manifest's path with ..", CATALOG, "manifests/", "../", ERROR_DAMAGED, "inside the store"},
    {"a segment's path with ..", CATALOG, "\"segment_id\"", "\"dir\":\"a/../..\",\"segment_id\"",
     ERROR_DAMAGED, "inside the store"},
    {"a chunk's path with ..", 1, "chunks/", "chunks/../../", ERROR_DAMAGED, "inside the store"},
    {"a chunk's absolute path", 0, "chunks/", "/chunks/", ERROR_DAMAGED, "inside the store"},
    {"a wrong id", 2, "\"created_at\":\"20", "\"created_at\":\"21", ERROR_DAMAGED, "backup_id"},
    {"a hash that is none", 1, "\"sha256\":\"", "\"sha256\":\"0", ERROR_DAMAGED, "no valid sha256"},
    {"a full lacks a chunk", 0, "\"chunks\":", "\"lost\":", ERROR_DAMAGED, "chunk was dropped"},
    {"a full lacks a table", 0, "\"tables\":", "\"lost\":", ERROR_DAMAGED, "rows are not listed"},
    {"a full lists a table twice", 0, "\"tables\":[",
     "\"tables\":[{\"schema\":\"public\",\"name\":\"t\"},", ERROR_DAMAGED, "t is listed twice"},
    {"no schema", 1, "\"schema\":", "\"lost\":", ERROR_DAMAGED, "\"schema\" is missing"},
    {"no segment", CATALOG, "\"segments\"", "\"lost\"", ERROR_DAMAGED, "lists no segment"},
    {"a link before the tail is in_progress", 2, "\"complete\"", "\"in_progress\"", ERROR_UNSETTLED,
     "in_progress"},
    {"a listed manifest is missing", CATALOG, "incr-", "gone-", ERROR_UNSETTLED, "but missing"},
    {"a full is listed as an incremental", CATALOG, "[\"manifests",
     "[\"manifest.json\",\"manifests", ERROR_DAMAGED, "it is a full where"},
};

static void edit_is_refused_until_undone(void **state)
{
    const EditCase *c = *state;
    ChainRig *rig = chain_rig_new(THREE_LINKS);
    const char *key = c->link == CATALOG ? "lineage.json" : chain_rig_key(rig, (size_t)c->link);

    chain_rig_copy(rig, key, "saved");
    chain_rig_edit(rig, key, c->from, c->to);
    chain_rig_refuses(rig, WHOLE_CHAIN, c->kind, c->message);
    chain_rig_refuses(rig, WHOLE_CHAIN, c->kind, c->message);
    chain_rig_copy(rig, "saved", key);
    assert_string_equal(shape_of(chain_rig_tick(rig, WHOLE_CHAIN)), "F...");
    chain_rig_free(rig);
}

static void set_parent(ChainRig *rig, size_t link, size_t parent)
{
    chain_rig_edit(rig, chain_rig_key(rig, link), synth_link_at(rig->writer, link - 1).id,
                   synth_link_at(rig->writer, parent).id);
}

static void two_links_name_one_parent(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(THREE_LINKS);
    Anchor anchor = anchor_at(chain_rig_tick(rig, WHOLE_CHAIN)->links[2]);

    set_parent(rig, 3, 1);
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "the chain forks");
    chain_rig_refuses(rig, &anchor, ERROR_DAMAGED, "the chain forks");
    chain_rig_free(rig);
}

static void a_parent_is_unlisted(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(THREE_LINKS);

    chain_rig_edit(rig, "lineage.json", env_text("\"%s\",", chain_rig_key(rig, 2)), "");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, synth_link_at(rig->writer, 2).id);
    chain_rig_write(rig, "catalog");
    assert_string_equal(shape_of(chain_rig_tick(rig, WHOLE_CHAIN)), "F...");
    chain_rig_free(rig);
}

static void a_link_is_listed_twice(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(THREE_LINKS);
    const char *key = chain_rig_key(rig, 2);

    chain_rig_edit(rig, "lineage.json", key, env_text("%s\",\"%s", key, key));
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "listed twice");
    chain_rig_free(rig);
}

static void a_start_that_meets_no_end_is_a_real_gap(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(THREE_LINKS "; tx; full; tx; link");

    chain_rig_edit(rig, chain_rig_key(rig, 1), "0/1", "0/2");
    chain_rig_edit(rig, chain_rig_key(rig, 3), "0/1", "0/0");
    chain_rig_edit(rig, chain_rig_key(rig, 5), "0/1", "0/0");
    assert_string_equal(shape_of(chain_rig_tick(rig, WHOLE_CHAIN)), "F!.!F!");
    chain_rig_free(rig);
}

static void a_chain_with_no_catalog_is_found_by_listing(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(THREE_LINKS "; heartbeat");

    memory_store_delete(rig->memory, "lineage.json");
    const Chain *chain = chain_rig_tick(rig, WHOLE_CHAIN);
    assert_string_equal(shape_of(chain), "F...");
    assert_string_equal(chain->origin, synth_link_at(rig->writer, 0).id);
    assert_int_equal(chain->links[1]->chunks[0].codec, CODEC_SNIFF);

    Anchor anchor = anchor_at(chain->links[3]);
    chain_rig_write(rig, "tx; link unlisted");
    assert_string_equal(shape_of(chain_rig_tick(rig, &anchor)), "---..");
    chain_rig_restart(rig, NULL);
    assert_string_equal(chain_rig_tick(rig, &anchor)->origin, synth_link_at(rig->writer, 0).id);
    chain_rig_free(rig);
}

static void lineage_json_is_gone_and_segments_exist(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("tx; link; full; tx; link");

    chain_rig_tick(rig, WHOLE_CHAIN);
    memory_store_delete(rig->memory, "lineage.json");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, "later segments");
    memory_store_delete_all(rig->memory, "");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_UNSETTLED, "no chain at");
    chain_rig_free(rig);
}

static void the_first_full_is_in_progress(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("");

    memory_store_delete(rig->memory, "lineage.json");
    chain_rig_edit(rig, "manifest.json", "\"complete\"", "\"in_progress\"");
    chain_rig_refuses(rig, NEWEST_FULL, ERROR_UNSETTLED, "first full is still in_progress");
    chain_rig_free(rig);
}

static void the_walk_starts_at_the_first_restorable_segment(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new("tx; link; full; tx; link; tx; link");

    chain_rig_edit(rig, "lineage.json", "from_segment\":0", "from_segment\":1");
    assert_string_equal(shape_of(chain_rig_tick(rig, WHOLE_CHAIN)), "F..");
    chain_rig_edit(rig, "lineage.json", "from_segment\":1", "from_segment\":2");
    chain_rig_refuses(rig, WHOLE_CHAIN, ERROR_DAMAGED, "restorable_from_segment");
    chain_rig_free(rig);
}

static void links_are_found_by_prefix_and_close_by_the_next(void **state)
{
    (void)state;
    Link first = {.id = "ab01", .stored_ms = 9000};
    Link second = {.id = "ab02", .created_ns = 5 * NS_PER_SECOND + 1, .stored_ms = 7000};
    Chain chain = {
        .links = (const Link *const[]){NULL, &first, &second}, .link_count = 3, .first_read = 1};
    Error err = {0};
    size_t index;

    require_ok(chain_find(&chain, "ab02", &index, &err), err);
    assert_int_equal(index, 2);
    assert_false(chain_find(&chain, "ab", &index, &err));
    assert_contains(err.message, "ambiguous");
    assert_false(chain_find(&chain, "c", &index, &err));
    assert_int_equal(chain_closed_ms(&chain, 1), 5001);
    assert_int_equal(chain_closed_ms(&chain, 2), 7000);
}

static void note_flaw(void *notes, const Flaw *flaw)
{
    static const char *const kinds[] = {"missing", "decode", "fork", "signature"};

    assert_true(*flaw->link_id && strstr(flaw->path, env_text("%.8s", flaw->link_id)));
    buffer_printf(notes, "%s %zu;", kinds[flaw->kind], flaw->index);
}

static void a_survey_lists_every_problem(void **state)
{
    (void)state;
    ChainRig *rig = chain_rig_new(THREE_LINKS "; " THREE_LINKS);
    Buffer notes = {0};
    Error err = {0};

    memory_store_delete(rig->memory, chain_rig_key(rig, 1));
    chain_rig_edit(rig, chain_rig_key(rig, 2), "]", "");
    set_parent(rig, 5, 3);
    memory_store_delete(rig->memory, chain_rig_key(rig, 6));
    const Chain *chain =
        chain_cache_survey(rig->cache, &(Anchor){.kind = FROM_START}, note_flaw, &notes, &err);
    require_ok(chain, err);
    assert_string_equal(buffer_text(&notes), "missing 1;decode 2;missing 6;fork 5;");
    assert_string_equal(shape_of(chain), "F--...-");
    assert_null(chain_cache_load(rig->cache, WHOLE_CHAIN, &err));
    buffer_free(&notes);
    chain_rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_links_name_one_parent),
        cmocka_unit_test(a_parent_is_unlisted),
        cmocka_unit_test(a_link_is_listed_twice),
        cmocka_unit_test(a_start_that_meets_no_end_is_a_real_gap),
        cmocka_unit_test(a_chain_with_no_catalog_is_found_by_listing),
        cmocka_unit_test(lineage_json_is_gone_and_segments_exist),
        cmocka_unit_test(the_first_full_is_in_progress),
        cmocka_unit_test(the_walk_starts_at_the_first_restorable_segment),
        cmocka_unit_test(links_are_found_by_prefix_and_close_by_the_next),
        cmocka_unit_test(a_survey_lists_every_problem),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(real_chains, real_chain_walks);
    failures += RUN_TABLE(shapes, has_shape);
    failures += RUN_TABLE(edits, edit_is_refused_until_undone);
    return failures;
}
