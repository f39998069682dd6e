/* base/timefmt.h: instants and durations as text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

typedef struct {
    char text[48];
} TimeText;

/* RFC 3339, with a space allowed for the T. Fails outside the years 1678 to 2261. */
bool time_parse(const char *text, int64_t *unix_ns);
/* UTC with Z; trailing zeros of the fraction are cut, as sluice does when it hashes a time. */
TimeText time_format(int64_t unix_ns);

/* "500ms", "90s", "1.5h", "1h30m", "2d", "1 week", "an hour and 5 mins". A number with no unit
 * fails, except "0". */
bool duration_parse(const char *text, int64_t *ms);
/* The two largest units: "500ms", "1.5s", "41s", "1h30m". */
TimeText duration_format(int64_t ms);
