#include "replay/start/load.h"

#include <assert.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/scan.h"
#include "base/stop.h"
#include "base/task.h"
#include "base/text.h"
#include "chain/chunk/feed.h"
#include "replay/budget.h"
#include "replay/rows/decode.h"
#include "replay/rows/identity.h"
#include "replay/target/traits.h"
#include "store/fetcher.h"

enum {
    /* Small enough that the database loads one batch while the next is decoded. */
    BATCH_BYTES = 256 * 1024,
    /* A connection's buffers and decompressor take a few MiB, beside the chunk that it holds. */
    BUDGET_BYTES_PER_JOB = 8 << 20,
    HELD_CHUNKS_IN_BUDGET = 4,
    /* What was fetched and not saved is fetched again after a kill. */
    READ_AHEADS_IN_FULL = 16,
    MOST_DEFAULT_JOBS = 8,
    /* By default, a connection is opened only for this much work. A table counts as some rows. */
    ROWS_PER_DEFAULT_JOB = 10000,
    ROWS_PER_TABLE = 500,
};

typedef struct {
    const Table *table;
    const TableData *data;
    size_t place;       /* in the plan */
    size_t chunks_left; /* that are not saved yet */
    uint64_t rows_done;
} TableLoad;

/* A chunk that is still to be loaded. */
typedef struct {
    TableLoad *of;
    const ChunkRef *chunk;
    uint64_t rows; /* the first so many are the table's own */
    /* "chunk TABLE/CHUNK". When it is saved, the range of the first counter follows, after a ";".
     */
    char note[48];
} Piece;

typedef struct {
    const Load *load;
    TableLoad *tables; /* the largest first */
    Piece *pieces;
    size_t piece_count;
    Request *requests; /* one for each piece */

    pthread_mutex_t fetch_lock; /* guards these two; taken before lock */
    Fetcher *fetcher;
    size_t next_piece;

    pthread_mutex_t lock; /* guards all below, and the tables' counts */
    pthread_cond_t chunk_released;
    size_t held_bytes;     /* of the chunks that the workers have in hand */
    TableLoad **unindexed; /* those whose chunks are all saved */
    size_t unindexed_count;
    Loaded outcome;
    bool failed; /* then no worker takes up anything new */
    Error error; /* the first */
    size_t refused_count;
} Loader;

typedef struct {
    Loader *loader;
    Target *target;
    Task task;
    Feed *feed;
    Arena cells;
    RowChange *rows;
    size_t row_count;
} Worker;

static uint64_t rows_of(const TableLoad *table)
{
    return table->data ? table->data->row_count : 0;
}

static int larger_first(const void *left, const void *right)
{
    const TableLoad *a = left, *b = right;

    if (rows_of(a) != rows_of(b))
        return rows_of(a) > rows_of(b) ? -1 : 1;
    return a->place < b->place ? -1 : a->place > b->place;
}

/* The table's first column whose values are noted, or -1. */
static int first_counter(const Load *load, const TableLoad *table)
{
    IdRange *const *ids = load->ids[table->place];

    for (size_t i = 0; ids && i < table->table->column_count; i++)
        if (ids[i])
            return (int)i;
    return -1;
}

static void note_saved_ids(const Load *load, const TableLoad *table, const char *note)
{
    int counter = first_counter(load, table);
    Slice rest = slice_of(note);
    IdRange range;

    scan_until(&rest, ';');
    if (counter >= 0 && scan_integer(scan_until(&rest, ' '), &range.low) &&
        scan_integer(rest, &range.high))
        id_range_join(load->ids[table->place][counter], range);
}

/* Lists what is left to do, and returns how many chunks the full has for these tables. */
static size_t plan_pieces(Loader *loader)
{
    const Load *load = loader->load;
    size_t table_count = load->plan->schema->table_count, chunk_count = 0;
    Map saved = {0};

    for (size_t i = 0; i < load->saved.count; i++)
        map_put(&saved, (Slice){load->saved.items[i], strcspn(load->saved.items[i], ";")},
                (void *)load->saved.items[i]);
    loader->tables = mem_alloc(table_count, sizeof *loader->tables);
    loader->unindexed = (TableLoad **)mem_alloc(table_count, sizeof(TableLoad *));
    for (size_t i = 0; i < table_count; i++)
        loader->tables[i] =
            (TableLoad){.table = &load->plan->schema->tables[i], .data = load->data[i], .place = i};
    qsort(loader->tables, table_count, sizeof *loader->tables, larger_first);

    for (TableLoad *table = loader->tables; table < loader->tables + table_count; table++) {
        uint64_t rows_left = rows_of(table);

        for (size_t i = 0; table->data && i < table->data->chunk_count; i++, chunk_count++) {
            Piece piece = {.of = table, .chunk = &table->data->chunks[i]};

            piece.rows = MIN(piece.chunk->row_count, rows_left);
            rows_left -= piece.rows;
            snprintf(piece.note, sizeof piece.note, "chunk %zu/%zu", table->place, i);
            const char *note = map_get(&saved, slice_of(piece.note));
            if (note) {
                note_saved_ids(load, table, note);
                table->rows_done += piece.rows;
                loader->outcome.saved_rows += piece.rows;
                continue;
            }
            table->chunks_left++;
            ARRAY_PUSH(loader->pieces, loader->piece_count, piece);
        }
        if (table->chunks_left == 0)
            loader->unindexed[loader->unindexed_count++] = table;
    }
    loader->requests = mem_alloc(loader->piece_count, sizeof *loader->requests);
    for (size_t i = 0; i < loader->piece_count; i++)
        loader->requests[i] = feed_request(loader->pieces[i].chunk);
    map_free(&saved);
    return chunk_count;
}

static size_t count_jobs(const Loader *loader)
{
    const Load *load = loader->load;
    size_t table_count = load->plan->schema->table_count, jobs = load->jobs;

    if (load->target->one_writer)
        return 1;
    if (jobs == 0) {
        uint64_t work = table_count * ROWS_PER_TABLE;
        cpu_set_t cores;

        for (size_t i = 0; i < table_count; i++)
            work += rows_of(&loader->tables[i]);
        jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
        jobs = MIN(MIN(jobs, MOST_DEFAULT_JOBS), work / ROWS_PER_DEFAULT_JOB);
    }
    jobs = MIN(jobs, load->memory_bytes / BUDGET_BYTES_PER_JOB);
    jobs = MIN(jobs, loader->piece_count + loader->unindexed_count);
    return MAX(jobs, 1);
}

static bool send_rows(Worker *worker, TableLoad *table, ColumnList columns, Error *err)
{
    Loader *loader = worker->loader;
    const Load *load = loader->load;
    RowSet set = {.table = table->table,
                  .op = ROWS_INSERT,
                  .set = columns,
                  .changes = worker->rows,
                  .count = worker->row_count};
    bool ok = set.count == 0 || worker->target->ops->seed_rows(worker->target, &set, err);

    worker->row_count = 0;
    arena_free(&worker->cells);
    pthread_mutex_lock(&loader->lock);
    uint64_t done = table->rows_done += set.count;
    pthread_mutex_unlock(&loader->lock);
    if (ok && load->progress && worker->target == load->target)
        load->progress(load->context, table->table->name, done, rows_of(table));
    return ok;
}

/* ranges has a place for each column. */
static bool look_at_row(Loader *loader, const TableLoad *of, const Cell *row, IdRange *ranges,
                        Error *err)
{
    const Load *load = loader->load;
    const Table *table = of->table;
    IdRange *const *ids = load->ids[of->place];

    for (size_t i = 0; i < table->column_count; i++) {
        if (ids && ids[i])
            id_range_note(&ranges[i], row[i]);
        if (row[i].state != CELL_NULL || table->columns[i].nullable || !load->looks_for_nulls ||
            index_has_column(table->primary_key, table->columns[i].name))
            continue;
        pthread_mutex_lock(&loader->lock);
        loader->outcome.table = of->place;
        loader->outcome.null_column = &table->columns[i];
        pthread_mutex_unlock(&loader->lock);
        return FAIL(err, ERROR_REFUSED, NULL, "%s.%s is NOT NULL, and holds a NULL", table->name,
                    table->columns[i].name);
    }
    return true;
}

static bool save_piece(Worker *worker, const Piece *piece, const IdRange *ranges, Arena *arena,
                       Error *err)
{
    Loader *loader = worker->loader;
    IdRange *const *ids = loader->load->ids[piece->of->place];
    int counter = first_counter(loader->load, piece->of);
    const char *note = piece->note;

    pthread_mutex_lock(&loader->lock);
    for (size_t i = 0; ids && i < piece->of->table->column_count; i++)
        if (ids[i])
            id_range_join(ids[i], ranges[i]);
    pthread_mutex_unlock(&loader->lock);
    if (counter >= 0)
        note = arena_printf(arena, "%s;%" PRId64 " %" PRId64, note, ranges[counter].low,
                            ranges[counter].high);
    return worker->target->ops->seed_save(worker->target, note, err);
}

/* Takes over stored. The chunk is read to its end, so that its row count is checked. */
static bool load_piece(Worker *worker, const Piece *piece, Object *stored, Error *err)
{
    const Table *table = piece->of->table;
    Arena arena = {0};
    RowDecoder decoder = row_decoder(table, &arena);
    ColumnList columns = identity_of(table, &arena).stored;
    IdRange *ranges = arena_alloc(&arena, table->column_count, sizeof *ranges);
    const Record *record;
    bool ok = feed_open_fetched(worker->feed, piece->chunk, stored, err);

    for (size_t i = 0; i < table->column_count; i++)
        ranges[i] = ID_RANGE_EMPTY;
    for (uint64_t read = 0; ok && (ok = feed_read(worker->feed, &record, err)) && record; read++) {
        /* A batch goes only once the next record is read, which frees a large row's text. */
        if (worker->cells.size_bytes >= BATCH_BYTES || worker->row_count >= BATCH_BYTES)
            ok = stop_check(err) && send_rows(worker, piece->of, columns, err);
        if (!ok || read >= piece->rows)
            continue;
        Cell *row = arena_alloc(&worker->cells, table->column_count, sizeof *row);
        ok = row_decode(&decoder, record->after, &worker->cells, row, err) &&
             look_at_row(worker->loader, piece->of, row, ranges, err);
        ARRAY_PUSH(worker->rows, worker->row_count, (RowChange){.after = row});
    }
    ok = ok && send_rows(worker, piece->of, columns, err) &&
         save_piece(worker, piece, ranges, &arena, err);
    arena_free(&arena);
    return ok;
}

static void note_failure(Loader *loader, const Error *err)
{
    pthread_mutex_lock(&loader->lock);
    if (!loader->failed)
        loader->error = *err;
    loader->failed = true;
    pthread_mutex_unlock(&loader->lock);
}

/* Gives the next piece and its chunk as stored, or NULL if there is none to do. A chunk's size is
 * known only once it is here, so a worker waits while the others hold too much already. */
static const Piece *take_piece(Loader *loader, Object *stored)
{
    const Piece *piece = NULL;
    Error err = {0};

    pthread_mutex_lock(&loader->fetch_lock);
    pthread_mutex_lock(&loader->lock);
    while (loader->held_bytes > loader->load->memory_bytes / HELD_CHUNKS_IN_BUDGET)
        pthread_cond_wait(&loader->chunk_released, &loader->lock);
    if (!loader->failed && loader->next_piece < loader->piece_count)
        piece = &loader->pieces[loader->next_piece++];
    pthread_mutex_unlock(&loader->lock);

    if (piece && fetcher_next(loader->fetcher, stored, &err)) {
        pthread_mutex_lock(&loader->lock);
        loader->held_bytes += stored->body.size;
        pthread_mutex_unlock(&loader->lock);
    } else if (piece) {
        error_wrap(&err, "chunk %s", piece->chunk->key);
        note_failure(loader, &err);
        piece = NULL;
    }
    pthread_mutex_unlock(&loader->fetch_lock);
    return piece;
}

/* Works until nothing is left that it could take. A table that another worker is still loading
 * will be indexed by that one. */
static void work(Worker *worker)
{
    Loader *loader = worker->loader;
    Target *target = worker->target;
    Error err = {0};

    worker->feed = feed_new(loader->load->store, loader->load->keyring, NULL, 0, 0);
    for (bool ok = true; ok;) {
        const TableLoad *whole = NULL;
        Object stored = {0};

        pthread_mutex_lock(&loader->lock);
        if (!loader->failed && loader->unindexed_count > 0)
            whole = loader->unindexed[--loader->unindexed_count];
        pthread_mutex_unlock(&loader->lock);
        const Piece *piece = whole ? NULL : take_piece(loader, &stored);
        size_t size_bytes = stored.body.size;
        if (!whole && !piece)
            break;
        ok = whole ? target->ops->seed_index(target, whole->table, &err)
                   : load_piece(worker, piece, &stored, &err);
        if (!ok) {
            note_failure(loader, &err);
            /* Another worker may be waiting for a lock that this one holds. */
            if (!target->one_writer)
                target->ops->rollback(target);
        }
        pthread_mutex_lock(&loader->lock);
        loader->held_bytes -= size_bytes;
        loader->outcome.saved_rows += ok && piece ? piece->rows : 0;
        if (ok && piece && --piece->of->chunks_left == 0)
            loader->unindexed[loader->unindexed_count++] = piece->of;
        pthread_cond_signal(&loader->chunk_released);
        pthread_mutex_unlock(&loader->lock);
    }
    feed_free(worker->feed);
    arena_free(&worker->cells);
    free(worker->rows);
}

/* A worker on a connection of its own. If the server will not have it, the others do its share. */
static bool join_and_work(void *context, Error *err)
{
    Worker *worker = context;
    Loader *loader = worker->loader;
    Target *target = worker->target;
    Arena arena = {0};
    Names saved = {0};
    bool connected = target->ops->connect(target, err) &&
                     target->ops->seed_resume(target, loader->load->plan, &arena, &saved, err);

    arena_free(&arena);
    if (saved.count > 0)
        work(worker);
    pthread_mutex_lock(&loader->lock);
    if (!connected && err->kind != ERROR_STOPPED && loader->refused_count++ == 0)
        log_info("the seed goes on with fewer connections: %s", err->message);
    pthread_mutex_unlock(&loader->lock);
    target->ops->disconnect(target);
    return true;
}

bool load_full(const Load *load, Loaded *out, Error *err)
{
    Loader loader = {.load = load,
                     .fetch_lock = PTHREAD_MUTEX_INITIALIZER,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .chunk_released = PTHREAD_COND_INITIALIZER};
    size_t chunk_count = plan_pieces(&loader), jobs = count_jobs(&loader);
    Worker *workers = mem_alloc(jobs, sizeof *workers);

    if (loader.piece_count < chunk_count)
        log_info("resuming the seed: %zu of its %zu chunks are loaded already",
                 chunk_count - loader.piece_count, chunk_count);
    log_debug("loading %zu chunk%s over %zu connection%s", loader.piece_count,
              text_plural(loader.piece_count), jobs, text_plural(jobs));
    loader.fetcher = fetcher_new_within(load->store, loader.requests, loader.piece_count,
                                        budget_fetch_bytes(load->memory_bytes),
                                        MAX(chunk_count / READ_AHEADS_IN_FULL, 2));
    for (size_t i = 1; i < jobs; i++) {
        workers[i] =
            (Worker){.loader = &loader, .target = load->target->ops->open_another(load->target)};
        task_start(&workers[i].task, true, join_and_work, &workers[i]);
    }
    workers[0] = (Worker){.loader = &loader, .target = load->target};
    work(&workers[0]);
    for (size_t i = 1; i < jobs; i++) {
        task_wait(&workers[i].task, err);
        target_close(workers[i].target);
    }
    assert(loader.failed || (loader.next_piece == loader.piece_count && !loader.unindexed_count));
    if (loader.failed)
        *err = loader.error;
    *out = loader.outcome;

    fetcher_free(loader.fetcher);
    free(workers);
    free(loader.requests);
    free(loader.pieces);
    free((void *)loader.unindexed);
    free(loader.tables);
    return !loader.failed;
}
