/* chain/position.h: a place in the source's log. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* Borrowed strings, never NULL; both are empty for no position. */
typedef struct {
    const char *engine;
    const char *token;
} Position;

#define POSITION_NONE ((Position){"", ""})

typedef enum { ORDER_BEFORE, ORDER_SAME, ORDER_AFTER, ORDER_NONE } Order;

/* How a source marks transactions, and what its records' positions mean. */
typedef enum {
    LOG_UNKNOWN,
    LOG_LSN,      /* PostgreSQL: begin and rows carry the commit record's LSN */
    LOG_GTID,     /* MySQL, MariaDB: begin and rows carry the set before, commit the set after */
    LOG_FILE_POS, /* MySQL: the end of each event; a link may go on with its parent's transaction */
    LOG_TRIGGER,  /* no markers; each record has its own last_id */
    LOG_VITESS,   /* no markers; rows carry the position before their transaction */
} LogStyle;

typedef struct {
    char text[256]; /* cut with "..." if longer */
} PositionText;

/* A position that owns its text. A zeroed one is empty. */
typedef struct {
    Buffer engine, token;
} HeldPosition;

/* Whether the source's records show nothing of where its transactions begin and end. */
static inline bool style_is_unmarked(LogStyle style)
{
    return style == LOG_TRIGGER || style == LOG_VITESS;
}

bool position_is_empty(Position position);
/* Byte for byte. */
bool position_equal(Position a, Position b);
Position position_copy(Position position, Arena *arena);
/* LOG_UNKNOWN if it is empty or does not parse. */
LogStyle position_style(Position position);
/* Where a stands against b, by value. ORDER_NONE if either is empty or malformed, or they have no
 * order. Cheap enough to call for every transaction. */
Order position_compare(Position a, Position b);
/* False too where they have no order. */
bool position_at_or_before(Position a, Position b);
/* As people see and type it: "0/1E24158", "0-1-17", "binlog.000003:154"; "-" if empty. */
PositionText position_format(Position position);
/* Reads that form as a position of the same source as like. */
bool position_parse(const char *text, Position like, Arena *arena, Position *out);
/* What names the source server (systemid, server_uuid), or empty if the token does not say. */
PositionText position_system(Position position);

void held_position_set(HeldPosition *held, Position position);
/* Borrows from held, until it is set again. */
Position held_position(const HeldPosition *held);
void held_position_free(HeldPosition *held);
