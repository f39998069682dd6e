/* The steps that look at the target. */
#include "replay/proof/rebuild.h"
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

static void assert_rows(Target *target, const Table *table, const char *expected)
{
    Buffer text = {0};
    Error err;

    require(table);
    Dump dump = {table->column_count};
    require_ok(target->ops->read(target, table, (ColumnList){0}, NULL, 0, dump_row, &dump, &err),
               err);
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

    assert_rows(rig->parts.target, table, text);
    arena_free(&arena);
}

static void step_rebuilt(Rig *rig, char *text)
{
    Arena arena = {0};
    Cursor cursor = read_cursor(rig, &arena);
    ReplayParts parts = rig->parts;
    TokenNews news;
    Error err;

    require_ok(parts.target = target_open_scratch(&err), err);
    require_ok(chain_cache_poll(parts.cache, &news, &err) &&
                   replay_rebuild(&parts, &cursor, NULL, 0, NULL, &err),
               err);
    const Schema *schema = cursor_schema(&cursor, &arena, &err);
    require_ok(schema, err);
    const Table *table = schema_table(schema, "public", story_word(&text));
    assert_rows(parts.target, table, text);
    target_close(parts.target);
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

static void step_rejects(Rig *rig, char *statement)
{
    assert_non_null(database_refusal(rig->database, statement));
}

const StoryStep story_checks[] = {
    {"rows", step_rows},       {"rebuilt", step_rebuilt},
    {"lacks", step_lacks},     {"fetched", step_fetched},
    {"warns", step_warns},     {"relaxed", step_relaxed},
    {"rejects", step_rejects}, {NULL},
};
