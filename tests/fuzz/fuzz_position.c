/* The input is an engine and two tokens, a line each. */
#include "base/scan.h"
#include "chain/position.h"
#include "tests/fuzz/fuzz.h"

static const char *next_line(Slice *input, Arena *arena)
{
    Slice line = scan_until(input, '\n');

    return arena_strndup(arena, line.data, line.size);
}

static void check_one(Position position, Arena *arena)
{
    LogStyle style = position_style(position);
    PositionText text = position_format(position);
    Position parsed;

    position_system(position);
    expect(position_compare(position, position) ==
           (style == LOG_UNKNOWN ? ORDER_NONE : ORDER_SAME));
    /* Names of files and shards may hold anything, and long text is cut. */
    if (style == LOG_LSN || style == LOG_TRIGGER) {
        expect(position_parse(text.text, position, arena, &parsed));
        expect(position_compare(parsed, position) == ORDER_SAME);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Order opposite[] = {[ORDER_BEFORE] = ORDER_AFTER,
                                     [ORDER_SAME] = ORDER_SAME,
                                     [ORDER_AFTER] = ORDER_BEFORE,
                                     [ORDER_NONE] = ORDER_NONE};
    Slice input = {(const char *)data, size};
    Arena arena = {0};
    const char *engine = next_line(&input, &arena);
    Position a = {engine, next_line(&input, &arena)};
    Position b = {engine, next_line(&input, &arena)};
    Position typed;

    check_one(a, &arena);
    expect(position_compare(b, a) == opposite[position_compare(a, b)]);
    if (position_parse(b.token, a, &arena, &typed))
        expect(position_style(typed) == position_style(a));
    arena_free(&arena);
    return 0;
}
