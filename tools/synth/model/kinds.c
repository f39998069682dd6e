#include "tools/synth/model/kinds.h"

#include "base/mem.h"

#define SAMPLES(...) .samples = ((const char *const[]){__VA_ARGS__, NULL})

const Kind kind_bigint = {
    "bigint", REACH_ANY_SOURCE,
    SAMPLES("7", "0", "-1", "9007199254740993", "9223372036854775807", "-9223372036854775808"),
    .prefix = ""};
const Kind kind_int = {"int", REACH_ANY_SOURCE,
                       SAMPLES("7", "0", "-1", "2147483647", "-2147483648"), .prefix = "",
                       .wider = &kind_bigint};
const Kind kind_text = {"text", REACH_ANY_SOURCE,
                        SAMPLES("it's", "", "NULL", "\\N", "a\tb\nc\r", "\"q\" \\ <&>", "é😀", "007",
                                "1e3", " ", "\xe2\x80\xa8")};
static const Kind long_varchar = {"varchar(90)", REACH_ANY_SOURCE,
                                  SAMPLES("a", "", "a value of more than forty characters in all"),
                                  .prefix = "k"};
const Kind kind_varchar = {"varchar(40)", REACH_ANY_SOURCE, SAMPLES("a", "A", "a ", "", "é😀"),
                           .prefix = "k", .wider = &long_varchar};
const Kind kind_uuid = {
    "uuid", REACH_ANY_TARGET,
    SAMPLES("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000000"),
    .prefix = "a0eebc99-9c0b-4ef8-bb6d-"};
const Kind kind_enum = {"enum", REACH_ANY_SERVER, SAMPLES("l0")};
const Kind kind_double = {"double", REACH_ANY_SERVER, SAMPLES("0.5", "0.25", "0.1")};
static const Kind wide_numeric = {"numeric(20,8)", REACH_ANY_SERVER,
                                  SAMPLES("7.50000000", "0.00000001", "-999999999999.99999999")};

/* kind_pick favours the first two. */
static const Kind other_kinds[] = {
    {"smallint", REACH_ANY_SERVER, SAMPLES("7", "-32768", "32767"), .wider = &kind_int},
    {"numeric(10,2)", REACH_ANY_SERVER, SAMPLES("7.50", "0.00", "-0.01", "5.99", "99999999.99"),
     .wider = &wide_numeric},
    {"bool", REACH_ANY_SERVER, SAMPLES("t", "f")},
    {"double", REACH_ANY_SERVER,
     SAMPLES("0.5", "0", "0.1", "0.30000000000000004", "-1e+21", "1e-07")},
    {"date", REACH_ANY_SERVER, SAMPLES("2024-02-29", "1900-01-01", "9999-12-31")},
    {"timestamp(6)", REACH_ANY_SERVER,
     SAMPLES("2024-01-02 03:04:05", "2024-10-27 02:30:00.000001")},
    {"timestamptz(6)", REACH_ANY_SERVER,
     SAMPLES("2024-10-27 00:30:00+00", "2024-10-27 01:30:00.12+00")},
    {"bytea", REACH_ANY_SERVER, SAMPLES("\\x00ff", "\\x", "\\x5c0a27")},
    {"real", REACH_ANY_TARGET, SAMPLES("0.5", "0.1", "5.99", "-1e+10")},
    {"numeric", REACH_ANY_TARGET, SAMPLES("1.0", "1.00", "1", "0.00000000000000007")},
    {"char(5)", REACH_ANY_TARGET, SAMPLES("ab   ", "     ", "abcde")},
    {"time", REACH_ANY_TARGET, SAMPLES("12:34:56.5", "00:00:00", "24:00:00")},
    {"timetz", REACH_ANY_TARGET, SAMPLES("12:34:56.5+05:30", "01:02:03-08")},
    {"interval", REACH_ANY_TARGET, SAMPLES("1 day", "24:00:00", "1 year 2 mons 3 days 04:05:06.5")},
    {"json", REACH_ANY_TARGET, SAMPLES("{}", "{\"b\": 1,  \"a\":1.0}", "null", "\"\\n\"")},
    {"jsonb", REACH_ANY_TARGET, SAMPLES("{}", "{\"a\": 1.0}", "{\"a\": 1}", "null")},
    {"inet", REACH_ANY_TARGET, SAMPLES("10.0.0.1", "10.0.0.1/24", "2001:db8::1")},
    {"macaddr", REACH_ANY_TARGET, SAMPLES("08:00:2b:01:02:03")},
    {"bit(5)", REACH_ANY_TARGET, SAMPLES("00101", "00000")},
    {"varbit", REACH_ANY_TARGET, SAMPLES("1", "", "0010100")},
    {"int4range", REACH_ANY_TARGET, SAMPLES("[1,6)", "empty")},
    {"int[]", REACH_ANY_TARGET, SAMPLES("{}", "{1,NULL}", "{{1,2},{3,4}}")},
    {"text[]", REACH_ANY_TARGET, SAMPLES("{}", "{\"a,b\",NULL,\"NULL\",\"\",\"\\\"\"}")},
    {"double", REACH_NOT_TO_MYSQL,
     SAMPLES("0.5", "0", "-0", "NaN", "Infinity", "-Infinity", "5e-324")},
    {"real", REACH_NOT_TO_MYSQL, SAMPLES("0.5", "3.4028235e+38", "NaN", "-0")},
    {"numeric", REACH_NOT_TO_MYSQL, SAMPLES("1.5", "NaN", "Infinity")},
};

const Kind *kind_pick(Random *random, Reach reach)
{
    static const Kind *const usual[] = {&kind_int,  &kind_bigint, &kind_text,      &kind_varchar,
                                        &kind_uuid, &kind_enum,   &other_kinds[0], &other_kinds[1]};

    for (;;) {
        const Kind *kind = random_percent(random, 50)
                               ? usual[random_below(random, ARRAY_LEN(usual))]
                               : &other_kinds[random_below(random, ARRAY_LEN(other_kinds))];
        if (kind->reach <= reach)
            return kind;
    }
}

const char *kind_sample(const Kind *kind, Random *random)
{
    size_t count = 0;

    while (kind->samples[count])
        count++;
    return kind->samples[random_below(random, count)];
}

const char *kind_key(const Kind *kind, unsigned number, Reach reach, Arena *arena)
{
    static const char *const confusable[] = {"a", "A", "a ", "a,b", "b,c", "c", "007", "7", ""};
    int digits = kind == &kind_uuid ? 12 : 1;

    /* Under MySQL's collations some of these are one key. */
    if (*kind->prefix == 'k' && number < ARRAY_LEN(confusable) && reach >= REACH_ANY_TARGET)
        return confusable[number];
    return arena_printf(arena, "%s%0*u", kind->prefix, digits, number);
}
