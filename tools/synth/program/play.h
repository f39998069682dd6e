/* tools/synth/program/play.h: runs the workload that the settings name. */
#pragma once

#include "tools/synth/program/settings.h"

/* Called after each link at which a follower holds just what the source does, the full first. */
typedef bool LinkHook(void *context, Source *source, const char *id, bool is_last, Error *err);

/* source needs its writer. hook may be NULL. */
bool play(const Settings *settings, Source *source, LinkHook *hook, void *context, Error *err);

/* The commands. */
bool command_write(const Settings *settings, Error *err);
bool command_check(const Settings *settings, Error *err);
bool command_watch(const Settings *settings, Error *err);
