#include "tools/cli/commands/inspect/inspect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/timefmt.h"
#include "tools/cli/output/output.h"

enum { MOST_BARS = 32, LEVELS = 8 };

static bool locale_is_utf8(void)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const char *value = getenv(names[i]);

        if (value && *value)
            return strcasestr(value, "UTF-8") || strcasestr(value, "UTF8");
    }
    return false;
}

static void add_bar(uint64_t records, uint64_t peak, Buffer *out)
{
    static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char marks[LEVELS + 1] = "_.-:=+*#";

    if (records == 0) {
        buffer_putc(out, ' ');
        return;
    }
    size_t level = (size_t)((double)records / (double)peak * (LEVELS - 1));
    if (locale_is_utf8())
        buffer_puts(out, blocks[level]);
    else
        buffer_putc(out, marks[level]);
}

void inspect_print_timeline(const Chain *chain)
{
    int64_t first_ms = INT64_MAX, last_ms = INT64_MIN;
    uint64_t records[MOST_BARS] = {0}, peak = 0;
    size_t incrementals = 0;
    Buffer bars = {0};

    for (size_t i = 0; i < chain->link_count; i++) {
        if (chain->links[i]->is_full)
            continue;
        incrementals++;
        first_ms = MIN(first_ms, chain->links[i]->created_ns / NS_PER_MS);
        last_ms = MAX(last_ms, chain->links[i]->created_ns / NS_PER_MS);
    }
    if (incrementals < 2)
        return;

    size_t count = MIN(incrementals, MOST_BARS);
    int64_t bar_ms = (last_ms - first_ms) / (int64_t)count + 1;
    for (size_t i = 0; i < chain->link_count; i++) {
        const Link *link = chain->links[i];

        if (link->is_full)
            continue;
        uint64_t *bar = &records[(link->created_ns / NS_PER_MS - first_ms) / bar_ms];
        *bar += link->record_count;
        peak = MAX(peak, *bar);
    }
    for (size_t i = 0; i < count; i++)
        add_bar(records[i], peak, &bars);
    output_line("changes |%s| over %s, peak %" PRIu64 " in %s", buffer_text(&bars),
                duration_format(last_ms - first_ms).text, peak, duration_format(bar_ms).text);
    buffer_free(&bars);
}
