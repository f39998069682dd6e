/* tools/synth/engine.h: how each kind of source names itself and its positions. */
#pragma once

#include "tools/synth/synth.h"

/* What its positions are made of. */
typedef enum {
    POSITION_BY_LSN,
    POSITION_BY_GTID,
    POSITION_BY_FILE,
    POSITION_BY_ROW_ID,
    POSITION_BY_SHARD
} Positions;

typedef struct {
    const char *name;            /* source_engine, in a manifest */
    const char *position_engine; /* Engine, in a position */
    const char *dialect;         /* of its expressions */
    Positions positions;
    uint64_t first_place;
    const char *system; /* the server's id, unless an option gives another */
    /* What records give as their schema when tables have none; NULL when they do. */
    const char *database;
} Engine;

/* A zeroed SynthPlace is no position. */
typedef struct {
    const char *system;
    uint64_t number;
    bool is_snapshot; /* PostgreSQL names its server only in the stream */
} SynthPlace;

const Engine *engine_of(SynthEngine engine);
/* Vitess and MariaDB too. */
bool engine_is_mysql(SynthEngine engine);
/* PostgreSQL, by logical decoding rather than by triggers. */
bool engine_reads_wal(SynthEngine engine);
/* Whether its tables stand in schemas, as only PostgreSQL's do. */
bool engine_has_schemas(SynthEngine engine);
/* Whether it writes tx_begin and tx_commit. */
bool engine_marks_transactions(SynthEngine engine);

/* These three append to out. */
void place_token(SynthEngine engine, SynthPlace place, Buffer *out);
/* The token with its engine, as a manifest or a record holds it. */
void place_json(SynthEngine engine, SynthPlace place, Buffer *out);
/* As tailrace prints it. */
void place_print(SynthEngine engine, SynthPlace place, Buffer *out);
/* Whether their tokens are equal. */
bool place_equal(SynthEngine engine, SynthPlace a, SynthPlace b);
