/* chain/verify.h: reads every object of a chain, and lists all that is wrong with it. */
#pragma once

#include "chain/cache.h"

typedef enum {
    PROBLEM_MISSING,
    PROBLEM_CHECKSUM,
    PROBLEM_DECODE,
    PROBLEM_GAP,
    PROBLEM_FORK,
    PROBLEM_SIGNATURE,
} ProblemKind;

typedef struct {
    ProblemKind kind;
    size_t index;        /* of its link, or SIZE_MAX for the chain as a whole */
    const char *link_id; /* may be empty, or only the start of the id */
    const char *path;
    const char *message;
    bool in_chunk;
} Problem;

/* A restore can stop at any link from the full `from` to the link `to`. */
typedef struct {
    const char *from, *to;
    bool from_first, to_last;
} Restorable;

typedef struct {
    size_t first;         /* the links before this one were not checked */
    size_t links, chunks; /* that were */
    uint64_t bytes;
    size_t sealed_chunks; /* of which only the hash was checked, for want of a key */
    bool chain_moved;     /* meanwhile, so maintenance may explain a missing object */
    Problem *problems;    /* in the chain's order */
    size_t problem_count;
    Restorable *restorable;
    size_t restorable_count;
    Arena arena;
} Verdict;

typedef struct {
    Store *store;
    Keyring *keyring; /* may be NULL */
    ChainCache *cache;
    Anchor since;   /* a point, to check only the links from there on; else zeroed */
    bool key_given; /* so a key that does not fit is an error, not a reason to check less */
    size_t budget_bytes;
    /* Called by one thread at a time. May be NULL. */
    void (*progress)(void *context, size_t done, size_t total);
    void *context;
    /* Asked of each full and the sound links after it, those before end. It sets *stop to the first
     * that a restore could not apply even so, or to end. May be NULL. */
    bool (*find_stop)(void *context, const Chain *chain, Keyring *keyring, size_t full, size_t end,
                      size_t *stop, Error *err);
    void *stop_context;
} VerifyOptions;

/* Damage is a result. It fails only where there is no chain, the store does not answer or the key
 * does not fit. Call verdict_free either way. */
bool verify_chain(const VerifyOptions *options, Verdict *out, Error *err);
void verdict_free(Verdict *verdict);
const char *problem_kind_name(ProblemKind kind);
