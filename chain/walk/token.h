/* chain/walk/token.h: the change token: the catalog, and the tail manifest that it names. The
 * catalog alone would miss a tail that grows in place. */
#pragma once

#include "base/timefmt.h"
#include "chain/catalog.h"

/* One version of an object. Its identity is its bytes; the validator only saves a download. */
typedef struct {
    bool found;
    Digest digest;
    Validator validator;
} Edition;

typedef struct {
    Edition edition;
    Buffer body;
    int64_t stored_ms;
    int64_t created_ns; /* 0 if the body does not say */
    bool unfinished;
} Tail;

/* A zeroed Token has read nothing. */
typedef struct {
    Catalog *catalog;
    Edition catalog_edition;
    Tail tail;
    int64_t fresh_ms;
} Token;

/* Brings the token up to date, with conditional reads. A missing tail is an answer. Leaves the
 * token as it was if this fails. */
bool token_read(Token *token, Store *store, bool *changed, Error *err);
void token_free(Token *token);

bool edition_equal(const Edition *a, const Edition *b);
/* Reads key if it is no longer known's edition. Otherwise out has that edition and nothing else. */
bool tail_read(Store *store, const char *key, const Edition *known, Tail *out, Error *err);
void tail_free(Tail *tail);
