/* tools/synth/program/settings.h: the command line of tailrace-synth. */
#pragma once

#include "tools/synth/model/life.h"
#include "tools/synth/model/workloads.h"

#define SEE_HELP "tailrace-synth --help"

typedef struct {
    const char *arguments[2];
    size_t argument_count;
    const Workload *workload; /* NULL for the random one */
    WorkSize size;
    size_t seed;
    SynthOptions writer;
    int64_t every_ms; /* 0 to write all at once */
    bool each_link, sql, for_mysql, migrate, rotate;
} Settings;

/* argv starts after the command. */
bool settings_parse(int argc, char **argv, Settings *out, Error *err);
void settings_help(FILE *out);
