/* tools/synth/writer/engine.h: how each kind of source names itself and its positions. */
#pragma once

#include "tools/synth/synth.h"

typedef enum { MARKS_LSN, MARKS_GTID, MARKS_FILE_POS, MARKS_ROW_ID, MARKS_VITESS } Marks;

typedef struct {
    const char *name;
    const char *position_engine;
    const char *dialect;
    Marks marks;
    uint64_t first_place;
    const char *system;
    /* What records give as their schema when tables have none; NULL when they do. */
    const char *database;
} Engine;

/* A zeroed Place is no position. */
typedef struct {
    const char *system;
    uint64_t number;
    bool is_snapshot; /* PostgreSQL names its server only in the stream */
} Place;

const Engine *engine_of(SynthEngine engine);
bool engine_is_mysql(SynthEngine engine);

/* These append to out. */
void place_token(SynthEngine engine, Place place, Buffer *out);
void place_json(SynthEngine engine, Place place, Buffer *out);
void place_print(SynthEngine engine, Place place, Buffer *out);
/* Whether their tokens are equal. */
bool place_equal(SynthEngine engine, Place a, Place b);
