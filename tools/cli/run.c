#include "tools/cli/run.h"

#include "base/mem.h"
#include "replay/budget.h"
#include "store/retry.h"

static bool keeps_following(const Options *options)
{
    return (options->command->bit == CMD_FOLLOW && !options->once) || options->follow;
}

static RetryPolicy retry_policy(const Options *options)
{
    if (!keeps_following(options))
        return retry_policy_of_single_run();
    return retry_policy_of_follower(options->min_interval_ms ? options->min_interval_ms
                                                             : options->interval_ms);
}

bool run_open_store(Run *run, Error *err)
{
    const Options *options = &run->options;
    StoreOptions store_options = options->store_options;

    store_options.watch = keeps_following(options);
    store_options.retry = retry_policy(options);
    run->parts.store = store_open(options->store, &store_options, err);
    if (!run->parts.store)
        return false;
    run->parts.cache = chain_cache_new(run->parts.store, run->parts.keyring);
    return true;
}

bool run_open_target(Run *run, Error *err)
{
    run->parts.target = target_open(run->options.target, err);
    if (!run->parts.target)
        return false;
    if (run->options.target_timeout_ms)
        run->parts.target->timeout_ms = run->options.target_timeout_ms;
    run->parts.target->cache_bytes = budget_cache_bytes((size_t)run->options.memory_bytes);
    return true;
}

bool run_open_keys(Run *run, Error *err)
{
    KeyOptions keys = run->options.keys;

    keys.token_command = run->options.store_options.token_command;
    keys.retry = retry_policy(&run->options);
    run->parts.keyring = keyring_open(&keys, err);
    return run->parts.keyring != NULL;
}

void run_close(Run *run)
{
    chain_cache_free(run->parts.cache);
    target_close(run->parts.target);
    store_close(run->parts.store);
    keyring_close(run->parts.keyring);
    buffer_free(&run->target_state);
    options_free(&run->options);
}

const Chain *run_load_chain(Run *run, const Anchor *anchor, Error *err)
{
    TokenNews news;

    if (!chain_cache_poll(run->parts.cache, &news, err))
        return NULL;
    return chain_cache_load(run->parts.cache, anchor, err);
}

size_t run_read_ahead_bytes(const Run *run)
{
    return (run->options.memory_bytes ? (size_t)run->options.memory_bytes : 256 * MIB) / 4;
}
