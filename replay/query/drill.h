/* replay/query/drill.h: proves that a chain restores by restoring it, into a scratch copy that
 * leaves nothing behind. The copy is seeded from the first full and compared with each later one as
 * replay passes it. Where that fails, it starts again from that full, as a real restore would. */
#pragma once

#include "replay/query/point.h"

typedef enum {
    LEG_EQUAL,      /* to the full at its end */
    LEG_CORRECTED,  /* by it: only tables differ that replay had listed as unproven */
    LEG_DIFFERENT,  /* from it; the notes say how */
    LEG_UNCOMPARED, /* no links lead up to that full, or it is the last leg */
    LEG_FAILED,     /* replay stopped, or a full could not be read */
} LegResult;

/* The replay from one full to the next, or to the tail. */
typedef struct {
    const char *from, *to; /* ids; to is NULL for the last */
    LegResult result;
    Names notes;
} DrillLeg;

typedef struct {
    const char *schema, *name;
    uint64_t rows;
} DrillTable;

/* All but the two arrays lives in the query's arena. */
typedef struct {
    int64_t started_ms, took_ms;
    DrillLeg *legs;
    size_t leg_count;
    ErrorKind failure; /* of the first leg that failed or differed; else ERROR_NONE */

    /* Where the last leg ended. The id is NULL if it failed. */
    const char *link_id;
    Position position;
    Dialect dialect;
    DrillTable *tables;
    size_t table_count;
} Drill;

/* Starts from the newest full at or before since, or from the first if that is UNTIL_END. A chain
 * that does not restore is a result. Call drill_free either way. */
bool drill_run(Query *query, const Until *since, Drill *out, Error *err);
void drill_free(Drill *drill);
const char *leg_result_name(LegResult result);
