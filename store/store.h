/* store/store.h: a read-only object store. There is no put, so a follower cannot write. Any number
 * of threads may read one Store at once; they share its connections, credentials and counts. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"

typedef struct Store Store;
typedef struct Gate Gate;
typedef struct Partial Partial;
typedef struct Page Page;

/* What lets a store answer "unchanged". A driver leaves it empty unless it stands for the bytes:
 * a weak ETag or a file's mtime does not. */
typedef struct {
    char etag[128];
    char last_modified[40];
    int64_t lapses_ms; /* one that rests on a date is trusted until this monotonic time; else 0 */
} Validator;

typedef struct {
    const char *key;        /* from the store's root; one that would leave it is ERROR_DAMAGED */
    const Validator *known; /* makes the read conditional; may be NULL */
    size_t limit_bytes;     /* a larger object is ERROR_DAMAGED, found out before it is all read */
    bool size_only;         /* leaves the body unread (a HEAD) */
    bool optional;          /* a 403 counts as missing, which is what S3 means without ListBucket */
    Gate *gate;             /* the fetcher's; others leave it NULL */
    Partial *partial;       /* store_get's; others leave it NULL */
} Request;

typedef struct {
    enum { OBJECT_FOUND, OBJECT_UNCHANGED, OBJECT_MISSING } status;
    Buffer body; /* the caller frees it; whole if FOUND, else empty */
    uint64_t size_bytes;
    Validator validator;
    int64_t stored_ms; /* when it was written, in Unix time, rounded up; 0 if unknown */
    int64_t fresh_ms;  /* how much longer HTTP caching calls this answer fresh; else 0 */
} Object;

typedef struct {
    char **keys; /* from the store's root, sorted by byte value */
    size_t count;
    uint64_t *sizes_bytes; /* one for each key; 0 if the listing does not say */
} KeyList;

/* get and list are safe from several threads, and return soon after stop_request(). */
typedef struct {
    /* One attempt. A missing key is an answer; a body cut short is a transient error. */
    bool (*get)(Store *store, const Request *request, Object *out, Error *err);
    /* One attempt at one page of a listing. ERROR_USAGE if this kind of store cannot list. */
    bool (*list)(Store *store, Page *page, Error *err);
    void (*close)(Store *store);
} StoreOps;

/* Running totals, which any thread may read. */
typedef struct {
    _Atomic uint64_t requests;
    _Atomic uint64_t by_status[600]; /* by HTTP status; 0 for no answer. A directory counts alike */
    _Atomic uint64_t body_bytes;
    _Atomic uint64_t retries; /* attempts that were made because the one before had failed */
} StoreCounts;

/* How hard one request is tried; see store/retry.h. A zeroed policy makes one attempt. */
typedef struct {
    unsigned attempts;
    int64_t first_pause_ms; /* it doubles with each failure */
    int64_t patience_ms;    /* for time-outs and for the pauses that the server asks for, in all */
} RetryPolicy;

/* Which characters of a key are stored as __0xNN__; see store/escape.h. */
typedef enum { ESCAPE_NONE, ESCAPE_S3, ESCAPE_GCS, ESCAPE_AZURE, ESCAPE_KINDS } KeyEscape;

/* Each driver embeds Store as its first member. */
struct Store {
    const StoreOps *ops;
    const char *name;  /* for messages; holds no secret */
    unsigned parallel; /* how many reads at once are useful; at 0 or 1 no thread is started */
    int watch_fd;      /* readable when the store may have changed, or -1; see store_drain_watch */
    /* The monotonic time that Retry-After named. Until then no request is sent. */
    _Atomic int64_t hold_until_ms;
    StoreCounts counts;
    RetryPolicy retry;
    KeyEscape escape;
    Clock *clock;           /* for the hold; NULL for the system's */
    const char *watch_root; /* the directory behind watch_fd */
    /* Only for a view from store_below: the store that does the work, and the folder in it. */
    Store *whole;
    char *folder;
};

/* A zeroed StoreOptions takes everything from the URL and the environment. */
typedef struct {
    const char *endpoint;
    const char *region;
    bool path_style;
    bool anonymous;
    bool requester_pays;
    const char *token_command; /* prints an access token for Google or Azure */
    const char *s3_client;     /* "curl" (the default) or "libs3" */
    bool unchecked_tls;        /* lets libs3, which checks no certificate, use HTTPS */
    bool watch;                /* sets up watch_fd where the store can */
    int64_t timeout_ms;        /* the longest silence within a request; 0 for the default */
    Clock *clock;              /* NULL for the system's */
    RetryPolicy retry;         /* zeroed for that of a single run */
} StoreOptions;

/* location is a directory, or a URL: file, s3, gs, azblob, http or https. Sends no request. */
Store *store_open(const char *location, const StoreOptions *options, Error *err);
/* A view of one folder, such as "eu/shop", whose requests are counted by store. Close it first. */
Store *store_below(Store *store, const char *folder);
void store_close(Store *store); /* accepts NULL */

/* Call these, not ops: they check the key, wait out a Retry-After, and retry by the store's policy.
 * So a transient error is one that lasted. A failure names the store and the key, and leaves out
 * empty. */
bool store_get(Store *store, const Request *request, Object *out, Error *err);
/* Every key that starts with prefix. */
bool store_list(Store *store, const char *prefix, KeyList *out, Error *err);
/* The same, but a key with a slash after prefix is cut there: "eu/" stands for all that is in it.
 */
bool store_list_level(Store *store, const char *prefix, KeyList *out, Error *err);
/* For a store that has no catalog. Fails with ERROR_USAGE, and names the chain's own folder, if the
 * store is by its name only a part of a chain. */
bool store_check_is_whole_chain(const Store *store, Error *err);
/* Whether a path stays under the root that it is joined to. */
bool store_key_is_safe(const char *path);
void key_list_free(KeyList *list);
/* Empties watch_fd. True if an event concerned the catalog or a manifest. */
bool store_drain_watch(Store *store);
