/* tools/cli/commands/rows/querying.h: what export, diff and undo share. */
#pragma once

#include "broker/progress.h"
#include "replay/query/diff.h"
#include "tools/cli/run.h"

/* Its members point at each other, so it must not move. */
typedef struct {
    Query query;
    Search search;
    Sink out; /* stdout */
    Progress progress;
} Querying;

/* Call querying_end either way. */
bool querying_start(Querying *querying, Run *run, Error *err);
/* Returns ok, or true if the work ended only because the reader of stdout has left. */
bool querying_end(Querying *querying, bool ok, Error *err);
/* Reads --format, which must be one of the three choices. If it is not given, it is the first. */
bool querying_format(const Run *run, const RowFormat choices[3], RowFormat *out, Error *err);
