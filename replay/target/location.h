/* replay/target/location.h: a TARGET as people type or paste it, brought to the one form that its
 * driver reads. Pure. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "chain/schema.h"

typedef struct {
    Dialect engine;
    const char *text; /* postgres://..., mysql://..., or the path of a SQLite file */
} TargetLocation;

/* Takes a URL, libpq's "host=... dbname=...", Go's "user@tcp(host:port)/db" or a path. Fails with
 * ERROR_USAGE, and repeats nothing that may be a password. The result lives in arena. */
bool target_location_parse(const char *typed, Arena *arena, TargetLocation *out, Error *err);
