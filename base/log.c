#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <jansson.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/timefmt.h"

enum { LINE_SIZE = 2048, USUAL_WIDTH = 80, REDRAW_MS = 200, PROGRESS_LOG_MS = 10000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LogLevel least_level = LOG_INFO;
static bool json_lines;
static bool progress_drawn;
static int64_t progress_due_ms;

void log_configure(LogLevel least, bool as_json)
{
    least_level = least;
    json_lines = as_json;
}

static void add_member(json_t *object, const char *name, const char *text)
{
    Buffer clean = {0};

    if (!text || !*text)
        return;
    text_printable(slice_of(text), &clean);
    json_object_set_new(object, name, json_string(clean.data));
    buffer_free(&clean);
}

static void format_json(LogLevel level, const char *message, const Error *err, const char *state,
                        Buffer *out)
{
    static const char *const names[] = {"debug", "info", "warn", "error"};
    Clock *clock = clock_system();
    json_t *line = json_object();

    add_member(line, "time", time_format(clock->unix_ms(clock) * NS_PER_MS).text);
    add_member(line, "level", names[level]);
    add_member(line, "message", message);
    add_member(line, "code", err ? error_kind_name(err->kind) : NULL);
    add_member(line, "target", state);
    add_member(line, "hint", err ? err->hint : NULL);
    char *text = json_dumps(line, JSON_COMPACT);
    buffer_puts(out, text ? text : "{}");
    free(text);
    json_decref(line);
}

/* 0 unless stderr is a terminal. */
static size_t terminal_width(void)
{
    struct winsize window = {0};

    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_col;
}

/* A terminal would break a long line inside a word. A command stays whole, to be pasted. */
static void add_line(const char *prefix, const char *text, Buffer *out)
{
    if (!text || !*text)
        return;
    size_t width = text_starts_with(text, "tailrace ") ? 0 : terminal_width();

    for (; *text; prefix = "\n    ") {
        size_t used = strlen(prefix) - (*prefix == '\n');
        size_t size = text_fold_at(text, width > used ? width - used : SIZE_MAX);

        buffer_puts(out, prefix);
        text_printable((Slice){text, size}, out);
        text += size + strspn(text + size, " ");
    }
}

static void clear_progress(void)
{
    if (progress_drawn)
        fputs("\r\033[K", stderr);
    progress_drawn = false;
}

static void emit(LogLevel level, const char *message, const Error *err, const char *state)
{
    static const char *const prefixes[] = {"", "", "warning: ", "tailrace: "};
    Buffer line = {0};

    if (level < least_level)
        return;
    if (json_lines) {
        format_json(level, message, err, state, &line);
    } else {
        add_line(prefixes[level], message, &line);
        add_line("\n  ", state, &line);
        add_line("\n  try: ", err ? err->hint : NULL, &line);
    }
    buffer_putc(&line, '\n');
    pthread_mutex_lock(&lock);
    clear_progress();
    fputs(line.data, stderr);
    pthread_mutex_unlock(&lock);
    buffer_free(&line);
}

void log_write(LogLevel level, const char *fmt, ...)
{
    char message[LINE_SIZE];
    va_list args;

    va_start(args, fmt);
    vsnprintf(message, sizeof message, fmt, args);
    va_end(args);
    emit(level, message, NULL, NULL);
}

void log_failure(LogLevel level, const Error *err, const char *target_state)
{
    emit(level, err->message, err, target_state);
}

static void redraw(const char *message)
{
    int width = (int)terminal_width();
    Buffer line = {0};

    text_printable(slice_of(message), &line);
    fprintf(stderr, "\r\033[K%.*s", (width ? width : USUAL_WIDTH) - 1, buffer_text(&line));
    progress_drawn = true;
    buffer_free(&line);
}

void log_progress(const char *fmt, ...)
{
    char message[LINE_SIZE];
    va_list args;

    if (least_level > LOG_INFO)
        return;
    va_start(args, fmt);
    vsnprintf(message, sizeof message, fmt, args);
    va_end(args);

    int64_t now_ms = clock_real_ms();
    bool terminal = !json_lines && isatty(STDERR_FILENO);
    pthread_mutex_lock(&lock);
    bool due = progress_due_ms && now_ms >= progress_due_ms;
    if (due || !progress_due_ms)
        progress_due_ms = now_ms + (terminal ? REDRAW_MS : PROGRESS_LOG_MS);
    if (due && terminal)
        redraw(message);
    pthread_mutex_unlock(&lock);
    if (due && !terminal)
        emit(LOG_INFO, message, NULL, NULL);
}

void log_progress_end(void)
{
    pthread_mutex_lock(&lock);
    clear_progress();
    progress_due_ms = 0;
    pthread_mutex_unlock(&lock);
}
