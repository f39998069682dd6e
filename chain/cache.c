#include "chain/cache.h"

#include <stdlib.h>

#include "base/log.h"
#include "chain/walk/walk.h"

/* How often one load starts over because the writer moved under it. */
enum { MOST_RESTARTS = 3 };

struct ChainCache {
    Token token;
    bool token_is_current; /* the last poll went well */
    Walk walk;
    bool holds_survey;
    bool warned_of_signatures;
};

ChainCache *chain_cache_new(Store *store, Keyring *keyring)
{
    ChainCache *cache = mem_alloc(1, sizeof *cache);

    cache->walk = (Walk){.store = store, .keyring = keyring};
    return cache;
}

void chain_cache_free(ChainCache *cache)
{
    if (cache)
        chain_cache_drop(cache);
    free(cache);
}

void chain_cache_drop(ChainCache *cache)
{
    walk_clear(&cache->walk);
    token_free(&cache->token);
    cache->token_is_current = false;
}

bool chain_cache_poll(ChainCache *cache, TokenNews *out, Error *err)
{
    *out = (TokenNews){0};
    cache->token_is_current = token_read(&cache->token, cache->walk.store, &out->changed, err);
    if (cache->token_is_current)
        out->fresh_ms = cache->token.fresh_ms;
    return cache->token_is_current;
}

/* The token is read before the walk, so a racing writer costs one more walk. Read after it, the
 * token could vouch for links that we never saw. */
static bool walk_under_token(ChainCache *cache, const Anchor *anchor, Error *err)
{
    if (walk_follow(&cache->walk, &cache->token, err) &&
        walk_reach(&cache->walk, &cache->token, anchor, err))
        return true;
    /* An outage says nothing against what was read before it. Any other fault may come from that.
     */
    if (err->kind == ERROR_TRANSIENT)
        walk_suspend(&cache->walk);
    else
        walk_clear(&cache->walk);
    return false;
}

/* Compaction and prune delete what an older catalog names, so a fault may be old news. */
static bool writer_has_moved(ChainCache *cache, const Error *fault)
{
    TokenNews news;
    Error ignored = {0};

    return fault->kind == ERROR_UNSETTLED && chain_cache_poll(cache, &news, &ignored) &&
           news.changed;
}

static const Chain *finish(ChainCache *cache)
{
    const Chain *chain = &cache->walk.chain;

    if (chain->is_signed && !chain->verified && !cache->warned_of_signatures) {
        log_warn("the chain is signed, but its signatures go unchecked without %s",
                 signing_key_flag(&cache->walk.signing));
        cache->warned_of_signatures = true;
    }
    return chain;
}

const Chain *chain_cache_load(ChainCache *cache, const Anchor *anchor, Error *err)
{
    TokenNews news;

    /* No load may build on links that were let through with flaws. */
    if (cache->holds_survey)
        walk_clear(&cache->walk);
    cache->holds_survey = false;
    if (!cache->token_is_current && !chain_cache_poll(cache, &news, err))
        return NULL;
    for (int restarts = 0; !walk_under_token(cache, anchor, err); restarts++) {
        if (err->kind == ERROR_TRANSIENT) {
            cache->token_is_current = false;
            return NULL;
        }
        if (restarts == MOST_RESTARTS || !writer_has_moved(cache, err)) {
            chain_cache_drop(cache);
            return NULL;
        }
        *err = (Error){0};
    }
    return finish(cache);
}

const Chain *chain_cache_loaded(const ChainCache *cache)
{
    static const Chain none;

    return cache->token_is_current ? &cache->walk.chain : &none;
}

const Chain *chain_cache_survey(ChainCache *cache, const Anchor *anchor, FlawReport *report,
                                void *context, Error *err)
{
    Walk *walk = &cache->walk;
    TokenNews news;

    chain_cache_drop(cache);
    if (!chain_cache_poll(cache, &news, err) || !walk_follow(walk, &cache->token, err))
        return NULL;
    walk->report = report;
    walk->report_context = context;
    bool ok = walk_reach(walk, &cache->token, anchor, err);
    walk->report = NULL;
    cache->holds_survey = true;
    return ok ? finish(cache) : NULL;
}
