/* tests/support/env.h: what a test finds around it. tools/test starts the servers. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "base/buffer.h"

/* Skips the running test for want of something; with CI=true it fails instead. */
_Noreturn void env_skip(const char *missing);
/* A variable such as TEST_POSTGRES_URL; skips the test if it is not set. */
const char *env_need(const char *name);
/* A path under tests/chains if it is there, else under ../shared/chains; skips the test if that is
 * absent. Lasts until exit. */
const char *env_chain(const char *relative);
/* A new empty directory, removed at exit. The name lasts until then. */
const char *env_temp_dir(void);
/* Formats a string that lasts until exit. */
const char *env_text(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
const char *env_vtext(const char *fmt, va_list args) __attribute__((format(printf, 1, 0)));
/* A number from the environment, such as TEST_SEED or TEST_SEEDS, or else fallback. */
uint64_t env_number(const char *name, uint64_t fallback);

void env_read_file(const char *path, Buffer *out);
typedef void FileVisitor(void *context, const char *key, Slice content);
/* Visits every file under directory. key is its path from there. */
void env_each_file(const char *directory, FileVisitor *visit, void *context);
/* Makes the directories above it too. */
void env_write_file(const char *path, Slice content);
/* Runs a command line in sh and returns its exit status. Both of its outputs are appended to
 * output, unless that is NULL. */
int env_shell(Buffer *output, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
