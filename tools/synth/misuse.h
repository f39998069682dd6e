/* tools/synth/misuse.h: ends a program that asked the writer for the impossible. */
#pragma once

_Noreturn void synth_misuse(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
