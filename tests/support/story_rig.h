/* tests/support/story_rig.h: what the steps of a story share. */
#pragma once

#include "base/text.h"
#include "replay/replay.h"
#include "tests/support/databases.h"
#include "tests/support/env.h"
#include "tests/support/memory_store.h"
#include "tests/support/story.h"
#include "tests/support/unit.h"

#define STORY_START_MS INT64_C(1767225600000)
#define MINUTE_MS INT64_C(60000)

typedef struct {
    const Story *story;
    Database *database;
    MemoryStore *memory;
    ManualClock clock;
    Synth *writer;
    ReplayParts parts;
    ReplayOptions options; /* for the next tick */
    bool has_options;
    Replay *replay; /* kept between ticks that have no options */
    const char *broken_key, *glob, *answer, *gaps[2];
    Buffer unbroken, kept_catalog, latest_catalog;
    size_t fetched;
    const char *race;
    size_t chunks_before_race;
} Rig;

typedef struct {
    const char *verb;
    void (*run)(Rig *rig, char *rest);
} StoryStep;

/* Each list ends at a step with no verb. */
extern const StoryStep story_events[], story_ticks[], story_checks[];

void story_start_writer(Rig *rig, int64_t from_ms);
/* Splits the first word off text. */
char *story_word(char **text);
/* With or without a # before it. */
size_t story_number(const char *text);
/* The id that "#2" stands for; any other text is returned as it is. */
const char *story_link_id(Rig *rig, const char *text);
