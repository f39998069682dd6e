#include "replay/start/seed.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/cursor/locate.h"
#include "replay/rows/convert.h"
#include "replay/start/refilter.h"

/* Small enough that the database loads one batch while the next is decoded. */
enum { SEED_BATCH_BYTES = 256 * 1024 };

typedef struct {
    Job *job;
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
    Target *target = seed->job->parts.target;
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
        job_report_progress(seed->job, data->name, seed->loaded - seed->loaded_before_table,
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
    Job *job = seed->job;
    const Link *full = seed->full;
    const ChunkRef **chunks = NULL;
    size_t count = 0;
    bool ok = true;

    for (const TableData *data = full->tables; data < full->tables + full->table_count; data++)
        for (size_t i = 0; is_followed(seed, data) && i < data->chunk_count; i++)
            ARRAY_PUSH(chunks, count, &data->chunks[i]);
    seed->feed =
        feed_new(job->parts.store, job->parts.keyring, chunks, count, job_fetch_bytes(job));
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
static bool check_what_follows(Job *job, size_t full, const Cursor *cursor, Error *err)
{
    size_t end = job->stop.limit;

    return locate_first_break(job->chain, full + 1, end, cursor, err) == end &&
           job_visit_links(job, full + 1, end, NULL, NULL, err);
}

static bool find_hand_made(Job *job, const Cursor *old, SeedPlan *plan, Arena *arena, Error *err)
{
    Target *target = job->parts.target;
    Schema *emptied = arena_alloc(arena, 1, sizeof *emptied);
    Table *tables = arena_alloc(arena, old->hand_made.count, sizeof *tables);

    *emptied = (Schema){.dialect = plan->replaces->dialect, .tables = tables, .text = ""};
    for (size_t i = 0; i < old->hand_made.count; i++) {
        const char *name = old->hand_made.items[i];
        const char *dot = emptied->dialect == DIALECT_POSTGRES ? strchr(name, '.') : NULL;
        const char *schema = arena_strndup(arena, name, dot ? (size_t)(dot - name) : 0);
        const Table *table;

        name = dot ? dot + 1 : name;
        if (!target->ops->describe(target, schema, name, emptied->dialect, arena, &table, err))
            return false;
        if (table && !schema_table(plan->schema, schema, name))
            tables[emptied->table_count++] = *table;
    }
    plan->emptied = emptied;
    return true;
}

static bool plan_replacement(Job *job, SeedPlan *plan, Arena *arena, Error *err)
{
    Cursor old;

    plan->replaces = plan->schema;
    if (job->cursor.generation == 0)
        return true;
    if (!cursor_read(job->parts.target, true, arena, &old, err))
        return false;
    plan->replaces = cursor_schema(&old, arena, err);
    return plan->replaces && find_hand_made(job, &old, plan, arena, err);
}

static bool load_full(Seed *seed, SeedPlan *plan, const Cursor *cursor, Arena *arena, Error *err)
{
    Target *target = seed->job->parts.target;
    CursorRow row = cursor_to_row(cursor, arena);
    bool ok = check_tables(seed->full, err) &&
              sequences_parse(seed->full->sequences, arena, &plan->sequences, err) &&
              target->ops->seed_begin(target, plan, err) && load_tables(seed, err) &&
              target->ops->seed_commit(target, &row, err);

    return ok || WRAP(err, "full %s", seed->full->id);
}

bool seed_target(Job *job, SeedMode mode, Error *err)
{
    int64_t start_ms = job_monotonic_ms(job);
    Arena arena = {0};
    size_t index = 0;
    bool ok = false;

    if (!stop_choose_full(&job->stop, job->chain, &index, err))
        return false;

    const Link *full = job->chain->links[index];
    Cursor cursor = job_new_cursor(job, full);
    SeedPlan plan = {.schema = job_followed(job, &cursor, full->schema, &arena)};
    Seed seed = {.job = job, .full = full, .tables = tables_of(job, plan.schema, &cursor)};

    job_stamp(job, &cursor);
    if (!job->only && !refilter_check(job, &cursor.filter, full->schema, index + 1, err))
        goto done;
    if (mode == SEED_REPLACING && !(check_what_follows(job, index, &cursor, err) &&
                                    plan_replacement(job, &plan, &arena, err)))
        goto done;
    if (!load_full(&seed, &plan, &cursor, &arena, err))
        goto done;
    job_committed(job, &cursor,
                  &(ReplayStep){.seeded = true,
                                .links = 1,
                                .tables = plan.schema->table_count,
                                .inserts = seed.loaded,
                                .took_ms = job_monotonic_ms(job) - start_ms});
    ok = true;
done:
    if (!ok)
        job->parts.target->ops->seed_discard(job->parts.target, &(Error){0});
    free(seed.rows);
    arena_free(&seed.cells);
    tables_free(&seed.tables);
    arena_free(&arena);
    return ok;
}
