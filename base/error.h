/* base/error.h: a fault's kind, cause and next step. The code that meets a fault names it,
 * callers add context, and only the broker or main logs it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ERROR_NONE,
    ERROR_TRANSIENT, /* an outage: a follower retries, a single run exits 1 */
    ERROR_FAILED,    /* waiting cannot help, and no other kind fits: exit 1 */
    ERROR_USAGE,     /* a flag, URL or file name is wrong: exit 2 */
    ERROR_UNSETTLED, /* the chain is wrong in a way that a writer at work, or a bad read, explains:
                        a follower retries, a single run exits 3 */
    ERROR_DAMAGED,   /* the chain fails a check, or is in a form we do not know: exit 3 */
    ERROR_UNTRUSTED, /* a key, tag or signature does not fit: exit 3 */
    ERROR_GAP,       /* changes are, or may be, missing: exit 3 */
    ERROR_REFUSED,   /* the target cannot take this, or is not ours to change: exit 4 */
    ERROR_DIVERGED,  /* the target's rows disagree with the chain: exit 4 */
    ERROR_BUSY,      /* another follower holds the target: a follower waits, a single run exits 4 */
    ERROR_STOPPED,   /* a signal asked us to stop */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024]; /* "link 9f2c: chunk 3: checksum mismatch" */
    char hint[640];     /* the next step, or empty */
    /* For a transient fault of one request; see store/retry.h. */
    bool momentary;         /* such as a 503 or a reset, and unlike a denied key */
    int64_t retry_after_ms; /* the pause that the server asked for; else 0 */
} Error;

/* hint may be NULL. The arguments may point into err. */
void error_set(Error *err, ErrorKind kind, const char *hint, const char *fmt, ...)
    __attribute__((format(printf, 4, 5)));
/* Prefixes the message; keeps all else. */
void error_wrap(Error *err, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* Adds to the end of the message. */
void error_append(Error *err, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* Replaces the hint, for one that names an id or a path. */
void error_hint(Error *err, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

/* Whether a running follower waits and tries again. */
bool error_may_pass(const Error *err);
int error_exit_code(ErrorKind kind);
/* The stable name in JSON and metrics, such as "gap". */
const char *error_kind_name(ErrorKind kind);

/* Macros, so that the static analyser sees the false. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define WRAP(...) (error_wrap(__VA_ARGS__), false)
