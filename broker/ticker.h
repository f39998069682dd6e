/* broker/ticker.h: follows a store at a follower's pace and cost, for a reader with no target. */
#pragma once

#include "broker/pace.h"
#include "replay/replay.h"

typedef struct {
    PaceOptions pace;
    int wake_fd; /* an eventfd that asks for a tick */
    int out_fd;  /* the following ends when the reader of this pipe leaves */
    void *context;
    /* Called after the first poll, after each one that shows news, and again after a failure that
     * may pass. Setting done ends the following. */
    bool (*catch_up)(void *context, bool *done, Error *err);
} Ticker;

/* Retries outages without end. A request to stop is no failure. */
bool ticker_run(const Ticker *ticker, const ReplayParts *parts, Error *err);
