#include "tools/synth/writer/engine.h"

#include <inttypes.h>

#include "base/text.h"
#include "tools/synth/writer/json.h"

#define SYSTEM_ID "7700000000000000001"
#define SERVER_UUID "3e11fa47-71ca-11e1-9e33-c80aa9429562"

static const Engine engines[] = {
    [SYNTH_POSTGRES] = {"postgres", "postgres", "postgres", MARKS_LSN, 0x1000030, SYSTEM_ID, NULL},
    [SYNTH_POSTGRES_138] = {"postgres", "postgres", "postgres", MARKS_LSN, 0x1000030, SYSTEM_ID,
                            NULL},
    [SYNTH_MARIADB] = {"mariadb", "mysql", "mysql", MARKS_GTID, 10, "0-1", "app"},
    [SYNTH_MYSQL_GTID] = {"mysql", "mysql", "mysql", MARKS_GTID, 10, SERVER_UUID, "app"},
    [SYNTH_MYSQL_FILE_POS] = {"mysql", "mysql", "mysql", MARKS_FILE_POS, (UINT64_C(1) << 32) + 1000,
                              SERVER_UUID, "app"},
    [SYNTH_POSTGRES_TRIGGER] = {"postgres-trigger", "postgres-trigger", "postgres", MARKS_ROW_ID,
                                10, "", NULL},
    [SYNTH_SQLITE_TRIGGER] = {"sqlite-trigger", "sqlite-trigger", "sqlite", MARKS_ROW_ID, 10, "",
                              ""},
    [SYNTH_VITESS] = {"vitess", "planetscale", "mysql", MARKS_VITESS, 10, SERVER_UUID, "app"},
};

const Engine *engine_of(SynthEngine engine)
{
    return &engines[engine];
}

bool engine_is_mysql(SynthEngine engine)
{
    return text_equal(engines[engine].dialect, "mysql");
}

void place_print(SynthEngine engine, Place place, Buffer *out)
{
    uint32_t high = (uint32_t)(place.number >> 32), low = (uint32_t)place.number;

    switch (engines[engine].marks) {
    case MARKS_LSN:
        buffer_printf(out, "%X/%X", high, low);
        break;
    case MARKS_FILE_POS:
        buffer_printf(out, "binlog.%06u:%u", high, low);
        break;
    case MARKS_ROW_ID:
        buffer_printf(out, "%" PRIu64, place.number);
        break;
    case MARKS_GTID:
    case MARKS_VITESS:
        buffer_printf(out, "%s%s-%" PRIu64, place.system, engine == SYNTH_MARIADB ? "" : ":1",
                      place.number);
        break;
    }
}

static void print_between(SynthEngine engine, Place place, const char *opening, const char *closing,
                          Buffer *out)
{
    buffer_puts(out, opening);
    place_print(engine, place, out);
    buffer_puts(out, closing);
}

void place_token(SynthEngine engine, Place place, Buffer *out)
{
    if (!place.system)
        return;
    switch (engines[engine].marks) {
    case MARKS_LSN:
        print_between(engine, place, "{\"slot\":\"sluice_slot\",\"lsn\":\"", "\"", out);
        if (!place.is_snapshot)
            buffer_printf(out, ",\"systemid\":\"%s\",\"timeline\":1", place.system);
        buffer_putc(out, '}');
        break;
    case MARKS_GTID:
        print_between(engine, place, "{\"mode\":\"gtid\",\"gtid_set\":\"", "\"}", out);
        break;
    case MARKS_FILE_POS:
        buffer_printf(out,
                      "{\"mode\":\"file_pos\",\"file\":\"binlog.%06u\",\"pos\":%u,"
                      "\"server_uuid\":\"%s\"}",
                      (uint32_t)(place.number >> 32), (uint32_t)place.number, place.system);
        break;
    case MARKS_ROW_ID:
        print_between(engine, place, "{\"last_id\":", "}", out);
        break;
    case MARKS_VITESS:
        print_between(engine, place, "[{\"keyspace\":\"app\",\"shard\":\"-\",\"gtid\":\"MySQL56/",
                      "\"}]", out);
        break;
    }
}

void place_json(SynthEngine engine, Place place, Buffer *out)
{
    Buffer token = {0};

    place_token(engine, place, &token);
    wire_member("{\"Engine\":", place.system ? engines[engine].position_engine : "", out);
    wire_member(",\"Token\":", buffer_text(&token), out);
    buffer_putc(out, '}');
    buffer_free(&token);
}

bool place_equal(SynthEngine engine, Place a, Place b)
{
    if (!a.system || !b.system)
        return a.system == b.system;
    return a.number == b.number && text_equal(a.system, b.system) &&
           (a.is_snapshot == b.is_snapshot || engines[engine].marks != MARKS_LSN);
}
