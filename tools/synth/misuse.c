#include "tools/synth/misuse.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void synth_misuse(const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    fputs("synth: ", stderr);
    vfprintf(stderr, fmt, args);
    fputc('\n', stderr);
    va_end(args);
    abort();
}
