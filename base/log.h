/* base/log.h: lines on stderr, with control characters escaped. Safe from any thread. */
#pragma once

#include "base/error.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_SILENT } LogLevel;

void log_configure(LogLevel least, bool as_json);
void log_write(LogLevel level, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* The cause, then target_state (may be NULL), then the next step. */
void log_failure(LogLevel level, const Error *err, const char *target_state);
/* How long work is going. A terminal has one line redrawn; elsewhere it is logged every 10 s. */
void log_progress(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
/* Ends that work, and clears its line. */
void log_progress_end(void);

#define log_debug(...) log_write(LOG_DEBUG, __VA_ARGS__)
#define log_info(...) log_write(LOG_INFO, __VA_ARGS__)
#define log_warn(...) log_write(LOG_WARN, __VA_ARGS__)
