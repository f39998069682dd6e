/* tests/e2e/cutter.h: a relay on loopback in front of a database, which breaks one connection at
 * the worst moment: its COMMIT. */
#pragma once

#include <sys/types.h>

typedef enum {
    CUT_BEFORE_COMMIT,
    CUT_AFTER_COMMIT,
    /* At the marker itself it stops passing bytes, and closes neither end. */
    CUT_INTO_SILENCE
} CutMoment;

typedef struct {
    pid_t pid;
    const char *url; /* the same database, through the relay and without TLS */
} Cutter;

/* Cuts at the first COMMIT after the client has sent marker, and only once. */
Cutter cutter_start(const char *url, const char *marker, CutMoment moment);
void cutter_stop(const Cutter *cutter);
