/* tests/support/story.h: tests of replay that read as a story, one step a line:
 *
 *   write SCRIPT           the writer acts; see synth_run
 *   race SCRIPT            the same, just as the next tick reads its second chunk
 *   tamper FROM => TO      edits the last manifest
 *   break LINK CHUNK       corrupts a chunk; unbreak puts it back
 *   keep | rewind | return saves lineage.json, puts that copy back, and undoes that
 *   another SCRIPT         a second writer replaces the store's contents
 *   sql STATEMENT          someone changes the target
 *   rejects STATEMENT      the target refuses that
 *   sluice LINK            leaves the cursor that its broker would
 *   with OPTION...         options for the next follow or refuse: reseed, infer, small, gap=LINK,
 *                          at=LINK, until=LINK, until=POSITION, table=GLOB, exclude=GLOB,
 *                          prove=all, prove=none, rename=OLD=NEW, fill=TABLE.COLUMN=VALUE,
 *                          delay=MINUTES, time=MINUTES (on the writer's clock)
 *   follow [STATE]         a tick, which must end caught up, or reached, delayed or rewound
 *   heals                  from here on the follower keeps running, with --heal
 *   blocked [TEXT]         the cause that the cursor gives, or that it gives none
 *   refuse KIND TEXT       a tick, which must fail so and say that
 *   rows TABLE ROW;ROW     what the target holds, sorted, as 1|a|NULL
 *   rebuilt TABLE ROW;ROW  what expected_rows gives for its cursor
 *   lacks TABLE
 *   fetched COUNT          how many chunks the last tick read
 *   warns TEXT | relaxed COUNT   what the cursor notes
 *   unproven TABLE... | proven LINK | counted TABLE COUNT   likewise; TABLE has its schema
 *
 * LINK is #0 for the chain's first link, and so on. Links are a minute apart. */
#pragma once

#include "tools/synth/synth.h"

typedef struct {
    const char *name;
    const char *steps;
    SynthEngine engine;
    size_t chunk_lines;
    const char *not_on; /* the targets that it cannot run on, such as "mysql", or NULL */
} Story;

/* Runs each story on every kind of target, as cmocka tests. Returns how many failed. */
int stories_run(const Story *stories, size_t count);
