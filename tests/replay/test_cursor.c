/* The cursor as targets store it. Every later release must read each format that stands here. */
#include "replay/cursor/cursor.h"
#include "tests/support/databases.h"
#include "tests/support/unit.h"

static const char format_1[] =
    "{\"origin\":\"2026-01-01T00:00:00Z\",\"source_engine\":\"postgres\",\"system\":\"77\","
    "\"signed\":true,\"verified\":true,\"link_id\":\"3d6beb6400000001\","
    "\"link_key\":\"manifests/a.json\",\"link_created_ns\":1767225660000000001,"
    "\"link_is_full\":false,\"link_unfinished\":true,\"link_chunks\":3,\"bookmark_chunk\":2,"
    "\"bookmark_record\":9,\"bookmark_digest\":\"ab\",\"schema_created_ns\":5,"
    "\"schema_digest\":\"cd\",\"tightening\":false,\"end_engine\":\"postgres\","
    "\"end_token\":\"{\\\"lsn\\\":\\\"0/30\\\"}\",\"commit_engine\":\"postgres\","
    "\"commit_token\":\"{\\\"lsn\\\":\\\"0/20\\\"}\",\"floor_engine\":\"postgres\","
    "\"floor_token\":\"{\\\"lsn\\\":\\\"0/10\\\"}\",\"floor_inclusive\":true,"
    "\"next_link_unsure\":false,\"moved_ms\":6,\"apply_delay_ms\":7,\"diverged\":\"\","
    "\"include\":[\"t*\"],\"exclude\":[\"tmp\"],\"accepted_gaps\":[\"eac00ce8\"],"
    "\"hand_made\":[\"public.pets\"],\"altered\":[\"public.t\"],\"relaxed\":[],"
    "\"retired_columns\":[\"public.t.old\"],\"warnings\":[\"inferred\"],\"sequences\":\"null\"}";

static bool read_stored(int format_version, const char *text, Arena *arena, Cursor *out, Error *err)
{
    Target *target = database_target(database_new(DATABASE_SQLITE));
    CursorRow row = {format_version, 1, false, "3d6beb6400000001", "0/20", text, "{}"};

    require_ok(target->ops->lock(target, err) && target->ops->begin(target, TX_WRITE, err) &&
                   target->ops->write_cursor(target, &row, err) && target->ops->commit(target, err),
               (*err));
    bool ok = cursor_read(target, true, arena, out, err);
    target_close(target);
    return ok;
}

static void format_1_opens_whole(void **state)
{
    Arena arena = {0};
    Cursor cursor;
    Error err;

    (void)state;
    require_ok(read_stored(1, format_1, &arena, &cursor, &err), err);
    assert_int_equal(cursor.place.link_created_ns, INT64_C(1767225660000000001));
    assert_int_equal(cursor.place.bookmark.record, 9);
    assert_non_null(cursor_find_unproven(&cursor, "public.t"));
    cursor_mark_proven(&cursor, "public.t", &arena);
    CursorRow row = cursor_to_row(&cursor, &arena);
    assert_string_equal(row.position, "0/20");
    assert_string_equal(row.state, format_1);
    arena_free(&arena);
}

static void counts_and_marks_come_back(void **state)
{
    Arena arena = {0};
    Cursor cursor;
    Error err;

    (void)state;
    require_ok(read_stored(1, format_1, &arena, &cursor, &err), err);
    assert_null(row_counts_find(cursor.proof.counts, "public.t"));
    row_counts_set(cursor.proof.counts, "public.t", 0, &arena);
    row_counts_set(cursor.proof.counts, "public.a", 7, &arena);
    row_counts_set(cursor.proof.counts, "public.b", COUNT_UNKNOWN, &arena);
    cursor_mark_unproven(&cursor, "public.t", "3d6b", "column n was added", &arena);

    CursorRow row = cursor_to_row(&cursor, &arena);
    assert_int_equal(row.format_version, 2);
    require_ok(read_stored(row.format_version, row.state, &arena, &cursor, &err), err);
    assert_int_equal(row_counts_find(cursor.proof.counts, "public.t")->rows, 0);
    assert_int_equal(row_counts_find(cursor.proof.counts, "public.a")->rows, 7);
    assert_null(row_counts_find(cursor.proof.counts, "public.b"));
    assert_int_equal(cursor.proof.unproven.count, 1);
    assert_string_equal(cursor.proof.unproven.items->reason, "column n was added");
    arena_free(&arena);
}

static void a_later_or_damaged_cursor_is_refused(void **state)
{
    Arena arena = {0};
    Cursor cursor;
    Error err;

    (void)state;
    require(!read_stored(CURSOR_FORMAT_VERSION + 1, format_1, &arena, &cursor, &err));
    assert_int_equal(err.kind, ERROR_REFUSED);
    assert_contains(err.hint, "upgrade");
    require(!read_stored(1, "{\"origin\":1}", &arena, &cursor, &err));
    assert_contains(err.message, "damaged");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_opens_whole),
        cmocka_unit_test(counts_and_marks_come_back),
        cmocka_unit_test(a_later_or_damaged_cursor_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
