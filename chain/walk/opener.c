#include "chain/walk/opener.h"

#include <assert.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/task.h"
#include "base/text.h"

enum { FEWEST_FOR_A_THREAD = 500, BATCH_ANSWERS = 64, BATCH_BYTES = 256 * 1024 };

typedef struct {
    Object object;
    bool is_manifest;
    Manifest manifest;
    bool is_helpers; /* the second thread has parsed it */
} Answer;

typedef struct {
    Answer answers[BATCH_ANSWERS];
    size_t count, taken;
    _Atomic size_t claimed; /* by one thread or the other, to be parsed */
    /* The helper's trees of the answers that it had before. The thread that made them frees them
     * too, or the two threads would wait for each other in malloc. */
    json_t *spent[BATCH_ANSWERS];
} Batch;

/* While one batch is being parsed, the one before it is used, and then the one after it fetched. */
struct Opener {
    Fetcher *fetcher;
    size_t unfetched;
    bool is_threaded;
    Batch batches[2];
    Batch *ready, *parsing;
    Task task;
    bool has_failure; /* it comes after the answers of both batches */
    Error failure;
};

Opener *opener_new(Fetcher *fetcher, size_t count)
{
    Opener *o = mem_alloc(1, sizeof *o);

    o->fetcher = fetcher;
    o->unfetched = count;
    o->is_threaded = count >= FEWEST_FOR_A_THREAD;
    o->ready = &o->batches[0];
    o->parsing = &o->batches[1];
    return o;
}

static void free_spent(Batch *batch)
{
    for (size_t i = 0; i < BATCH_ANSWERS; i++) {
        json_decref(batch->spent[i]);
        batch->spent[i] = NULL;
    }
}

void opener_free(Opener *o)
{
    Error none;

    task_wait(&o->task, &none);
    for (Batch *batch = o->batches; batch < o->batches + ARRAY_LEN(o->batches); batch++) {
        free_spent(batch);
        for (size_t i = batch->taken; i < batch->count; i++) {
            manifest_close(&batch->answers[i].manifest);
            buffer_free(&batch->answers[i].object.body);
        }
    }
    free(o);
}

/* One that cannot be parsed is left for the walk to name. */
static void parse_unclaimed(Batch *batch, bool is_helper)
{
    Error ignored;

    for (size_t i; (i = batch->claimed++) < batch->count;) {
        Answer *a = &batch->answers[i];

        a->is_helpers = is_helper;
        if (a->is_manifest && !manifest_open(buffer_slice(&a->object.body), &a->manifest, &ignored))
            manifest_close(&a->manifest);
    }
}

static bool help(void *batch, Error *err)
{
    (void)err;
    free_spent(batch);
    parse_unclaimed(batch, true);
    return true;
}

static void fetch_batch(Opener *o, Batch *batch)
{
    batch->count = batch->taken = 0;
    batch->claimed = 0;
    for (size_t bytes = 0;
         !o->has_failure && o->unfetched > 0 && batch->count < BATCH_ANSWERS && bytes < BATCH_BYTES;
         o->unfetched--) {
        Answer *answer = &batch->answers[batch->count];

        *answer = (Answer){.is_manifest = !text_ends_with(fetcher_next_key(o->fetcher), ".sig")};
        o->has_failure = !fetcher_next(o->fetcher, &answer->object, &o->failure);
        bytes += answer->object.body.size;
        batch->count += !o->has_failure;
    }
}

/* The ready batch is used up. */
static void turn(Opener *o)
{
    Batch *fetched = o->ready;
    Error none;

    fetch_batch(o, fetched);
    parse_unclaimed(o->parsing, false);
    task_wait(&o->task, &none);
    o->ready = o->parsing;
    o->parsing = fetched;
    task_start(&o->task, fetched->count > 0, help, fetched);
}

bool opener_next(Opener *o, Object *out, Manifest *opened, Error *err)
{
    *opened = (Manifest){0};
    if (!o->is_threaded)
        return fetcher_next(o->fetcher, out, err);
    /* An answer takes two turns to come through. */
    for (int turns = 0; turns < 2 && o->ready->taken == o->ready->count; turns++)
        turn(o);
    if (o->ready->taken == o->ready->count) {
        assert(o->has_failure);
        o->has_failure = false;
        *out = (Object){0};
        *err = o->failure;
        return false;
    }

    const Answer *answer = &o->ready->answers[o->ready->taken];
    o->ready->spent[o->ready->taken++] =
        answer->is_helpers ? json_incref(answer->manifest.json) : NULL;
    *out = answer->object;
    *opened = answer->manifest;
    return true;
}
