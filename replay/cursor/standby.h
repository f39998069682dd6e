/* replay/cursor/standby.h: a locked target and its cursor, for the length of one catch-up. Every
 * commit goes through here, so the cursor in memory is the one that the target holds. */
#pragma once

#include "base/clock.h"
#include "replay/cursor/cursor.h"

/* Told after each commit. The pointers last for the call. */
typedef struct {
    bool seeded; /* from a full; else incrementals were applied */
    bool healed; /* the cursor has moved on to a full, and so many tables were compared with it */
    bool proved; /* no link was applied: a full was checked, or rows were repaired */
    const Cursor *cursor; /* as committed */
    size_t links, tables;
    uint64_t transactions, inserts, updates, deletes, truncates;
    uint64_t repaired;
    int64_t took_ms;
} ReplayStep;

/* Any member may be NULL. */
typedef struct {
    void *context;
    void (*committed)(void *context, const ReplayStep *step);
    /* Before any work and after each commit: where the target stands. The pointers last for the
     * call. pending is the first link not wholly applied, or link_count. */
    void (*located)(void *context, const Chain *chain, const Cursor *cursor, size_t pending);
    /* Every few thousand records of long work. what is a table's name or a link's id. */
    void (*progress)(void *context, const char *what, uint64_t done, uint64_t total);
} ReplayObserver;

/* Set the first group of members. */
typedef struct {
    Target *target;
    Clock *clock;
    ReplayObserver observer;
    int64_t apply_delay_ms;
    const Chain *chain; /* the one that the rows come from */

    Cursor cursor; /* as committed */
    Arena arena;   /* holds the strings of that cursor and of those made from it */
    size_t links_applied;
} Standby;

/* Readies cursor to be stored over the committed one. */
void standby_stamp(const Standby *standby, Cursor *cursor);
/* Takes note that the target has committed a stamped cursor. step may be NULL. */
void standby_committed(Standby *standby, const Cursor *cursor, ReplayStep *step);
/* Stores cursor in the open transaction, and commits it. */
bool standby_commit(Standby *standby, Cursor *cursor, ReplayStep *step, Error *err);
/* The same in a transaction of its own. */
bool standby_store(Standby *standby, Cursor *cursor, Error *err);
/* The committed cursor with its schema, in arena. */
bool standby_read_schema(const Standby *standby, Arena *arena, Cursor *out, Error *err);

int64_t standby_monotonic_ms(const Standby *standby);
/* These tell the observer. */
void standby_report_place(const Standby *standby);
void standby_report_progress(const Standby *standby, const char *what, uint64_t done,
                             uint64_t total);
