/* tools/synth/program/play.h: runs the workload that the settings name. */
#pragma once

#include "tools/synth/program/settings.h"

/* Called after each link at which a follower holds just what the source does, the full first. */
typedef bool LinkHook(void *context, Source *source, const char *id, bool is_last, Error *err);

/* source needs its writer. hook may be NULL. */
bool play(const Settings *settings, Source *source, LinkHook *hook, void *context, Error *err);
/* Sleeps. False if a stop request cuts that short, or came before it. */
bool play_pause(int64_t ms);
