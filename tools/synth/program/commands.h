/* tools/synth/program/commands.h: the commands of tailrace-synth, each in the file of its name. */
#pragma once

#include "tools/synth/program/settings.h"

bool command_write(const Settings *settings, Error *err);
bool command_check(const Settings *settings, Error *err);
bool command_watch(const Settings *settings, Error *err);
