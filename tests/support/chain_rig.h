/* tests/support/chain_rig.h: a chain in memory, with a cache on it. */
#pragma once

#include "chain/cache.h"
#include "tests/support/memory_store.h"
#include "tools/synth/synth.h"

#define RIG_PASSPHRASE "correct horse battery staple"
#define WHOLE_CHAIN (&(Anchor){.kind = FROM_START})
#define NEWEST_FULL (&(Anchor){.kind = FROM_NEWEST_FULL})

typedef struct {
    MemoryStore *memory;
    Store *store;
    Synth *writer;
    Keyring *keyring;
    ChainCache *cache;
} ChainRig;

/* A full of the table t(id, v), then script, in which "tx" stands for one more transaction. */
ChainRig *chain_rig_new(const char *script);
/* A store under ../shared/chains, such as "shop/store". */
ChainRig *chain_rig_real(const char *store);
void chain_rig_free(ChainRig *rig);
/* Goes on writing. */
void chain_rig_write(ChainRig *rig, const char *script);

/* A new cache, as after a restart, with these keys (may be NULL). Clears the store's log. */
void chain_rig_restart(ChainRig *rig, const KeyOptions *keys);
/* The options that give this passphrase. */
KeyOptions keys_with_passphrase(const char *passphrase);

/* Clears the store's log, then polls and loads; both must succeed. */
const Chain *chain_rig_tick(ChainRig *rig, const Anchor *anchor);
/* The same, but one of them must fail with this kind, and with part in its message. */
void chain_rig_refuses(ChainRig *rig, const Anchor *anchor, ErrorKind kind, const char *part);
/* Unseals every chunk of the whole chain, up to the first that fails; their text goes to out. */
bool chain_rig_unseal_all(ChainRig *rig, Buffer *out, Error *err);

/* These strings last until exit. */
const char *chain_rig_key(ChainRig *rig, size_t link);
const char *chain_rig_object(ChainRig *rig, const char *key);
/* Replaces the first from in an object's text, less its white space. */
void chain_rig_edit(ChainRig *rig, const char *key, const char *from, const char *to);
void chain_rig_copy(ChainRig *rig, const char *from_key, const char *to_key);

/* Its strings last until exit. */
Anchor anchor_at(const Link *link);
/* Appends what a chain says from links[first] on, but for gaps, which depend on what is before. */
void chain_print(const Chain *chain, size_t first, Buffer *out);
