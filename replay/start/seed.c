#include "replay/start/seed.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/cursor/locate.h"
#include "replay/rows/convert.h"

/* Small enough that the database loads one batch while the next is decoded. */
enum { SEED_BATCH_BYTES = 256 * 1024 };

typedef struct {
    Standby *standby;
    const ChainSource *source;
    const Link *full;
    Tables tables;
    Feed *feed;
    Arena cells;
    RowChange *rows;
    size_t row_count;
    uint64_t loaded, loaded_before_table;
} Seed;

static bool send_rows(Seed *seed, const Mapped *mapped, Error *err)
{
    Target *target = seed->standby->target;
    RowSet set = {.table = mapped->table,
                  .op = ROWS_INSERT,
                  .set = mapped->identity.stored,
                  .changes = seed->rows,
                  .count = seed->row_count};
    bool ok = set.count == 0 || target->ops->seed_rows(target, &set, err);

    seed->loaded += seed->row_count;
    seed->row_count = 0;
    arena_free(&seed->cells);
    return ok;
}

static bool load_chunk(Seed *seed, const TableData *data, Mapped *mapped, Error *err)
{
    const Record *record;
    Change change;

    if (!feed_open_next(seed->feed, err))
        return false;
    while (feed_read(seed->feed, &record, err)) {
        if (!record)
            return true;
        if (!convert_record(&seed->tables, mapped, record, &seed->cells, &change, err))
            return false;
        ARRAY_PUSH(seed->rows, seed->row_count, (RowChange){.after = change.after});
        if (seed->cells.size_bytes < SEED_BATCH_BYTES)
            continue;
        if (!stop_check(err) || !send_rows(seed, mapped, err))
            return false;
        standby_report_progress(seed->standby, data->name, seed->loaded - seed->loaded_before_table,
                                data->row_count);
    }
    return false;
}

static bool load_table(Seed *seed, const TableData *data, Error *err)
{
    Mapped *mapped;

    seed->loaded_before_table = seed->loaded;
    if (!tables_find(&seed->tables, data->schema, data->name, &mapped, err))
        return false;
    for (size_t i = 0; i < data->chunk_count; i++)
        if (!load_chunk(seed, data, mapped, err))
            return false;
    return send_rows(seed, mapped, err);
}

static bool is_followed(const Seed *seed, const TableData *data)
{
    return schema_table(seed->tables.schema, data->schema, data->name);
}

static bool load_tables(Seed *seed, Error *err)
{
    const ChainSource *source = seed->source;
    const Link *full = seed->full;
    const ChunkRef **chunks = NULL;
    size_t count = 0;
    bool ok = true;

    for (const TableData *data = full->tables; data < full->tables + full->table_count; data++)
        for (size_t i = 0; is_followed(seed, data) && i < data->chunk_count; i++)
            ARRAY_PUSH(chunks, count, &data->chunks[i]);
    seed->feed = feed_new(source->store, source->keyring, chunks, count, source->fetch_bytes);
    for (size_t i = 0; ok && i < full->table_count; i++)
        ok = !is_followed(seed, &full->tables[i]) || load_table(seed, &full->tables[i], err);
    feed_free(seed->feed);
    free((void *)chunks);
    return ok;
}

static bool check_tables(const Link *full, Error *err)
{
    for (const TableData *data = full->tables; data < full->tables + full->table_count; data++)
        if (!schema_table(full->schema, data->schema, data->name))
            return FAIL(err, ERROR_DAMAGED,
                        "restore its manifest from another copy, or take a new full backup",
                        "it has rows but no definition for table %s", data->name);
    return true;
}

/* A reseed drops nothing unless the links after its full join up and can be read. */
static bool check_what_follows(const ApplyOptions *options, size_t full, const Cursor *cursor,
                               Error *err)
{
    size_t end = options->limit.end;

    return locate_first_break(options->source.chain, full + 1, end, cursor, err) == end &&
           records_visit(&options->source, full + 1, end, NULL, NULL, err);
}

static bool find_hand_made(Target *target, const Cursor *old, SeedPlan *plan, Arena *arena,
                           Error *err)
{
    Schema *emptied = arena_alloc(arena, 1, sizeof *emptied);
    Table *tables = arena_alloc(arena, old->schema.hand_made.count, sizeof *tables);

    *emptied = (Schema){.dialect = plan->replaces->dialect, .tables = tables, .text = ""};
    for (size_t i = 0; i < old->schema.hand_made.count; i++) {
        const char *name = old->schema.hand_made.items[i];
        const char *dot = emptied->dialect == DIALECT_POSTGRES ? strchr(name, '.') : NULL;
        const char *schema = arena_strndup(arena, name, dot ? (size_t)(dot - name) : 0);
        const Table *table;

        name = dot ? dot + 1 : name;
        if (!target->ops->describe(target, schema, name, emptied->dialect, arena, &table, err))
            return false;
        if (table && !schema_table(plan->schema, schema, name) &&
            filter_takes(&old->policy.filter, schema, name))
            tables[emptied->table_count++] = *table;
    }
    plan->emptied = emptied;
    return true;
}

static bool plan_replacement(const Standby *standby, const TableFilter *filter, SeedPlan *plan,
                             Arena *arena, Error *err)
{
    Cursor old;

    plan->replaces = plan->schema;
    if (standby->cursor.generation == 0)
        return true;
    if (!standby_read_schema(standby, arena, &old, err))
        return false;
    old.policy.filter.within = filter;
    plan->replaces = cursor_schema(&old, arena, err);
    return plan->replaces && find_hand_made(standby->target, &old, plan, arena, err);
}

static bool load_full(Seed *seed, SeedPlan *plan, const Cursor *cursor, Arena *arena, Error *err)
{
    Target *target = seed->standby->target;
    CursorRow row = cursor_to_row(cursor, arena);
    bool ok = check_tables(seed->full, err) &&
              sequences_parse(seed->full->sequences, arena, &plan->sequences, err) &&
              target->ops->seed_begin(target, plan, err) && load_tables(seed, err) &&
              target->ops->seed_commit(target, &row, err);

    return ok || WRAP(err, "full %s", seed->full->id);
}

bool seed_target(Standby *standby, const ApplyOptions *options, size_t index, CursorPolicy policy,
                 SeedMode mode, Error *err)
{
    int64_t start_ms = standby_monotonic_ms(standby);
    const Link *full = standby->chain->links[index];
    Cursor cursor = cursor_new(standby->chain, full, policy, &standby->arena);
    Inferences inferences = {options->inferences, &cursor.health.warnings, &standby->arena};
    Arena arena = {0};
    SeedPlan plan = {.schema = filter_schema(&policy.filter, full->schema, &arena)};
    Seed seed = {.standby = standby,
                 .source = &options->source,
                 .full = full,
                 .tables = tables_of(plan.schema, &cursor, &inferences)};
    bool ok = false;

    standby_stamp(standby, &cursor);
    for (size_t i = 0; i < cursor.health.warnings.count; i++)
        inferences_remark(&inferences, "%s", cursor.health.warnings.items[i]);
    if (mode == SEED_REPLACING && !(check_what_follows(options, index, &cursor, err) &&
                                    plan_replacement(standby, &policy.filter, &plan, &arena, err)))
        goto done;
    if (!load_full(&seed, &plan, &cursor, &arena, err))
        goto done;
    standby_committed(standby, &cursor,
                      &(ReplayStep){.seeded = true,
                                    .links = 1,
                                    .tables = plan.schema->table_count,
                                    .inserts = seed.loaded,
                                    .took_ms = standby_monotonic_ms(standby) - start_ms});
    ok = true;
done:
    if (!ok)
        standby->target->ops->seed_discard(standby->target, &(Error){0});
    free(seed.rows);
    arena_free(&seed.cells);
    tables_free(&seed.tables);
    arena_free(&arena);
    return ok;
}
