/* tools/cli/commands/verify_drill.h: the report of `verify --restore`. */
#pragma once

#include "base/jsonout.h"
#include "replay/query/drill.h"

/* A new reference. */
json_t *verify_drill_json(const Drill *drill, const Store *store);
void verify_drill_print(const Drill *drill, const Store *store);
