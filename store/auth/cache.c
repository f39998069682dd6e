#include "store/auth/cache.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/scan.h"

enum {
    EARLY_MS = 5 * 60 * 1000, /* how long before it expires a credential is renewed */
    REREAD_MS = 5 * 60 * 1000,
    RETRY_MS = 30 * 1000,
    LEAST_PAUSE_MS = 1000, /* between two calls to a service or a program */
    LONGEST_TOKEN_BYTES = 64 << 10,
};

struct CredentialCache {
    Clock *clock;
    CredentialSearch *search;
    void *context;
    pthread_mutex_t lock; /* held through a search, so that parallel reads share one */
    Credential held;      /* its costly is that of the last search */
    bool known;           /* some search has worked */
    Error failure;        /* of the last search; ERROR_NONE if it worked */
    int64_t searched_ms;  /* Unix time, as is the next */
    int64_t renew_ms;
};

/* One with under ten minutes left is renewed half-way. */
static int64_t renewal_time(const Credential *credential, int64_t now_ms)
{
    int64_t left_ms = credential->expires_ms - now_ms;

    if (!credential->secret.size)
        return INT64_MAX; /* a public bucket needs none, and a refusal starts a search */
    if (!credential->expires_ms)
        return now_ms + REREAD_MS;
    return left_ms > 2 * EARLY_MS ? credential->expires_ms - EARLY_MS : now_ms + left_ms / 2;
}

static void renew(CredentialCache *cache)
{
    Credential found = {0};
    Error *failure = &cache->failure;
    bool ok = cache->search(cache->context, &found, failure);
    int64_t now_ms = cache->clock->unix_ms(cache->clock);

    if (ok && cache->held.secret.size && !found.secret.size)
        ok = FAIL(failure, ERROR_TRANSIENT, "check the file or service that gave them",
                  "the source of the last ones has no more");
    cache->searched_ms = now_ms;
    if (ok) {
        *failure = (Error){0};
        buffer_wipe(&cache->held.secret);
        cache->held = found;
        cache->known = true;
        cache->renew_ms = renewal_time(&found, now_ms);
        return;
    }
    assert(failure->kind != ERROR_NONE);
    /* What worked once may be half rewritten now, and must not end a follower. */
    if (failure->kind != ERROR_STOPPED && (cache->known || failure->kind != ERROR_USAGE))
        failure->kind = ERROR_TRANSIENT;
    cache->held.costly = found.costly;
    cache->renew_ms = now_ms + RETRY_MS;
    buffer_wipe(&found.secret);
}

static bool may_search(const CredentialCache *cache, int64_t now_ms)
{
    return !cache->held.costly || cache->failure.kind == ERROR_STOPPED ||
           llabs(now_ms - cache->searched_ms) >= LEAST_PAUSE_MS;
}

static bool usable(const CredentialCache *cache, int64_t now_ms)
{
    return cache->known && (!cache->held.expires_ms || now_ms < cache->held.expires_ms);
}

bool credential_cache_get(CredentialCache *cache, Buffer *secret, Error *err)
{
    pthread_mutex_lock(&cache->lock);
    int64_t now_ms = cache->clock->unix_ms(cache->clock);
    if ((now_ms >= cache->renew_ms || !usable(cache, now_ms)) && may_search(cache, now_ms))
        renew(cache);
    /* One that has time left outlasts a failure to renew it. */
    bool ok = cache->failure.kind == ERROR_NONE || usable(cache, now_ms);
    if (ok)
        buffer_append(secret, cache->held.secret.data, cache->held.secret.size);
    else
        *err = cache->failure;
    pthread_mutex_unlock(&cache->lock);
    return ok;
}

bool credential_cache_replace(CredentialCache *cache, Slice refused)
{
    pthread_mutex_lock(&cache->lock);
    if (slice_equal(buffer_slice(&cache->held.secret), refused) &&
        may_search(cache, cache->clock->unix_ms(cache->clock)))
        renew(cache);
    bool replaced = !slice_equal(buffer_slice(&cache->held.secret), refused);
    pthread_mutex_unlock(&cache->lock);
    return replaced;
}

CredentialCache *credential_cache_new(Clock *clock, CredentialSearch *search, void *context)
{
    CredentialCache *cache = mem_alloc(1, sizeof *cache);

    cache->clock = clock;
    cache->search = search;
    cache->context = context;
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void credential_cache_free(CredentialCache *cache)
{
    if (!cache)
        return;
    pthread_mutex_destroy(&cache->lock);
    buffer_wipe(&cache->held.secret);
    free(cache);
}

bool credential_read_file(const char *path, Buffer *out, Error *err)
{
    Buffer text = {0};
    bool ok = file_read(path, LONGEST_TOKEN_BYTES, &text) ||
              FAIL(err, ERROR_TRANSIENT, "check that the token file is mounted and readable",
                   "cannot read %s: %s", path, strerror(errno));

    if (ok)
        buffer_append(out, text.data, scan_trim_end(buffer_slice(&text)).size);
    buffer_wipe(&text);
    return ok;
}
