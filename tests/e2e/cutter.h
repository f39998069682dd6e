/* tests/e2e/cutter.h: a relay on loopback in front of a database, which breaks one connection at
 * the worst moment: its COMMIT. */
#pragma once

#include <sys/types.h>

typedef enum { CUT_BEFORE_COMMIT, CUT_AFTER_COMMIT } CutMoment;

typedef struct {
    pid_t pid;
    const char *url; /* the same database, through the relay and without TLS */
} Cutter;

/* Cuts at the first COMMIT after the client has sent marker. It relays one connection at a time. */
Cutter cutter_start(const char *url, const char *marker, CutMoment moment);
void cutter_stop(const Cutter *cutter);
