#include "tools/cli/output/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"

static int write_errno;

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

static void add_formatted(Tone tone, const char *fmt, va_list args, Buffer *out)
{
    char *text;

    if (vasprintf(&text, fmt, args) < 0)
        abort();
    add_toned(tone, slice_of(text), out);
    free(text);
}

void output_line(const char *fmt, ...)
{
    Buffer line = {0};
    va_list args;

    va_start(args, fmt);
    add_formatted(TONE_PLAIN, fmt, args, &line);
    va_end(args);
    put_line(&line);
}

void output_blank_line(void)
{
    put_line(&(Buffer){0});
}

void output_toned(Tone tone, const char *fmt, ...)
{
    Buffer line = {0};
    va_list args;

    va_start(args, fmt);
    add_formatted(tone, fmt, args, &line);
    va_end(args);
    put_line(&line);
}

static void put_labelled(Tone tone, const char *label, size_t indent, const char *text,
                         size_t width)
{
    Buffer line = {0};

    add_toned(tone, slice_of(label), &line);
    for (size_t used = strlen(label);; used = 0) {
        size_t size = text_fold_at(text, width > indent ? width - indent : 1);

        buffer_printf(&line, "%*s", indent > used ? (int)(indent - used) : used > 0, "");
        text_printable((Slice){text, size}, &line);
        put_line(&line);
        text += size + strspn(text + size, " ");
        if (!*text)
            return;
    }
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
    put_labelled(TONE_PLAIN, label, indent, text, OUTPUT_WIDTH);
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

void grid_add(Grid *grid, const char *fmt, ...)
{
    Buffer cell = {0};
    va_list args;

    va_start(args, fmt);
    add_formatted(TONE_PLAIN, fmt, args, &cell);
    va_end(args);
    ARRAY_PUSH(grid->cells, grid->count, arena_strdup(&grid->arena, buffer_text(&cell)));
    buffer_free(&cell);
}

void grid_add_bytes(Grid *grid, uint64_t size_bytes)
{
    Buffer size = {0};

    text_byte_size(size_bytes, &size);
    grid_add(grid, "%s", size.data);
    buffer_free(&size);
}

static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void grid_print(Grid *grid)
{
    size_t widths[GRID_MOST_COLUMNS] = {0};
    Buffer line = {0};
    size_t padding = 0;

    for (size_t i = 0; i < grid->count; i++) {
        size_t width = count_characters(grid->cells[i]);

        if (width > widths[i % grid->columns])
            widths[i % grid->columns] = width;
    }
    for (size_t i = 0; i < grid->count; i++) {
        if (*grid->cells[i]) {
            buffer_printf(&line, "%*s%s", (int)padding, "", grid->cells[i]);
            padding = 0;
        }
        padding += widths[i % grid->columns] - count_characters(grid->cells[i]) + 2;
        if ((i + 1) % grid->columns == 0) {
            put_line(&line);
            padding = 0;
        }
    }
    free(grid->cells);
    arena_free(&grid->arena);
}
