/* tools/cli/run.h: one run of a command, with what it works on. */
#pragma once

#include "tools/cli/options/options.h"

struct Run {
    Options options;
    ReplayParts parts;   /* what the command takes no operand for is NULL */
    Buffer target_state; /* for an error's second line; empty if there is no target */
    int exit_code;       /* a command sets it if its report is itself bad news */
};

/* Open what options name, and touch neither the store nor the target. */
bool run_open_store(Run *run, Error *err);
bool run_open_target(Run *run, Error *err);
bool run_open_keys(Run *run, Error *err);
void run_close(Run *run);

/* Reads the chain as it is now. run->parts.cache owns the result. */
const Chain *run_load_chain(Run *run, const Anchor *anchor, Error *err);
/* The part of --memory that reading ahead may use. */
size_t run_read_ahead_bytes(const Run *run);
