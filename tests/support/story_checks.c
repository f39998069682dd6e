/* The steps that look at the target. */
#include "replay/proof/expected.h"
#include "tests/support/story_rig.h"

typedef struct {
    size_t column_count;
    const char **lines;
    size_t count;
} Dump;

static bool dump_row(void *context, const Cell *row, Error *err)
{
    Dump *dump = context;
    const char *line = NULL;

    (void)err;
    for (size_t i = 0; i < dump->column_count; i++) {
        const char *value = row[i].state == CELL_SET ? row[i].data : "NULL";
        line = line ? env_text("%s|%s", line, value) : env_text("%s", value);
    }
    ARRAY_PUSH(dump->lines, dump->count, line);
    return true;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const Table *describe(const Rig *rig, Target *target, const char *name, Arena *arena)
{
    bool namespaced =
        rig->story->engine <= SYNTH_POSTGRES_138 || rig->story->engine == SYNTH_POSTGRES_TRIGGER;
    const char *dot = strchr(name, '.');
    const char *schema = dot ? env_text("%.*s", (int)(dot - name), name) : "public";
    const Table *table = NULL;
    Error err;

    require_ok(target->ops->describe(target, namespaced ? schema : "", dot ? dot + 1 : name,
                                     namespaced ? DIALECT_POSTGRES : DIALECT_MYSQL, arena, &table,
                                     &err),
               err);
    return table;
}

static Cursor read_cursor(const Rig *rig, Arena *arena)
{
    Cursor cursor;
    Error err;

    require_ok(cursor_read(rig->parts.target, true, arena, &cursor, &err), err);
    return cursor;
}

static void assert_source_rows(const RowSource *rows, const char *expected)
{
    Buffer text = {0};
    Error err;

    Dump dump = {rows->table->column_count};
    require_ok(rows->scan(rows, dump_row, &dump, &err), err);
    if (dump.count)
        qsort((void *)dump.lines, dump.count, sizeof *dump.lines, compare_lines);
    for (size_t i = 0; i < dump.count; i++)
        buffer_printf(&text, "%s%s", i ? ";" : "", dump.lines[i]);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    free((void *)dump.lines);
}

static void step_rows(Rig *rig, char *text)
{
    Arena arena = {0};
    const Table *table = describe(rig, rig->parts.target, story_word(&text), &arena);

    RowSource rows = source_of_target(rig->parts.target, table);

    require(table);
    assert_source_rows(&rows, text);
    arena_free(&arena);
}

static void step_rebuilt(Rig *rig, char *text)
{
    Arena arena = {0};
    Cursor cursor = read_cursor(rig, &arena);
    ExpectedOptions options = {.parts = &rig->parts, .cursor = &cursor};
    Expected expected;
    TokenNews news;
    Error err;

    require_ok(chain_cache_poll(rig->parts.cache, &news, &err), err);
    require_ok(options.chain = expected_load_chain(rig->parts.cache, &cursor, &err), err);
    require_ok(expected_open(&options, &expected, &err), err);
    const Schema *schema = cursor_schema(&cursor, &arena, &err);
    require_ok(schema, err);
    RowSource rows = expected_rows(&expected, schema_table(schema, "public", story_word(&text)));
    assert_source_rows(&rows, text);
    expected_close(&expected);
    arena_free(&arena);
}

static void step_lacks(Rig *rig, char *name)
{
    Arena arena = {0};

    assert_null(describe(rig, rig->parts.target, name, &arena));
    arena_free(&arena);
}

static void step_fetched(Rig *rig, char *count)
{
    assert_int_equal(rig->fetched, story_number(count));
}

static void step_blocked(Rig *rig, char *text)
{
    Arena arena = {0};
    const char *cause = read_cursor(rig, &arena).health.blocked;

    assert_contains(cause, text);
    assert_int_equal(*cause != '\0', *text != '\0');
    arena_free(&arena);
}

static void step_warns(Rig *rig, char *text)
{
    Arena arena = {0};
    Names warnings = read_cursor(rig, &arena).health.warnings;

    require(warnings.count == 1);
    assert_contains(warnings.items[0], text);
    arena_free(&arena);
}

static void step_relaxed(Rig *rig, char *count)
{
    Arena arena = {0};

    assert_int_equal(read_cursor(rig, &arena).schema.relaxed.count, story_number(count));
    arena_free(&arena);
}

static void step_unproven(Rig *rig, char *tables)
{
    Arena arena = {0};
    UnprovenList unproven = read_cursor(rig, &arena).proof.unproven;
    Buffer names = {0};

    for (size_t i = 0; i < unproven.count; i++)
        buffer_printf(&names, "%s%s", i ? " " : "", unproven.items[i].table);
    assert_string_equal(buffer_text(&names), tables);
    buffer_free(&names);
    arena_free(&arena);
}

static void step_proven(Rig *rig, char *link)
{
    Arena arena = {0};
    CursorProof proof = read_cursor(rig, &arena).proof;

    assert_string_equal(proof.proven_at.id, story_link_id(rig, link));
    assert_int_equal(proof.due.count, 0);
    arena_free(&arena);
}

static void step_counted(Rig *rig, char *text)
{
    Arena arena = {0};
    const RowCount *count =
        row_counts_find(read_cursor(rig, &arena).proof.counts, story_word(&text));

    assert_string_equal(count ? env_text("%lld", (long long)count->rows) : "unknown", text);
    arena_free(&arena);
}

static void step_rejects(Rig *rig, char *statement)
{
    assert_non_null(database_refusal(rig->database, statement));
}

const StoryStep story_checks[] = {
    {"rows", step_rows},       {"rebuilt", step_rebuilt}, {"lacks", step_lacks},
    {"fetched", step_fetched}, {"blocked", step_blocked}, {"warns", step_warns},
    {"relaxed", step_relaxed}, {"rejects", step_rejects}, {"unproven", step_unproven},
    {"proven", step_proven},   {"counted", step_counted}, {NULL},
};
