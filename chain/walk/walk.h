/* chain/walk/walk.h: reads the links that a token names, and keeps them for the next token. */
#pragma once

#include "chain/crypto/signature.h"
#include "chain/summary.h"
#include "chain/survey.h"
#include "chain/walk/token.h"

/* Set store and keyring, and leave the rest zeroed. Must not move. */
typedef struct {
    Store *store;
    Keyring *keyring;
    FlawReport *report; /* if set, the walk goes on past a flaw */
    void *report_context;

    /* The token that the rest was read under. */
    Catalog *catalog;
    Edition tail_edition;
    int64_t tail_created_ns;

    Pools pools;
    Link **links;      /* one for each of the catalog's, NULL unless read; each is a Summary */
    size_t link_count; /* the catalog's, less an unfinished tail */
    size_t first_read;
    Tail old_tail; /* the last token's tail, as it has become, until it is read as a link */
    size_t old_tail_index;
    Summary *root; /* the full that holds the chain's key, once that is needed */
    Signing signing;

    Segment *segments;
    Chain chain;
} Walk;

/* Moves on to a token, keeping only the links that it provably leaves as they were. */
bool walk_follow(Walk *walk, const Token *token, Error *err);
/* Reads and checks what the token followed last has from the anchor on, and sets walk->chain. */
bool walk_reach(Walk *walk, const Token *token, const Anchor *anchor, Error *err);
/* After a failure, call one of these two. The first keeps the links that were read, for the next
 * walk to check and go on from; the second forgets them. */
void walk_suspend(Walk *walk);
void walk_clear(Walk *walk);

/* The walk's steps. Each fails only where walk_flaw does. */

/* Takes err as a flaw of links[index], or of the chain if that is CATALOG_NO_LINK. True if the
 * walk may go on. */
bool walk_flaw(Walk *walk, FlawKind kind, size_t index, Error *err);
/* Has every link read again. */
void walk_forget_links(Walk *walk);
/* Reads the links from first on that are not read yet. */
bool walk_read_links(Walk *walk, const Token *token, size_t first, Error *err);
/* Sets walk->root, if it is not set. */
bool walk_read_root(Walk *walk, const Token *token, Error *err);
/* Finds whether the chain is signed, and checks the catalog's signature. */
bool walk_check_signing(Walk *walk, const Token *token, const Anchor *anchor, Error *err);
/* Holds every chunk to the chain's encryption, and gives change chunks the root's key. */
bool walk_check_seals(Walk *walk, const Token *token, Error *err);
/* Kinds, engines, ids and parents. */
bool walk_check_lineage(Walk *walk, Error *err);
void walk_mark_gaps(Walk *walk);

static inline Summary *walk_summary(const Walk *walk, size_t index)
{
    return (Summary *)walk->links[index];
}
