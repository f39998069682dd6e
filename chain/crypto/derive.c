/* libargon2 cannot be interrupted, and a chain may ask for minutes of its work. So that runs on a
 * thread which a stop leaves behind, with its own copy of all that it needs. */
#include "chain/crypto/derive.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <argon2.h>

#include "base/stop.h"
#include "base/task.h"

typedef struct {
    atomic_int holders; /* the caller and the thread; the last to leave frees it */
    Buffer passphrase, salt;
    uint32_t memory_kib, iterations, parallelism;
    int done_fd; /* readable once the rest is set */
    Secret key;
    int status;
} Job;

static Job *job_new(Slice passphrase, const Derivation *derivation)
{
    Job *job = mem_alloc(1, sizeof *job);

    job->holders = 1;
    buffer_append(&job->passphrase, passphrase.data, passphrase.size);
    buffer_append(&job->salt, derivation->salt.data, derivation->salt.size);
    job->memory_kib = derivation->memory_kib;
    job->iterations = derivation->iterations;
    job->parallelism = derivation->parallelism;
    job->done_fd = eventfd(0, EFD_CLOEXEC);
    return job;
}

static void job_release(Job *job)
{
    if (--job->holders > 0)
        return;
    if (job->done_fd >= 0)
        close(job->done_fd);
    buffer_wipe(&job->passphrase);
    buffer_free(&job->salt);
    secret_wipe(&job->key);
    free(job);
}

static void *work(void *context)
{
    Job *job = context;

    job->status = argon2id_hash_raw(job->iterations, job->memory_kib, job->parallelism,
                                    job->passphrase.data, job->passphrase.size, job->salt.data,
                                    job->salt.size, job->key.bytes, sizeof job->key.bytes);
    eventfd_write(job->done_fd, 1);
    job_release(job);
    return NULL;
}

static bool run(Job *job, Error *err)
{
    struct pollfd events[] = {{.fd = job->done_fd, .events = POLLIN},
                              {.fd = stop_fd(), .events = POLLIN}};

    if (job->done_fd < 0)
        return FAIL(err, ERROR_TRANSIENT, "raise the limit on open files (ulimit -n)",
                    "cannot derive the key: out of file descriptors");
    job->holders++;
    pthread_t thread = thread_start(work, job);
    while (!events[0].revents) {
        if (!stop_check(err)) {
            pthread_detach(thread);
            return false;
        }
        poll(events, ARRAY_LEN(events), -1);
    }
    pthread_join(thread, NULL);
    return true;
}

static bool take_key(const Job *job, Secret *out, Error *err)
{
    if (job->status == ARGON2_MEMORY_ALLOCATION_ERROR || job->status == ARGON2_THREAD_FAIL)
        return FAIL(
            err, ERROR_FAILED, "raise this process's memory limit",
            "deriving the key takes %u MiB of memory and %u threads, which are not to be had",
            job->memory_kib / 1024, job->parallelism);
    if (job->status != ARGON2_OK)
        return FAIL(err, ERROR_DAMAGED, HINT_RESTORE,
                    "the chain's argon2id parameters are unusable: %s",
                    argon2_error_message(job->status));
    *out = job->key;
    return true;
}

bool derive_key(Slice passphrase, const Derivation *derivation, Secret *out, Error *err)
{
    Job *job = job_new(passphrase, derivation);
    bool ok = run(job, err) && take_key(job, out, err);

    job_release(job);
    return ok;
}
