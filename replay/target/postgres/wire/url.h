/* replay/target/postgres/wire/url.h: a target's URL, taken apart. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *const *keywords; /* for libpq, with our defaults; both lists end in NULL */
    const char *const *values;
    const char *name;   /* the URL without its secrets */
    const char *schema; /* sluice's "schema" parameter, or NULL */
    int64_t connect_timeout_ms;
} PgUrl;

/* Fails with ERROR_USAGE, and never quotes the URL, which may hold a password anywhere. */
bool pg_url_parse(const char *url, Arena *arena, PgUrl *out, Error *err);
