#include "store/fetcher.h"

#include <assert.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/task.h"
#include "store/driver.h"

enum {
    MOST_AHEAD = 512, /* answers that may wait for their turn */
    FIRST_WINDOW = 8, /* reads under way until a size is known */
};

typedef struct {
    Gate gate; /* first, so that the gate's functions find its slot */
    Fetcher *fetcher;
    size_t index;
    size_t held_bytes;
    bool done;
    Object object;
    Error *failure; /* NULL after a success */
} Slot;

struct Fetcher {
    Store *store;
    const Request *requests;
    size_t count;
    size_t budget_bytes;
    _Atomic bool abandoned;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t work;  /* another read may start */
    pthread_cond_t room;  /* the budget has room, or the line has moved */
    pthread_cond_t ready; /* the read that is next in line is done */
    Slot *slots;          /* a ring over the requests from taken to started */
    size_t slot_count;
    size_t taken;
    size_t started;
    size_t reading;
    size_t held_bytes;
    size_t typical_bytes; /* follows the sizes seen, quickly up and slowly down; 0 at first */
    bool failing;         /* an outage was seen: read no further ahead until a read succeeds */
    pthread_t *threads;   /* NULL if all is read inline */
    size_t thread_count;
    size_t idle_threads;
};

static bool fits(const Fetcher *f, size_t extra_bytes)
{
    return f->held_bytes <= f->budget_bytes && extra_bytes <= f->budget_bytes - f->held_bytes;
}

/* Sizes are unknown until the headers arrive, so the budget is enforced there. */
static bool admit(Gate *gate, size_t size_bytes)
{
    Slot *slot = (Slot *)gate;
    Fetcher *f = slot->fetcher;
    size_t extra_bytes = size_bytes > slot->held_bytes ? size_bytes - slot->held_bytes : 0;

    pthread_mutex_lock(&f->lock);
    if (size_bytes > f->typical_bytes)
        f->typical_bytes = size_bytes;
    while (!f->abandoned && slot->index != f->taken && !fits(f, extra_bytes))
        pthread_cond_wait(&f->room, &f->lock);
    slot->held_bytes += extra_bytes;
    f->held_bytes += extra_bytes;
    pthread_mutex_unlock(&f->lock);
    return !f->abandoned;
}

static void await_turn(Gate *gate)
{
    const Slot *slot = (Slot *)gate;
    Fetcher *f = slot->fetcher;

    pthread_mutex_lock(&f->lock);
    while (!f->abandoned && slot->index != f->taken)
        pthread_cond_wait(&f->room, &f->lock);
    pthread_mutex_unlock(&f->lock);
}

/* A read that would only wait at the gate is better left unsent. */
static bool may_start(const Fetcher *f)
{
    if (f->abandoned || f->started == f->count || f->started - f->taken == f->slot_count)
        return false;
    if (f->started == f->taken)
        return true;
    if (f->failing || f->reading >= f->store->parallel)
        return false;
    return f->typical_bytes ? fits(f, (f->reading + 1) * f->typical_bytes)
                            : f->reading < FIRST_WINDOW;
}

static void read_slot(Fetcher *f, Slot *slot)
{
    Request request = f->requests[slot->index];
    Error err = {0};

    request.gate = &slot->gate;
    if (!store_get(f->store, &request, &slot->object, &err)) {
        slot->failure = mem_alloc(1, sizeof err);
        *slot->failure = err;
    }
}

static void *work(void *context);

/* Each thread that starts a read calls the next, so there are only as many as find work. */
static void call_worker(Fetcher *f)
{
    if (!may_start(f))
        return;
    if (f->idle_threads)
        pthread_cond_signal(&f->work);
    else if (f->thread_count < f->store->parallel)
        f->threads[f->thread_count++] = thread_start(work, f);
}

/* Called with the lock, which it gives up during the read. */
static void read_one(Fetcher *f)
{
    assert(f->started < f->count && f->started - f->taken < f->slot_count);
    Slot *slot = &f->slots[f->started % f->slot_count];

    *slot = (Slot){.gate = {.admit = admit, .await_turn = await_turn, .abandoned = &f->abandoned},
                   .fetcher = f,
                   .index = f->started++};
    f->reading++;
    call_worker(f);
    pthread_mutex_unlock(&f->lock);
    read_slot(f, slot);
    pthread_mutex_lock(&f->lock);
    f->reading--;
    /* A store that wraps another may not have passed the gate on. */
    f->held_bytes += slot->object.body.size - slot->held_bytes;
    slot->held_bytes = slot->object.body.size;
    f->typical_bytes = f->typical_bytes - f->typical_bytes / 4 + slot->held_bytes / 4 + 1;
    if (slot->failure && slot->failure->kind == ERROR_TRANSIENT)
        f->failing = true;
    slot->done = true;
    if (slot->index == f->taken)
        pthread_cond_signal(&f->ready);
}

static void *work(void *context)
{
    Fetcher *f = context;

    pthread_mutex_lock(&f->lock);
    while (!f->abandoned && f->started < f->count) {
        if (may_start(f)) {
            read_one(f);
            continue;
        }
        f->idle_threads++;
        pthread_cond_wait(&f->work, &f->lock);
        f->idle_threads--;
    }
    pthread_mutex_unlock(&f->lock);
    return NULL;
}

Fetcher *fetcher_new(Store *store, const Request *requests, size_t count, size_t budget_bytes)
{
    return fetcher_new_within(store, requests, count, budget_bytes, MOST_AHEAD);
}

Fetcher *fetcher_new_within(Store *store, const Request *requests, size_t count,
                            size_t budget_bytes, size_t most_ahead)
{
    Fetcher *f = mem_alloc(1, sizeof *f);

    f->store = store;
    f->requests = requests;
    f->count = count;
    f->budget_bytes = budget_bytes;
    if (store->parallel <= 1 || count <= 1)
        return f;
    f->slot_count = MIN(count, MIN(most_ahead, MOST_AHEAD));
    f->slots = mem_alloc(f->slot_count, sizeof *f->slots);
    f->threads = mem_alloc(store->parallel, sizeof *f->threads);
    pthread_mutex_init(&f->lock, NULL);
    pthread_cond_init(&f->work, NULL);
    pthread_cond_init(&f->room, NULL);
    pthread_cond_init(&f->ready, NULL);
    pthread_mutex_lock(&f->lock);
    call_worker(f);
    pthread_mutex_unlock(&f->lock);
    return f;
}

bool fetcher_next(Fetcher *fetcher, Object *out, Error *err)
{
    *out = (Object){0};
    assert(fetcher->taken < fetcher->count);
    if (!fetcher->threads)
        return store_get(fetcher->store, &fetcher->requests[fetcher->taken++], out, err);

    pthread_mutex_lock(&fetcher->lock);
    Slot *slot = &fetcher->slots[fetcher->taken % fetcher->slot_count];
    if (fetcher->started == fetcher->taken)
        read_one(fetcher);
    while (!slot->done)
        pthread_cond_wait(&fetcher->ready, &fetcher->lock);
    Error *failure = slot->failure;
    *out = slot->object;
    assert(slot->index == fetcher->taken && fetcher->held_bytes >= slot->held_bytes);
    fetcher->held_bytes -= slot->held_bytes;
    fetcher->taken++;
    if (!failure && fetcher->taken == fetcher->started)
        fetcher->failing = false;
    pthread_cond_broadcast(&fetcher->room);
    if (!fetcher->failing)
        call_worker(fetcher);
    pthread_mutex_unlock(&fetcher->lock);

    if (!failure)
        return true;
    *err = *failure;
    free(failure);
    return false;
}

const char *fetcher_next_key(const Fetcher *fetcher)
{
    assert(fetcher->taken < fetcher->count);
    return fetcher->requests[fetcher->taken].key;
}

size_t fetcher_halt(Fetcher *f)
{
    if (!f->threads)
        return 0;
    pthread_mutex_lock(&f->lock);
    f->abandoned = true;
    pthread_cond_broadcast(&f->work);
    pthread_cond_broadcast(&f->room);
    size_t left = f->started - f->taken;
    pthread_mutex_unlock(&f->lock);
    return left;
}

static void end_threads(Fetcher *f)
{
    fetcher_halt(f);
    for (size_t i = 0; i < f->thread_count; i++)
        pthread_join(f->threads[i], NULL);
    for (size_t i = f->taken; i < f->started; i++) {
        buffer_free(&f->slots[i % f->slot_count].object.body);
        free(f->slots[i % f->slot_count].failure);
    }
    pthread_cond_destroy(&f->ready);
    pthread_cond_destroy(&f->room);
    pthread_cond_destroy(&f->work);
    pthread_mutex_destroy(&f->lock);
    free(f->threads);
    free(f->slots);
    /* Each thread's heap would otherwise stay resident through the idle ticks that follow. */
    if (f->thread_count > 2)
        malloc_trim(0);
}

void fetcher_free(Fetcher *fetcher)
{
    if (fetcher && fetcher->threads)
        end_threads(fetcher);
    free(fetcher);
}
