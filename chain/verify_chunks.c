#include "chain/verify_chunks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/task.h"
#include "chain/chunk/feed.h"

/* Each worker has a feed, which has fetching threads of its own. */
enum { MOST_WORKERS = 4 };

typedef struct {
    const VerifyOptions *options;
    Keyring *keyring;
    ChunkCheck *checks;
    size_t count, workers;
    atomic_bool failed;
    pthread_mutex_t lock; /* guards the rest */
    Arena *arena;
    size_t done;
} Crew;

typedef struct {
    Crew *crew;
    size_t first; /* it takes every Crew.workers-th chunk from here */
    Task task;
} Worker;

static bool decode(Crew *crew, Feed *feed, ChunkCheck *check, Error *err)
{
    const Record *record;

    for (uint64_t number = 1; feed_read(feed, &record, err); number++) {
        if (!record) {
            check->decoded = true;
            return true;
        }
        if (number < check->chunk->row_count || !check->chunk->holds_changes)
            continue;
        pthread_mutex_lock(&crew->lock);
        check->last = position_copy(record->position, crew->arena);
        pthread_mutex_unlock(&crew->lock);
        check->ends_in_commit = record->kind == RECORD_COMMIT;
    }
    return false;
}

static ProblemKind problem_of(StoredChunk stored)
{
    if (stored.state == STORED_MISSING)
        return PROBLEM_MISSING;
    return stored.state == STORED_ALTERED ? PROBLEM_CHECKSUM : PROBLEM_DECODE;
}

/* Fails only if the fault is not the chunk's. */
static bool check_next(Crew *crew, Feed *feed, ChunkCheck *check, Error *err)
{
    bool sound = feed_open_next(feed, err) && decode(crew, feed, check, err);
    StoredChunk stored = feed_stored(feed);

    check->size_bytes = stored.size_bytes;
    if (sound || (stored.state == STORED_INTACT && check->chunk->seal && !crew->keyring))
        return true;
    if (error_exit_code(err->kind) != error_exit_code(ERROR_DAMAGED))
        return false;
    check->kind = problem_of(stored);
    pthread_mutex_lock(&crew->lock);
    check->message = arena_strdup(crew->arena, err->message);
    pthread_mutex_unlock(&crew->lock);
    return true;
}

static bool work(void *context, Error *err)
{
    const Worker *worker = context;
    Crew *crew = worker->crew;
    const VerifyOptions *options = crew->options;
    const ChunkRef **chunks = NULL;
    size_t count = 0;
    bool ok = true;

    for (size_t i = worker->first; i < crew->count; i += crew->workers)
        ARRAY_PUSH(chunks, count, crew->checks[i].chunk);
    Feed *feed = feed_new(options->store, crew->keyring, chunks, count,
                          options->budget_bytes / crew->workers);
    for (size_t i = worker->first; i < crew->count && !crew->failed; i += crew->workers) {
        ok = check_next(crew, feed, &crew->checks[i], err);
        if (!ok)
            crew->failed = true;
        pthread_mutex_lock(&crew->lock);
        if (options->progress)
            options->progress(options->context, ++crew->done, crew->count);
        pthread_mutex_unlock(&crew->lock);
    }
    feed_free(feed);
    free(chunks);
    return ok;
}

bool verify_chunks(const VerifyOptions *options, Keyring *keyring, ChunkCheck *checks, size_t count,
                   Arena *arena, Error *err)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    Crew crew = {.options = options,
                 .keyring = keyring,
                 .checks = checks,
                 .count = count,
                 .workers = MIN((size_t)MAX(cores, 1), MOST_WORKERS),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .arena = arena};
    Worker workers[MOST_WORKERS] = {0};

    for (size_t i = 0; i < crew.workers; i++) {
        workers[i] = (Worker){.crew = &crew, .first = i};
        task_start(&workers[i].task, crew.workers > 1, work, &workers[i]);
    }
    for (size_t i = 0; i < crew.workers; i++)
        task_wait(&workers[i].task, err);
    return !crew.failed;
}
