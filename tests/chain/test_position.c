#include "chain/position.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define ONE "3e11fa47-71ca-11e1-9e33-c80aa9429562"
#define TWO "4f22ab58-71ca-11e1-9e33-c80aa9429562"
#define LSN(lsn)                                           \
    {                                                      \
        "postgres", "{\"slot\":\"s\",\"lsn\":\"" lsn "\"}" \
    }
#define LSN_ON(lsn, system)                                             \
    {                                                                   \
        "postgres", "{\"lsn\":\"" lsn "\",\"systemid\":\"" system "\"}" \
    }
#define GTID(set)                                               \
    {                                                           \
        "mysql", "{\"mode\":\"gtid\",\"gtid_set\":\"" set "\"}" \
    }
#define BINLOG(file, more)                                               \
    {                                                                    \
        "mysql", "{\"mode\":\"file_pos\",\"file\":\"" file "\"" more "}" \
    }
#define TRIGGER(id)                               \
    {                                             \
        "sqlite-trigger", "{\"last_id\":" #id "}" \
    }
#define SHARD(name, set) "{\"keyspace\":\"k\",\"shard\":\"" name "\",\"gtid\":\"MySQL56/" set "\"}"
#define VITESS(low, high)                                               \
    {                                                                   \
        "planetscale", "[" SHARD("-80", low) "," SHARD("80-", high) "]" \
    }

typedef struct {
    const char *name;
    Position a, b;
    Order order;
} OrderCase;

static const OrderCase orders[] = {
    {"positions 0/FFFFFF then 0/1000000 compare as numbers", LSN("0/FFFFFF"), LSN("0/1000000"),
     ORDER_BEFORE},
    {"tokens differing only in systemid being present", LSN("0/A"), LSN_ON("0/a", "7"), ORDER_SAME},
    {"an LSN's high half counts first", LSN("1/0"), LSN("0/FFFFFFFF"), ORDER_AFTER},
    {"two servers' LSNs have no order", LSN_ON("0/1", "7"), LSN_ON("0/2", "8"), ORDER_NONE},
    {"a slot's name is not searched for the LSN",
     {"postgres", "{\"slot\":\"\\\"lsn\\\":\\\"9/9\",\"lsn\":\"0/1\"}"},
     LSN("0/1"),
     ORDER_SAME},
    {"an LSN's half has 32 bits", LSN("0/100000000"), LSN("0/1"), ORDER_NONE},
    {"an LSN needs both halves", LSN("12"), LSN("0/1"), ORDER_NONE},
    {"no position has no order", {"", ""}, {"", ""}, ORDER_NONE},
    {"two engines have no order", LSN("0/1"), TRIGGER(1), ORDER_NONE},
    {"a GTID set inside another", GTID(ONE ":1-5"), GTID(ONE ":1-6"), ORDER_BEFORE},
    {"a GTID set in pieces", GTID(TWO ":1,\\n" ONE ":4-5:1-3"), GTID(ONE ":1-5," TWO ":1"),
     ORDER_SAME},
    {"a GTID set with a hole", GTID(ONE ":1-3:5"), GTID(ONE ":1-4"), ORDER_NONE},
    {"tagged GTIDs are apart", GTID(ONE ":1:tag:2"), GTID(ONE ":1-2"), ORDER_NONE},
    {"the empty GTID set comes first", GTID(""), GTID(ONE ":1"), ORDER_BEFORE},
    {"MariaDB goes by sequence, not by server", GTID("0-2-9"), GTID("0-1-10"), ORDER_BEFORE},
    {"MariaDB gains a domain", GTID("0-1-9,1-1-1"), GTID("0-1-9"), ORDER_AFTER},
    {"MariaDB's domains disagree", GTID("0-1-9,1-1-1"), GTID("1-1-2,0-1-8"), ORDER_NONE},
    {"binlog files go by number", BINLOG("b.999999", ",\"pos\":9"), BINLOG("b.1000000", ""),
     ORDER_BEFORE},
    {"then by offset", BINLOG("b.1", ",\"pos\":10"), BINLOG("b.1", ",\"pos\":9"), ORDER_AFTER},
    {"two servers' binlogs have no order", BINLOG("b.1", ",\"server_uuid\":\"" ONE "\""),
     BINLOG("b.2", ",\"server_uuid\":\"" TWO "\""), ORDER_NONE},
    {"trigger ids compare as numbers", TRIGGER(9), TRIGGER(10), ORDER_BEFORE},
    {"one shard moves", VITESS(ONE ":1", ONE ":1"), VITESS(ONE ":1", ONE ":1-2"), ORDER_BEFORE},
    {"shards disagree", VITESS(ONE ":1-2", ONE ":1"), VITESS(ONE ":1", ONE ":1-2"), ORDER_NONE},
};

static void compares(void **state)
{
    const OrderCase *c = *state;
    Order opposite = c->order == ORDER_BEFORE  ? ORDER_AFTER
                     : c->order == ORDER_AFTER ? ORDER_BEFORE
                                               : c->order;

    assert_int_equal(position_compare(c->a, c->b), c->order);
    assert_int_equal(position_compare(c->b, c->a), opposite);
}

typedef struct {
    const char *name; /* as it is printed */
    Position position;
    LogStyle style;
    const char *system;
} TextCase;

static const TextCase texts[] = {
    {"0/1E24158", LSN_ON("0/1e24158", "77"), LOG_LSN, "77"},
    {"0-1-17", GTID("0-1-17"), LOG_GTID, ""},
    {ONE ":1-5," TWO ":1", GTID(ONE ":1-5,\\n" TWO ":1"), LOG_GTID, ""},
    {"binlog.000003:154", BINLOG("binlog.000003", ",\"pos\":154,\"server_uuid\":\"" ONE "\""),
     LOG_FILE_POS, ONE},
    {"17", TRIGGER(17), LOG_TRIGGER, ""},
    {"k/-80@" ONE ":1|k/80-@" TWO ":1-2", VITESS(ONE ":1", TWO ":1-2"), LOG_VITESS, ""},
};

static void prints_and_parses(void **state)
{
    const TextCase *c = *state;
    Arena arena = {0};
    Position parsed;

    assert_int_equal(position_style(c->position), c->style);
    assert_string_equal(position_format(c->position).text, c->name);
    assert_string_equal(position_system(c->position).text, c->system);
    require(position_parse(c->name, c->position, &arena, &parsed));
    assert_int_equal(position_compare(parsed, c->position), ORDER_SAME);
    assert_false(position_parse("5f1ae798", c->position, &arena, &parsed));
    assert_false(position_parse("2026-01-02T03:04:05Z", c->position, &arena, &parsed));
    assert_false(position_parse("", c->position, &arena, &parsed));
    arena_free(&arena);
}

static void odd_tokens_print_safely(void **state)
{
    (void)state;
    PositionText cut = position_format((Position){"other", env_text("%0400d", 1)});

    assert_string_equal(position_format(POSITION_NONE).text, "-");
    assert_string_equal(position_format((Position){"other", "a\x1b"}).text, "a\\x1b");
    assert_string_equal(cut.text + sizeof cut.text - 5, "0...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_tokens_print_safely),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(orders, compares);
    failures += RUN_TABLE(texts, prints_and_parses);
    return failures;
}
