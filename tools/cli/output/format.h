/* tools/cli/output/format.h: names, times and places, as several commands show them. */
#pragma once

#include "base/jsonout.h"
#include "base/timefmt.h"
#include "replay/cursor/cursor.h"

#define FORMAT_DAY_MS (INT64_C(24) * 3600 * 1000)

/* RFC 3339, cut to whole seconds. */
TimeText format_time(int64_t unix_ms);

/* "11:24:12", "03-02 11:24:12" or "2026-03-02 11:24:12", in UTC. */
typedef enum { CLOCK_ONLY, CLOCK_WITH_DAY, CLOCK_WITH_DATE } ClockForm;

TimeText format_clock(int64_t unix_ms, ClockForm form);
/* The shorter form that tells the chain's links apart. */
ClockForm format_clock_form(const Chain *chain);

/* Each returns a new reference. */
json_t *format_position_json(Position position);
/* As "applied" is in the status. */
json_t *format_cursor_json(const Cursor *cursor);
json_t *format_sequences_json(SequenceMoves moves);
