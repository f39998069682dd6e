/* replay/check.h: tries everything that a follower will need, and changes nothing. Where replay
 * decides something, this asks replay/preflight.h or replay/cursor/locate.h, as replay does. */
#pragma once

#include "replay/replay.h"

typedef struct {
    FindingLevel level;
    const char *name; /* of the check, such as "store" */
    const char *message;
    const char *hint; /* may be NULL or empty */
    ErrorKind kind;   /* of a failure */
} Finding;

/* The finding lasts for the call. */
typedef void (*CheckReporter)(void *context, const Finding *finding);

/* options are those that the follower would get. The store, the keyring and the target of parts may
 * each be NULL; what needs one is then left out. Unless reads_all, it reads only the newest
 * manifests and those that the target has yet to apply. */
void check_setup(const ReplayParts *parts, const ReplayOptions *options, bool reads_all,
                 CheckReporter report, void *context);
