/* store/auth/cache.h: keeps a credential that may expire, and renews it in time. Safe from several
 * threads, which share one search. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"

typedef struct {
    Buffer secret;      /* empty if no source has one */
    int64_t expires_ms; /* Unix time; 0 if it is not known to expire */
    bool costly;        /* the search called a service or a program, whether or not that worked */
} Credential;

/* Looks through its sources, and fills in out, which is zeroed. */
typedef bool CredentialSearch(void *context, Credential *out, Error *err);

typedef struct CredentialCache CredentialCache;

/* Borrows clock and context. Looks for nothing until it is asked. */
CredentialCache *credential_cache_new(Clock *clock, CredentialSearch *search, void *context);
void credential_cache_free(CredentialCache *cache); /* accepts NULL */

/* Appends the secret, which the caller wipes; nothing if no source has one. */
bool credential_cache_get(CredentialCache *cache, Buffer *secret, Error *err);
/* Looks again, after a server refused this secret. True if there is another to try now. */
bool credential_cache_replace(CredentialCache *cache, Slice refused);

/* Appends a token file's content, without the white space at its end. */
bool credential_read_file(const char *path, Buffer *out, Error *err);
