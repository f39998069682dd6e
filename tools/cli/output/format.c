#include "tools/cli/output/format.h"

#include <time.h>

#include "base/scan.h"
#include "replay/cursor/status.h"

TimeText format_time(int64_t unix_ms)
{
    return time_format(unix_ms / 1000 * NS_PER_SECOND);
}

TimeText format_clock(int64_t unix_ms, ClockForm form)
{
    static const char *const forms[] = {[CLOCK_ONLY] = "%H:%M:%S",
                                        [CLOCK_WITH_DAY] = "%m-%d %H:%M:%S",
                                        [CLOCK_WITH_DATE] = "%Y-%m-%d %H:%M:%S"};
    time_t seconds = unix_ms / 1000;
    struct tm parts;
    TimeText out;

    gmtime_r(&seconds, &parts);
    strftime(out.text, sizeof out.text, forms[form], &parts);
    return out;
}

ClockForm format_clock_form(const Chain *chain)
{
    int64_t first_day = chain->links[0]->created_ns / NS_PER_MS / FORMAT_DAY_MS;
    int64_t last_day = chain->links[chain->link_count - 1]->created_ns / NS_PER_MS / FORMAT_DAY_MS;

    return first_day == last_day ? CLOCK_ONLY : CLOCK_WITH_DAY;
}

json_t *format_position_json(Position position)
{
    return position_is_empty(position) ? json_null() : jsonout_text(position_format(position).text);
}

json_t *format_cursor_json(const Cursor *cursor)
{
    LinkMark mark = status_mark_of(cursor);

    return status_mark_to_json(&mark);
}

/* MySQL's counters are unsigned, and can lie beyond the numbers that jansson holds. */
static json_t *number_to_json(const char *decimal)
{
    int64_t number;

    return scan_integer(slice_of(decimal), &number) ? json_integer(number) : jsonout_text(decimal);
}

json_t *format_sequences_json(SequenceMoves moves)
{
    json_t *list = json_array();

    for (size_t i = 0; i < moves.count; i++)
        json_array_append_new(list,
                              json_pack("{s:o,s:o}", "name", jsonout_text(moves.items[i].name),
                                        "next", number_to_json(moves.items[i].next)));
    return list;
}
