/* tools/cli/options/options.h: what a command line asks for. */
#pragma once

#include "chain/crypto/keyring.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/options/point.h"

/* What was not given is 0 or NULL, unless a comment says otherwise. */
typedef struct {
    Arena arena;
    const Command *command; /* NULL if none was named */
    const char *store, *target;
    const char *subject, *second_subject; /* as Command names them */

    bool once;
    int64_t interval_ms, min_interval_ms, max_interval_ms;
    Point since, after, until;
    bool summary, follow, spreadsheet, restore;
    const char *format, *output;
    TableFilter filter;
    Names where;
    const char *listen;
    int64_t memory_bytes;
    int64_t jobs;
    int64_t apply_delay_ms, max_lag_ms, max_writer_age_ms; /* -1 if not given */
    int64_t sequence_margin;
    int64_t target_timeout_ms; /* 0 if not given */
    bool all, repair;
    const char *prove;
    bool heal;

    bool reseed, reset_target_data, yes, accept_inferred;
    Answers answers;
    Names accept_gaps;
    const char *at_chain_id, *stream_id;

    StoreOptions store_options;
    KeyOptions keys;

    bool json, quiet, verbose, help, version;
    const char *log_format;

    const char *target_driver; /* sluice's; accepted, and never read */
    bool encrypt;
} Options;

/* Reads the arguments, then TAILRACE_* for what they leave open. Even on failure, the flags about
 * output are set as far as they could be read. The strings are argv's, or live in out->arena. */
bool options_parse(int argc, char *const *argv, Options *out, Error *err);
void options_free(Options *options);
