#include "tests/replay/target/rig.h"

#include <pthread.h>
#include <unistd.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "tools/synth/synth.h"

typedef struct {
    const RigTest *test;
    DatabaseKind kind;
    Rig rig;
} Run;

static void run_in_database(void **state)
{
    Run *run = *state;
    Rig *rig = &run->rig;

    rig->database = database_new(run->kind);
    rig->target = database_target(rig->database);
    rig->other = target_open(rig->database->url, &rig->err);
    require_ok(rig->other && rig->target->ops->lock(rig->target, &rig->err), rig->err);
    run->test->run(rig);
}

static int clean_up(void **state)
{
    Rig *rig = &((Run *)*state)->rig;

    stop_reset();
    target_close(rig->target);
    target_close(rig->other);
    if (rig->database)
        database_drop(rig->database);
    arena_free(&rig->arena);
    buffer_free(&rig->findings);
    return 0;
}

int rig_run(const RigTest *tests, size_t count, const DatabaseKind *kinds, size_t kind_count)
{
    size_t total = count * kind_count;
    struct CMUnitTest *units = mem_alloc(total, sizeof *units);
    Run *runs = mem_alloc(total, sizeof *runs);

    for (size_t i = 0; i < total; i++) {
        runs[i] = (Run){.test = &tests[i % count], .kind = kinds[i / count]};
        units[i] = (struct CMUnitTest){
            .name = env_text("%s: %s", database_kind_name(runs[i].kind), runs[i].test->name),
            .test_func = run_in_database,
            .teardown_func = clean_up,
            .initial_state = &runs[i]};
    }
    log_configure(getenv("TEST_FILTER") ? LOG_DEBUG : LOG_ERROR, false);
    cmocka_set_test_filter(getenv("TEST_FILTER"));
    int failures = _cmocka_run_group_tests("targets", units, total, NULL, NULL);
    free(units);
    free(runs);
    return failures;
}

json_t *rig_schema_json(const char *tables, Dialect source)
{
    const char *directory = env_temp_dir();
    SynthOptions options = {.engine = source == DIALECT_MYSQL ? SYNTH_MARIADB : SYNTH_POSTGRES};
    Synth *writer = synth_new(synth_directory(directory), &options);
    char *specs = mem_strdup(tables);

    for (char *rest = specs; rest && *rest;)
        synth_table(writer, strsep(&rest, ";"));
    synth_full(writer, 0);
    synth_free(writer);
    free(specs);
    json_t *manifest = json_load_file(env_text("%s/manifest.json", directory), 0, NULL);
    json_t *schema = json_incref(json_object_get(manifest, "schema"));
    json_decref(manifest);
    require(schema);
    return schema;
}

json_t *rig_patch(json_t *schema, const char *path, const char *members)
{
    char *steps = mem_strdup(path), *text = mem_strdup(members);
    json_t *object = schema;

    for (char *rest = steps; rest && *rest;) {
        const char *step = strsep(&rest, "/");

        object = json_is_array(object) ? json_array_get(object, strtoul(step, NULL, 10))
                                       : json_object_get(object, step);
    }
    for (char *c = text; *c; c++) {
        if (*c == '\'')
            *c = '"';
        else if (*c == '`')
            *c = '\'';
    }
    require(json_object_update_new(object, json_loads(text, 0, NULL)) == 0);
    free(steps);
    free(text);
    return schema;
}

void rig_add_view(json_t *schema, const char *name, const char *query)
{
    if (!json_is_array(json_object_get(schema, "Views")))
        json_object_set_new(schema, "Views", json_array());
    json_array_append_new(
        json_object_get(schema, "Views"),
        json_pack("{ss ss ss}", "Schema", "public", "Name", name, "Definition", query));
}

static const char *json_text(Rig *rig, const json_t *json)
{
    char *dumped = json ? json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    const char *text = arena_strdup(&rig->arena, dumped ? dumped : "null");

    free(dumped);
    return text;
}

const Schema *rig_schema_from(Rig *rig, json_t *json, Dialect source)
{
    const char *text = json_text(rig, json);
    const char *sequences = json_text(rig, json_object_get(json, "Sequences"));

    json_decref(json);
    const Schema *schema = schema_parse(text, source, &rig->arena, &rig->err);
    require_ok(schema && sequences_parse(sequences, &rig->arena, &rig->sequences, &rig->err),
               rig->err);
    return schema;
}

const Schema *rig_schema(Rig *rig, const char *tables)
{
    return rig_schema_from(rig, rig_schema_json(tables, DIALECT_POSTGRES), DIALECT_POSTGRES);
}

const Table *rig_table(const Rig *rig, const char *name)
{
    for (size_t i = 0; i < rig->schema->table_count; i++)
        if (text_equal(rig->schema->tables[i].name, name))
            return &rig->schema->tables[i];
    stop_test("no table %s", name);
    return NULL;
}

static ColumnList parse_columns(Rig *rig, const Table *table, const char *names)
{
    uint16_t *places = arena_alloc(&rig->arena, table->column_count, sizeof *places);
    ColumnList list = {places, 0};

    for (char *rest = arena_strdup(&rig->arena, names); rest && *rest;) {
        int place = table_column(table, strsep(&rest, ","));

        require(place >= 0);
        places[list.count++] = (uint16_t)place;
    }
    return list;
}

static Cell *parse_cells(Rig *rig, const Table *table, ColumnList columns, char **values)
{
    Cell *row = arena_alloc(&rig->arena, table->column_count, sizeof *row);

    for (size_t i = 0; i < columns.count; i++) {
        const char *value = strsep(values, ",");

        require(value);
        row[columns.places[i]] = text_equal(value, "NULL")
                                     ? (Cell){"", 0, CELL_NULL}
                                     : (Cell){value, (uint32_t)strlen(value), CELL_SET};
    }
    return row;
}

static RowSet with_rows(Rig *rig, RowSet set, const char *rows)
{
    size_t room = 1;

    for (const char *c = rows; *c; c++)
        room += *c == ';';
    RowChange *changes = arena_alloc(&rig->arena, room, sizeof *changes);
    for (char *rest = arena_strdup(&rig->arena, rows); rest && *rest; set.count++) {
        char *values = strsep(&rest, ";");

        changes[set.count].before = parse_cells(rig, set.table, set.match, &values);
        changes[set.count].after = parse_cells(rig, set.table, set.set, &values);
    }
    set.changes = changes;
    return set;
}

RowSet rig_set(Rig *rig, RowOp op, const char *table, const char *match, const char *set,
               const char *rows)
{
    const Table *t = rig_table(rig, table);

    return with_rows(rig,
                     (RowSet){.table = t,
                              .op = op,
                              .match = parse_columns(rig, t, match),
                              .set = parse_columns(rig, t, set),
                              .by_key = *match != '\0'},
                     rows);
}

RowSet rig_inserts(Rig *rig, const char *table, const char *rows)
{
    const Table *t = rig_table(rig, table);
    uint16_t *places = arena_alloc(&rig->arena, t->column_count, sizeof *places);
    RowSet set = {.table = t, .op = ROWS_INSERT, .set.places = places};

    for (size_t i = 0; i < t->column_count; i++)
        if (!*t->columns[i].generated)
            places[set.set.count++] = (uint16_t)i;
    return with_rows(rig, set, rows);
}

RowSet rig_keyless(RowSet set)
{
    set.by_key = false;
    return set;
}

const char *rig_series(const char *pattern, int first, int last)
{
    Buffer rows = {0};

    for (int number = first; number <= last; number++) {
        buffer_puts(&rows, number > first ? ";" : "");
        for (const char *c = pattern; *c; c++) {
            if (*c == '#')
                buffer_printf(&rows, "%d", number);
            else
                buffer_putc(&rows, *c);
        }
    }
    const char *text = env_text("%s", buffer_text(&rows));
    buffer_free(&rows);
    return text;
}

CursorRow rig_cursor(Rig *rig)
{
    return (CursorRow){.format_version = 1,
                       .generation = ++rig->generation,
                       .link_id = "5f1ae798",
                       .position = "0/1D9F878",
                       .state = "{\"é\":\"it's \\\\\"}",
                       .schema = rig->schema ? schema_text(rig->schema, &rig->arena) : "{}"};
}

CursorRow rig_read_cursor(Rig *rig, Target *target)
{
    CursorRow row;

    require_ok(target->ops->connect(target, &rig->err) &&
                   target->ops->read_cursor(target, true, &rig->arena, &row, &rig->err),
               rig->err);
    return row;
}

void rig_seed_schema(Rig *rig, const Schema *schema, const char *rows)
{
    SeedPlan plan = {.schema = schema, .sequences = rig->sequences, .replaces = rig->schema};
    char *rest = arena_strdup(&rig->arena, rows);

    rig->schema = schema;
    MUST(rig, seed_begin, &plan);
    for (size_t i = 0; rest && i < schema->table_count; i++) {
        RowSet inserts = rig_inserts(rig, schema->tables[i].name, strsep(&rest, "|"));

        if (inserts.count)
            MUST(rig, seed_rows, &inserts);
    }
    CursorRow cursor = rig_cursor(rig);
    MUST(rig, seed_commit, &cursor);
}

void rig_seed(Rig *rig, const char *tables, const char *rows)
{
    rig_seed_schema(rig, rig_schema(rig, tables), rows);
}

void rig_reconnect(Rig *rig)
{
    rig->target->ops->disconnect(rig->target);
    require_ok(rig->target->ops->connect(rig->target, &rig->err), rig->err);
}

void rig_begin(Rig *rig)
{
    MUST(rig, begin, TX_WRITE);
}

void rig_commit(Rig *rig)
{
    require_ok(rig->target->ops->commit(rig->target, &rig->err), rig->err);
}

Fault rig_write(Rig *rig, const RowSet *sets, size_t count)
{
    Fault fault = {0};

    MUST(rig, write, sets, count, &fault);
    return fault;
}

void rig_apply(Rig *rig, const RowSet *sets, size_t count)
{
    rig_begin(rig);
    Fault fault = rig_write(rig, sets, count);
    if (fault.kind != FAULT_NONE)
        stop_test("set %zu has fault %d: %s", fault.set, fault.kind, fault.detail);
    rig_commit(rig);
}

static void *stop_soon(void *unused)
{
    usleep(100 * 1000);
    stop_request();
    return unused;
}

void rig_write_until_stopped(Rig *rig, RowSet set)
{
    pthread_t stopper;

    rig_begin(rig);
    require(pthread_create(&stopper, NULL, stop_soon, NULL) == 0);
    bool written = TRY(rig, write, &set, 1, &(Fault){0});
    pthread_join(stopper, NULL);
    assert_fails(rig, written, ERROR_STOPPED);
}

Fault rig_migrate(Rig *rig, const Schema *to)
{
    Fault fault = {0};

    if (!rig->target->ddl_commits)
        rig_begin(rig);
    MUST(rig, migrate, rig->schema, to, rig->sequences, &fault);
    if (!rig->target->ddl_commits)
        rig_commit(rig);
    if (fault.kind == FAULT_NONE)
        rig->schema = to;
    return fault;
}

void rig_must_migrate(Rig *rig, const Schema *to)
{
    Fault fault = rig_migrate(rig, to);

    if (fault.kind != FAULT_NONE)
        stop_test("table %s has fault %d: %s", to->tables[fault.set].name, fault.kind,
                  fault.detail);
}

const char *rig_finish(Rig *rig, int64_t margin)
{
    SequenceMoves moves = {0};
    const char *text = "";

    rig_begin(rig);
    MUST(rig, finish, rig->schema, rig->sequences, margin, &rig->arena, &moves);
    rig_commit(rig);
    for (size_t i = 0; i < moves.count; i++)
        text = env_text("%s%s%s", text, i ? "," : "", moves.items[i].next);
    return text;
}

const char *rig_left_out(Rig *rig)
{
    LeftOutList list = {0};
    const char *text = "";

    MUST(rig, list_left_out, rig->schema, &rig->arena, &list);
    for (size_t i = 0; i < list.count; i++)
        text = env_text("%s%s%s %s: %s", text, i ? "\n" : "", list.items[i].kind,
                        list.items[i].name, list.items[i].reason);
    return text;
}

static void note_finding(void *context, FindingLevel level, const char *name, const char *message)
{
    static const char *const levels[] = {"ok", "warn", "fail"};

    buffer_printf(context, "%s %s: %s\n", levels[level], name, message);
}

const char *rig_check(Rig *rig, const Schema *schema)
{
    buffer_truncate(&rig->findings, 0);
    MUST(rig, check, schema, note_finding, &rig->findings);
    return buffer_text(&rig->findings);
}

typedef struct {
    const Table *table;
    char **rows;
    size_t count;
} Collection;

static bool collect(void *context, const Cell *row, Error *err)
{
    Collection *collection = context;
    Buffer text = {0};

    (void)err;
    for (size_t i = 0; i < collection->table->column_count; i++)
        if (row[i].state != CELL_ABSENT)
            buffer_printf(&text, "%s,", row[i].state == CELL_SET ? row[i].data : "NULL");
    buffer_truncate(&text, text.size - 1);
    ARRAY_PUSH(collection->rows, collection->count, buffer_take(&text));
    return true;
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *rig_read(Rig *rig, Target *target, const char *table)
{
    Collection all = {.table = rig_table(rig, table)};
    Buffer text = {0};

    require_ok(target->ops->connect(target, &rig->err) &&
                   target->ops->read(target, all.table, (ColumnList){0}, NULL, 0, collect, &all,
                                     &rig->err),
               rig->err);
    if (all.count)
        qsort(all.rows, all.count, sizeof *all.rows, compare_rows);
    for (size_t i = 0; i < all.count; i++) {
        buffer_printf(&text, "%s%s", i ? ";" : "", all.rows[i]);
        free(all.rows[i]);
    }
    const char *rows = arena_strdup(&rig->arena, buffer_text(&text));
    buffer_free(&text);
    free(all.rows);
    return rows;
}
