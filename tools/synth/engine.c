#include "tools/synth/engine.h"

#include <inttypes.h>

#include "base/text.h"
#include "tools/synth/writer/json.h"

#define SYSTEM_ID "7700000000000000001"
#define SERVER_UUID "3e11fa47-71ca-11e1-9e33-c80aa9429562"

static const Engine engines[] = {
    [SYNTH_POSTGRES] = {.name = "postgres",
                        .position_engine = "postgres",
                        .dialect = "postgres",
                        .positions = POSITION_BY_LSN,
                        .first_place = 0x1000030,
                        .system = SYSTEM_ID},
    [SYNTH_MARIADB] = {.name = "mariadb",
                       .position_engine = "mysql",
                       .dialect = "mysql",
                       .positions = POSITION_BY_GTID,
                       .first_place = 10,
                       .system = "0-1",
                       .database = "app"},
    [SYNTH_MYSQL_GTID] = {.name = "mysql",
                          .position_engine = "mysql",
                          .dialect = "mysql",
                          .positions = POSITION_BY_GTID,
                          .first_place = 10,
                          .system = SERVER_UUID,
                          .database = "app"},
    [SYNTH_MYSQL_FILE_POS] = {.name = "mysql",
                              .position_engine = "mysql",
                              .dialect = "mysql",
                              .positions = POSITION_BY_FILE,
                              .first_place = (UINT64_C(1) << 32) + 1000,
                              .system = SERVER_UUID,
                              .database = "app"},
    [SYNTH_POSTGRES_TRIGGER] = {.name = "postgres-trigger",
                                .position_engine = "postgres-trigger",
                                .dialect = "postgres",
                                .positions = POSITION_BY_ROW_ID,
                                .first_place = 10,
                                .system = ""},
    [SYNTH_SQLITE_TRIGGER] = {.name = "sqlite-trigger",
                              .position_engine = "sqlite-trigger",
                              .dialect = "sqlite",
                              .positions = POSITION_BY_ROW_ID,
                              .first_place = 10,
                              .system = "",
                              .database = ""},
    [SYNTH_VITESS] = {.name = "vitess",
                      .position_engine = "planetscale",
                      .dialect = "mysql",
                      .positions = POSITION_BY_SHARD,
                      .first_place = 10,
                      .system = SERVER_UUID,
                      .database = "app"},
};

const Engine *engine_of(SynthEngine engine)
{
    /* These two differ only in the position that a commit carries. */
    return &engines[engine == SYNTH_POSTGRES_138 ? SYNTH_POSTGRES : engine];
}

bool engine_is_mysql(SynthEngine engine)
{
    return text_equal(engine_of(engine)->dialect, "mysql");
}

bool engine_reads_wal(SynthEngine engine)
{
    return engine_of(engine)->positions == POSITION_BY_LSN;
}

bool engine_has_schemas(SynthEngine engine)
{
    return !engine_of(engine)->database;
}

bool engine_marks_transactions(SynthEngine engine)
{
    Positions positions = engine_of(engine)->positions;

    return positions != POSITION_BY_ROW_ID && positions != POSITION_BY_SHARD;
}

void place_print(SynthEngine engine, SynthPlace place, Buffer *out)
{
    uint32_t high = (uint32_t)(place.number >> 32), low = (uint32_t)place.number;

    switch (engine_of(engine)->positions) {
    case POSITION_BY_LSN:
        buffer_printf(out, "%X/%X", high, low);
        break;
    case POSITION_BY_FILE:
        buffer_printf(out, "binlog.%06u:%u", high, low);
        break;
    case POSITION_BY_ROW_ID:
        buffer_printf(out, "%" PRIu64, place.number);
        break;
    case POSITION_BY_GTID:
    case POSITION_BY_SHARD:
        buffer_printf(out, "%s%s-%" PRIu64, place.system, engine == SYNTH_MARIADB ? "" : ":1",
                      place.number);
        break;
    }
}

static void print_between(SynthEngine engine, SynthPlace place, const char *opening,
                          const char *closing, Buffer *out)
{
    buffer_puts(out, opening);
    place_print(engine, place, out);
    buffer_puts(out, closing);
}

void place_token(SynthEngine engine, SynthPlace place, Buffer *out)
{
    if (!place.system)
        return;
    switch (engine_of(engine)->positions) {
    case POSITION_BY_LSN:
        print_between(engine, place, "{\"slot\":\"sluice_slot\",\"lsn\":\"", "\"", out);
        if (!place.is_snapshot)
            buffer_printf(out, ",\"systemid\":\"%s\",\"timeline\":1", place.system);
        buffer_putc(out, '}');
        break;
    case POSITION_BY_GTID:
        print_between(engine, place, "{\"mode\":\"gtid\",\"gtid_set\":\"", "\"}", out);
        break;
    case POSITION_BY_FILE:
        buffer_printf(out,
                      "{\"mode\":\"file_pos\",\"file\":\"binlog.%06u\",\"pos\":%u,"
                      "\"server_uuid\":\"%s\"}",
                      (uint32_t)(place.number >> 32), (uint32_t)place.number, place.system);
        break;
    case POSITION_BY_ROW_ID:
        print_between(engine, place, "{\"last_id\":", "}", out);
        break;
    case POSITION_BY_SHARD:
        print_between(engine, place, "[{\"keyspace\":\"app\",\"shard\":\"-\",\"gtid\":\"MySQL56/",
                      "\"}]", out);
        break;
    }
}

void place_json(SynthEngine engine, SynthPlace place, Buffer *out)
{
    Buffer token = {0};

    place_token(engine, place, &token);
    wire_member("{\"Engine\":", place.system ? engine_of(engine)->position_engine : "", out);
    wire_member(",\"Token\":", buffer_text(&token), out);
    buffer_putc(out, '}');
    buffer_free(&token);
}

bool place_equal(SynthEngine engine, SynthPlace a, SynthPlace b)
{
    if (!a.system || !b.system)
        return a.system == b.system;
    return a.number == b.number && text_equal(a.system, b.system) &&
           (a.is_snapshot == b.is_snapshot || !engine_reads_wal(engine));
}
