#include "tools/cli/output/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/scan.h"
#include "base/text.h"

enum { FOLDED_WIDTH = 80 };

static int write_errno; /* of the first write that failed */

/* Takes line, and leaves it empty. */
static void put_line(Buffer *line)
{
    buffer_putc(line, '\n');
    if (!write_errno && fwrite(line->data, 1, line->size, stdout) < line->size)
        write_errno = errno;
    buffer_free(line);
}

static bool in_colour(void)
{
    const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

    return !(no_color && *no_color) && term && !text_equal(term, "dumb") && isatty(STDOUT_FILENO);
}

static void add_toned(Tone tone, Slice text, Buffer *out)
{
    static const char *const colours[] = {"", "\033[32m", "\033[33m", "\033[31m"};
    bool coloured = tone != TONE_PLAIN && in_colour();

    buffer_puts(out, coloured ? colours[tone] : "");
    text_printable(text, out);
    buffer_puts(out, coloured ? "\033[0m" : "");
}

static void put_formatted(Tone tone, const char *fmt, va_list args)
{
    Buffer text = {0}, line = {0};

    buffer_vprintf(&text, fmt, args);
    add_toned(tone, buffer_slice(&text), &line);
    buffer_free(&text);
    put_line(&line);
}

void output_line(const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    put_formatted(TONE_PLAIN, fmt, args);
    va_end(args);
}

void output_blank_line(void)
{
    put_line(&(Buffer){0});
}

void output_toned(Tone tone, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    put_formatted(tone, fmt, args);
    va_end(args);
}

static void put_labelled(Tone tone, const char *label, size_t indent, const char *text,
                         size_t width)
{
    size_t used = strlen(label);
    Buffer line = {0};

    add_toned(tone, slice_of(label), &line);
    do {
        size_t size = text_fold_at(text, width > indent ? width - indent : 1);
        size_t padding = indent > used ? indent - used : 0;

        /* A label that fills its column is still followed by a space. */
        if (used && !padding)
            padding = 1;
        buffer_printf(&line, "%*s", (int)padding, "");
        text_printable((Slice){text, size}, &line);
        put_line(&line);
        text += size + strspn(text + size, " ");
        used = 0;
    } while (*text);
}

void output_labelled(Tone tone, const char *label, size_t indent, const char *text)
{
    static size_t width;

    if (!width) {
        struct winsize window = {0};

        ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
        width = window.ws_col ? window.ws_col : SIZE_MAX;
    }
    put_labelled(tone, label, indent, text, width);
}

void output_folded(const char *label, size_t indent, const char *text)
{
    put_labelled(TONE_PLAIN, label, indent, text, FOLDED_WIDTH);
}

void output_json(json_t *value)
{
    Buffer text = {0};

    jsonout_write(value, true, &text);
    put_line(&text);
}

void output_json_line(json_t *value)
{
    Buffer text = {0};

    jsonout_write(value, false, &text);
    put_line(&text);
}

void output_written_json(Buffer *text)
{
    put_line(text);
}

void output_data(Slice lines)
{
    if (!isatty(STDOUT_FILENO)) {
        if (!write_errno && fwrite(lines.data, 1, lines.size, stdout) < lines.size)
            write_errno = errno;
        return;
    }
    while (lines.size) {
        Buffer line = {0};

        text_printable(scan_until(&lines, '\n'), &line);
        put_line(&line);
    }
}

bool output_ended(void)
{
    return write_errno != 0;
}

bool output_finish(Error *err)
{
    if (fflush(stdout) != 0 && !write_errno)
        write_errno = errno;
    return !write_errno || write_errno == EPIPE ||
           FAIL(err, ERROR_FAILED, "check where stdout goes", "cannot write the report: %s",
                strerror(write_errno));
}
