/* tools/cli/options/options.h: what a command line asks for. */
#pragma once

#include "chain/crypto/keyring.h"
#include "replay/replay.h"

typedef struct Command Command;

/* A duration or size that was not given is 0, and so NULL is a text. */
typedef struct {
    Arena arena;
    const Command *command; /* NULL if none was named */
    const char *store, *target;
    const char *subject; /* inspect's ID, help's TOPIC */

    bool once;
    int64_t interval_ms, min_interval_ms, max_interval_ms, apply_delay_ms;
    Until since, until;
    TableFilter filter;
    Names where;
    const char *listen;
    int64_t memory_bytes;
    int64_t max_lag_ms, max_writer_age_ms; /* -1 if not given */
    int64_t sequence_margin;
    bool all;

    bool reseed, reset_target_data, yes, accept_inferred;
    Names accept_gaps;
    const char *at_chain_id, *stream_id;

    StoreOptions store_options;
    KeyOptions keys;

    bool json, quiet, verbose, help, version;
    const char *log_format;

    const char *target_driver; /* sluice needs these two, and we do not */
    bool encrypt;
} Options;

/* Reads the arguments, then TAILRACE_* for what they leave open. Even on failure, the flags about
 * output are set as far as they could be read. The strings are argv's, or live in out->arena. */
bool options_parse(int argc, char *const *argv, Options *out, Error *err);
void options_free(Options *options);
