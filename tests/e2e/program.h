/* tests/e2e/program.h: runs the real program as a user would. Arguments are shell text. Strings
 * that it returns last until exit. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Runs a command line that must succeed, and returns both of its outputs, less a last newline. */
const char *shell(const char *fmt, ...) PRINTF_LIKE(1);
/* The same for tailrace, which must exit with status. */
const char *tailrace(int status, const char *fmt, ...) PRINTF_LIKE(2);
/* Runs it with --json, and returns what a jq filter makes of the report. */
const char *tailrace_json(int status, const char *filter, const char *fmt, ...) PRINTF_LIKE(3);

/* A `tailrace follow` in the background. It dies with the test program. */
typedef struct {
    pid_t pid;
    const char *log_path;
    size_t ticks;
} Following;

/* Returns after its first tick. It ticks again only when woken, if its store is not a directory. */
Following following_start(const char *fmt, ...) PRINTF_LIKE(1);
/* The same, but returns at once. */
Following following_launch(const char *fmt, ...) PRINTF_LIKE(1);
/* Likewise a `tailrace changes --follow`, after its first tick. */
Following following_start_feed(const char *out_path, const char *fmt, ...) PRINTF_LIKE(2);
/* Waits for one more tick to end. */
void following_await_tick(Following *following);
/* Wakes it with SIGUSR1, and waits likewise. */
void following_tick(Following *following);
const char *following_log(const Following *following);
/* Waits for it to exit with status. */
void following_await_exit(Following *following, int status);
/* Sends SIGTERM, after which it must exit 0. */
void following_stop(Following *following);
