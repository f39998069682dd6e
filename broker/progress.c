#include "broker/progress.h"

#include <stdio.h>

#include "base/log.h"
#include "base/timefmt.h"

static void add_count(double count, Buffer *out)
{
    const char *suffix = " kMGT";

    for (; count >= 999.5 && suffix[1]; suffix++)
        count /= 1000;
    if (*suffix == ' ')
        buffer_printf(out, "%.0f", count);
    else
        buffer_printf(out, "%.*f%c", count < 9.95 ? 1 : 0, count, *suffix);
}

void progress_describe(Progress *progress, const char *what, uint64_t done, uint64_t total,
                       Buffer *out)
{
    int64_t now_ms = progress->clock->monotonic_ms(progress->clock);

    if (!progress->started_ms || done < progress->first_done ||
        strncmp(progress->what, what, sizeof progress->what - 1) != 0) {
        snprintf(progress->what, sizeof progress->what, "%s", what);
        progress->started_ms = now_ms;
        progress->first_done = done;
    }
    buffer_printf(out, "%s ", what);
    add_count((double)done, out);
    if (total) {
        buffer_putc(out, '/');
        add_count((double)total, out);
    }
    buffer_printf(out, " %s", progress->unit);
    if (now_ms == progress->started_ms || done == progress->first_done)
        return;

    double per_ms = (double)(done - progress->first_done) / (double)(now_ms - progress->started_ms);
    buffer_puts(out, ", ");
    add_count(per_ms * 1000, out);
    buffer_puts(out, "/s");
    if (total > done) {
        int64_t seconds = (int64_t)((double)(total - done) / per_ms / 1000) + 1;
        buffer_printf(out, ", %s left", duration_format(seconds * 1000).text);
    }
}

void progress_log(Progress *progress, const char *what, uint64_t done, uint64_t total)
{
    Buffer line = {0};

    progress_describe(progress, what, done, total, &line);
    log_progress("%s", line.data);
    buffer_free(&line);
}
