/* tests/cli/scene.h: a chain in a directory, for the real program to work on. Strings last until
 * exit. Links are a minute apart from 2026-01-01, and commits are at 0/1000100, 0/1000200, ... */
#pragma once

#include "tests/e2e/program.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/synth.h"

typedef struct {
    Synth *writer;
    const char *store;
    const char *db; /* a SQLite target that does not exist yet */
} Scene;

/* A full with two customers and a keyless log; a link that adds customer 3 and logs it; and one
 * that repeats that, then updates and deletes customer 2. */
extern const char scene_shop[];

/* script is as for synth_run. options may be NULL. */
Scene scene_new(const char *script, const SynthOptions *options);
void scene_free(Scene *scene);

const char *scene_id(const Scene *scene, size_t link);
const char *scene_manifest(const Scene *scene, size_t link);
const char *scene_chunk(const Scene *scene, size_t link, size_t chunk);
