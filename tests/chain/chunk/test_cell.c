#include "tests/chain/chunk/types.h"

#define PG DIALECT_POSTGRES
#define MY DIALECT_MYSQL
#define LITE DIALECT_SQLITE
#define S(text) "\"" text "\""
#define TAG(tag, payload) "{\"_t\":\"" tag "\",\"v\":" payload "}"
#define I64(digits) TAG("i64", digits)
#define BYTES(base64) TAG("bytes", S(base64))
#define TIME(text) TAG("time", S(text))
#define LIST(items) TAG("list", "[" items "]")
#define CHARSET(name) (&(const Type){.kind = TYPE_TEXT, .charset = (name)})
#define IS(text) {text, sizeof(text) - 1}, NULL
#define REFUSED(why) {0}, why

typedef enum { FULL, CHANGE, TEXT, LITERAL, EXPRESSION } Form;

typedef struct {
    const char *name;
    Dialect source;
    Form form;
    const Type *type;
    const char *input;
    Slice cell; /* no data: absent, or refused */
    const char *why;
} Case;

static const Case cases[] = {
    {"true", PG, FULL, PLAIN(BOOLEAN), "true", IS("t")},
    {"a boolean read back as 0", PG, TEXT, PLAIN(BOOLEAN), "0", IS("f")},
    {"a boolean that is 2", MY, CHANGE, PLAIN(BOOLEAN), I64("2"), REFUSED("neither")},
    {"a boolean before it widens", MY, CHANGE, INT(32), "true", IS("1")},
    {"2^53+1", PG, CHANGE, INT(64), I64("9007199254740993"), IS("9007199254740993")},
    {"the least bigint", PG, FULL, INT(64), I64("-9223372036854775808"),
     IS("-9223372036854775808")},
    {"the least smallint", PG, FULL, INT(16), I64("-32768"), IS("-32768")},
    {"past the largest smallint", PG, FULL, INT(16), I64("32768"), REFUSED("out of range")},
    {"past the least tinyint", MY, FULL, INT(8), I64("-129"), REFUSED("out of range")},
    {"an integer's -0", PG, FULL, INT(32), I64("-0"), IS("0")},
    {"an integer with a fraction", PG, CHANGE, INT(32), "1.5", REFUSED("rounded")},
    {"an integer with an exponent", PG, CHANGE, INT(32), "1.5e3", IS("1500")},
    {"zerofill read back", MY, TEXT, UNSIGNED(32), "0000000042", IS("42")},
    {"2^64-1", MY, FULL, UNSIGNED(64), TAG("u64", S("18446744073709551615")),
     IS("18446744073709551615")},
    {"2^64", MY, TEXT, UNSIGNED(64), "18446744073709551616", REFUSED("out of range")},
    {"unsigned 8 arrives negative", MY, CHANGE, UNSIGNED(8), I64("-128"), IS("128")},
    {"unsigned 24 arrives negative", MY, CHANGE, UNSIGNED(24), I64("-1"), IS("16777215")},
    {"unsigned 32 arrives negative", MY, CHANGE, UNSIGNED(32), I64("-294967296"), IS("4000000000")},
    {"unsigned 64 arrives negative", MY, CHANGE, UNSIGNED(64), I64("-1"),
     IS("18446744073709551615")},
    {"too negative for its bits", MY, CHANGE, UNSIGNED(8), I64("-129"), REFUSED("out of range")},
    {"a negative unsigned in a full", MY, FULL, UNSIGNED(8), I64("-1"), REFUSED("out of range")},
    {"a domain", PG, FULL, TYPE(DOMAIN, .element = INT(32)), I64("7"), IS("7")},

    {"a numeric keeps its scale", PG, FULL, PLAIN(DECIMAL), S("1.500"), IS("1.500")},
    {"numeric 7e-17", PG, CHANGE, PLAIN(DECIMAL), "7e-17", IS("0.00000000000000007")},
    {"a trigger's exact numeric", PG, CHANGE, NUMERIC(30, 4), "1234567890123456.7891",
     IS("1234567890123456.7891")},
    {"a trigger's whole numeric", PG, CHANGE, NUMERIC(10, 2), I64("5"), IS("5.00")},
    {"zerofill", MY, FULL, NUMERIC(6, 2), S("0001.50"), IS("1.50")},
    {"a decimal's -0", MY, CHANGE, NUMERIC(6, 2), S("-0.00"), IS("0.00")},
    {"zeros past the scale", PG, TEXT, NUMERIC(6, 2), "-.5000", IS("-0.50")},
    {"digits past the scale", PG, CHANGE, NUMERIC(6, 2), S("1.505"), REFUSED("rounded")},
    {"digits past the precision", PG, CHANGE, NUMERIC(6, 2), S("10000"), REFUSED("out of range")},
    {"a negative scale", PG, FULL, NUMERIC(3, -2), S("12300"), IS("12300")},
    {"finer than a negative scale", PG, FULL, NUMERIC(3, -2), S("12310"), REFUSED("rounded")},
    {"a scale past the precision", PG, FULL, NUMERIC(2, 4), S("0.0012"), IS("0.0012")},
    {"numeric NaN", PG, FULL, NUMERIC(6, 2), S("NaN"), IS("NaN")},
    {"numeric infinity", PG, FULL, PLAIN(DECIMAL), S("-Infinity"), IS("-Infinity")},
    {"a vast exponent", PG, CHANGE, PLAIN(DECIMAL), "1e99999999", REFUSED("out of range")},

    {"a real in a full", PG, FULL, REAL, "0.10000000149011612", IS("0.1")},
    {"a real in a change", PG, CHANGE, REAL, "0.1", IS("0.1")},
    {"the largest real", PG, FULL, REAL, "3.4028234663852886e+38", IS("3.4028235e+38")},
    {"past the largest real", PG, CHANGE, REAL, "1e39", REFUSED("out of range")},
    {"below the least real", PG, CHANGE, REAL, "1e-50", REFUSED("out of range")},
    {"a 17-digit double", MY, FULL, DOUBLE, "0.30000000000000004", IS("0.30000000000000004")},
    {"-0", PG, FULL, DOUBLE, "-0", IS("-0")},
    {"the least double", PG, FULL, DOUBLE, "5e-324", IS("5e-324")},
    {"a double written out", PG, FULL, DOUBLE, "100000000000000000000", IS("1e+20")},
    {"a small double", PG, FULL, DOUBLE, TAG("f64", "1e-7"), IS("1e-07")},
    {"a double between two", PG, FULL, DOUBLE, "1e+23", IS("9.999999999999999e+22")},
    {"+Inf", PG, FULL, DOUBLE, TAG("f64s", S("+Inf")), IS("Infinity")},
    {"a trigger's NaN", PG, CHANGE, REAL, S("NaN"), IS("NaN")},
    {"SQLite's print of a double", PG, TEXT, DOUBLE, "5.0", IS("5")},

    {"text with NUL", MY, FULL, PLAIN(TEXT), S("a\\u0000\\\"\\\\\\t😀"), IS("a\0\"\\\t😀")},
    {"varchar counts characters", PG, FULL, TYPE(VARCHAR, .length = 2), S("é😀"), IS("é😀")},
    {"a long char counts characters", PG, TEXT, TYPE(CHAR, .length = 9), "aé😀€€😀éa",
     IS("aé😀€€😀éa ")},
    {"varchar is not cut", PG, CHANGE, TYPE(VARCHAR, .length = 2), S("ab "), REFUSED("too long")},
    {"char is padded", PG, TEXT, TYPE(CHAR, .length = 3), "é", IS("é  ")},
    {"MySQL's char is not", MY, TEXT, TYPE(CHAR, .length = 3), "a  ", IS("a")},
    {"damaged latin1", MY, CHANGE, CHARSET("latin1"), S("caf\\ufffd"), REFUSED("latin1")},
    {"latin1 that passed for UTF-8", MY, CHANGE, CHARSET("latin1"), S("é"), REFUSED("latin1")},
    {"gbk that passed for UTF-8", MY, CHANGE, CHARSET("gbk"), S("ģ"), REFUSED("gbk")},
    {"ASCII in latin1", MY, CHANGE, CHARSET("latin1"), S("cafe"), IS("cafe")},
    {"latin1 in a full", MY, FULL, CHARSET("latin1"), S("é€"), IS("é€")},
    {"utf16 in a change", MY, CHANGE, CHARSET("utf16"), S("\\u0000a"), REFUSED("utf16")},
    {"U+FFFD in utf8mb4", MY, CHANGE, CHARSET("utf8mb4"), S("\\ufffd"), IS("\xef\xbf\xbd")},
    {"bytes that are not text", PG, CHANGE, PLAIN(TEXT), BYTES("/w=="), REFUSED("UTF-8")},
    {"a list for text", PG, CHANGE, PLAIN(TEXT), LIST(""), REFUSED("a list")},
    {"a label that the schema lost", MY, FULL, PLAIN(ENUM), S("😀"), REFUSED("4-byte")},
    {"a set", MY, FULL, PLAIN(SET), TAG("list_str", "[\"a\",\"c\"]"), IS("a,c")},
    {"a set with an empty label", MY, CHANGE, PLAIN(SET), TAG("list_str", "[\"\",\"a\"]"), IS("a")},
    {"an empty set", MY, FULL, PLAIN(SET), TAG("list_str", "null"), IS("")},
    {"a range in a full", PG, FULL, PLAIN(VERBATIM), S("[1,6)"), IS("[1,6)")},
    {"a range in a change", PG, CHANGE, PLAIN(VERBATIM), BYTES("WzEsNik="), IS("[1,6)")},
    {"money in a change", PG, CHANGE, PLAIN(VERBATIM), BYTES("JDEsMjM0LjUw"), IS("$1,234.50")},
    {"a UUID in capitals", PG, TEXT, PLAIN(UUID), "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11",
     IS("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")},
    {"not a UUID", PG, FULL, PLAIN(UUID), S("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1g"),
     REFUSED("UUID")},
    {"a host's mask", PG, TEXT, PLAIN(INET), "10.0.0.1/32", IS("10.0.0.1")},
    {"a cidr's mask", PG, FULL, PLAIN(CIDR), S("10.0.0.1/32"), IS("10.0.0.1/32")},
    {"MariaDB's inet6", MY, FULL, PLAIN(INET), S("1::3:4:5:6:7:8"), IS("1:0:3:4:5:6:7:8")},
    {"unbounded varbit", PG, FULL, TYPE(BIT, .length = 1, .varying = true), S("101"), IS("101")},
    {"MySQL's bits read back", MY, TEXT, TYPE(BIT, .length = 5), "101", IS("00101")},
    {"too many bits", MY, FULL, TYPE(BIT, .length = 2), S("101"), REFUSED("too long")},

    {"bytea", PG, FULL, PLAIN(BLOB), BYTES("AP8Q"), IS("\x00\xff\x10")},
    {"empty bytes", PG, FULL, PLAIN(BLOB), BYTES(""), IS("")},
    {"bad base64", PG, FULL, PLAIN(BLOB), BYTES("A=8Q"), REFUSED("base64")},
    {"a trigger's bytea", PG, CHANGE, PLAIN(BLOB), S("\\\\x00ff"), IS("\x00\xff")},
    {"bytes that went through text", MY, CHANGE, PLAIN(BLOB), S("\\ufffd"), REFUSED("lost")},
    {"binary is padded", MY, CHANGE, TYPE(BINARY, .length = 3), BYTES("AQ=="), IS("\1\0\0")},
    {"a trigger's GeoJSON", PG, CHANGE, PLAIN(GEOMETRY), "{\"type\":1}", REFUSED("JSON object")},

    {"a date", PG, FULL, PLAIN(DATE), TIME("2024-02-29T00:00:00Z"), IS("2024-02-29")},
    {"no such date", PG, CHANGE, PLAIN(DATE), S("2023-02-29"), REFUSED("valid date")},
    {"a date with a time", PG, CHANGE, PLAIN(DATE), TIME("2024-02-29T01:00:00Z"), REFUSED("cut")},
    {"the stand-in for a zero date", MY, FULL, PLAIN(DATE), TIME("1970-01-01T00:00:01Z"),
     IS("1970-01-01")},
    {"44 BC", PG, FULL, PLAIN(TIMESTAMP), TIME("-0043-03-15T12:00:00Z"),
     IS("0044-03-15 12:00:00+00 BC")},
    {"1 BC", PG, FULL, PLAIN(DATE), TIME("0000-01-01T00:00:00Z"), IS("0001-01-01 BC")},
    {"MySQL's year 0", MY, FULL, PLAIN(DATE), TIME("0000-01-01T00:00:00Z"), IS("0000-01-01")},
    {"year 12345", PG, FULL, PLAIN(DATETIME), TIME("12345-01-02T03:04:05.12Z"),
     IS("12345-01-02 03:04:05.12")},
    {"a trigger's zone", PG, CHANGE, PLAIN(TIMESTAMP), S("2024-02-29T23:02:03-05:30"),
     IS("2024-03-01 04:32:03+00")},
    {"+00:00 read back", PG, TEXT, PLAIN(TIMESTAMP), "2024-01-02 01:04:05.120000+00:00",
     IS("2024-01-02 01:04:05.12+00")},
    {"a zone on wall-clock time", PG, TEXT, PLAIN(DATETIME), "2024-01-02 01:04:05+02",
     REFUSED("time zone")},
    {"nanoseconds", LITE, CHANGE, PLAIN(TIMESTAMP), TIME("2024-01-02T01:04:05.1234567Z"),
     REFUSED("rounded")},
    {"past a timestamp's precision", MY, CHANGE, TYPE(DATETIME, .precision = 1),
     TIME("2024-01-02T01:04:05.12Z"), REFUSED("rounded")},
    {"time(6) in a full", MY, FULL, PLAIN(TIME), S("12:34:56.000000"), IS("12:34:56")},
    {"a negative duration", MY, CHANGE, PLAIN(TIME), S("-838:59:59.500"), IS("-838:59:59.5")},
    {"the end of the day", PG, FULL, PLAIN(TIME), S("24:00:00"), IS("24:00:00")},
    {"past the end of the day", PG, FULL, PLAIN(TIME), S("24:00:01"), REFUSED("out of range")},
    {"timetz", PG, FULL, TIMETZ, S("12:34:56.5+05:30"), IS("12:34:56.5+05:30")},
    {"an sql_standard interval", PG, CHANGE, PLAIN(INTERVAL), S("-1 1:00:00"),
     IS("-1 days -01:00:00")},
    {"not an interval", PG, CHANGE, PLAIN(INTERVAL), S("1 fortnight"), REFUSED("interval")},

    {"json keeps its text", PG, FULL, PLAIN(JSON), BYTES("eyJiIjogMSwgICJhIjoxLjB9"),
     IS("{\"b\": 1,  \"a\":1.0}")},
    {"JSON null", PG, CHANGE, JSONB, BYTES("bnVsbA=="), IS("null")},
    {"MariaDB's json in a change", MY, CHANGE, PLAIN(JSON), S("{ }"), IS("{ }")},
    {"MySQL's json has one spacing", MY, CHANGE, JSONB, BYTES("eyJhYSI6MSwiYiI6WzEsMl19"),
     IS("{\"b\": [1, 2], \"aa\": 1}")},
    {"a trigger's document", PG, CHANGE, JSONB,
     TAG("map", "{\"_t\":\"x\\n\",\"b\":" LIST(I64("1") ",1.50,null") "}"),
     IS("{\"b\": [1, 1.50, null], \"_t\": \"x\\n\"}")},
    {"a trigger's JSON string", PG, CHANGE, JSONB, S("{}"), IS("\"{}\"")},

    {"an empty array", PG, FULL, ARRAY(INT(32)), LIST(""), IS("{}")},
    {"what an array quotes", PG, FULL, ARRAY(PLAIN(TEXT)),
     LIST("\"a,b\",null,\"null\",\"\",\"a b\",\"\\\\\",\"é\""),
     IS("{\"a,b\",NULL,\"null\",\"\",\"a b\",\"\\\\\",é}")},
    {"two dimensions", PG, FULL, ARRAY(PLAIN(TEXT)), LIST(LIST(S("a")) "," LIST(S("b"))),
     IS("{{a},{b}}")},
    {"bytea[]", PG, FULL, ARRAY(PLAIN(BLOB)), LIST(BYTES("AP8=")), IS("{\"\\\\x00ff\"}")},
    {"jsonb[][]", PG, CHANGE, ARRAY(JSONB), LIST(LIST(BYTES("e30=") ",null")),
     IS("{{\"{}\",NULL}}")},
    {"a trigger's jsonb[]", PG, CHANGE, ARRAY(JSONB), LIST(LIST(I64("1"))), IS("{[1]}")},
    {"a loose literal", PG, TEXT, ARRAY(NUMERIC(4, 1)), " { 1 , \"2\" ,null} ",
     IS("{1.0,2.0,NULL}")},
    {"an unclosed literal", PG, TEXT, ARRAY(INT(32)), "{1,", REFUSED("malformed")},
    {"an element out of range", PG, FULL, ARRAY(INT(16)), LIST(I64("99999")),
     REFUSED("out of range")},

    {"a literal default", MY, LITERAL, NUMERIC(4, 2), "7", IS("7.00")},
    {"a bytea default", PG, LITERAL, PLAIN(BLOB), "\\x00ff", IS("\x00\xff")},
    {"a cast default", PG, EXPRESSION, PLAIN(TEXT), "'it''s'::character varying", IS("it's")},
    {"a default in brackets", PG, EXPRESSION, INT(32), "(-1)", IS("-1")},
    {"an empty array default", PG, EXPRESSION, ARRAY(PLAIN(TEXT)), "ARRAY[]::text[]", IS("{}")},
    {"a bit default", MY, EXPRESSION, TYPE(BIT, .length = 5), "b'101'", IS("00101")},
    {"a hex default", MY, EXPRESSION, PLAIN(BLOB), "0x00FF", IS("\x00\xff")},
    {"SQLite's hex default", LITE, EXPRESSION, PLAIN(BLOB), "X'00ff'", IS("\x00\xff")},
    {"a computed default", PG, EXPRESSION, PLAIN(TIMESTAMP), "now()", {0}, NULL},
    {"a joined default", PG, EXPRESSION, PLAIN(TEXT), "('a'::text || 'b'::text)", {0}, NULL},
    {"a default cast twice", PG, EXPRESSION, PLAIN(TEXT), "('now'::text)::date", {0}, NULL},
    {"a default moved to a zone",
     PG,
     EXPRESSION,
     PLAIN(TIMESTAMP),
     "('2024-01-01 00:00:00'::timestamp without time zone AT TIME ZONE zone)",
     {0},
     NULL},
};

static bool convert(const Case *c, Arena *arena, Cell *cell, Error *err)
{
    Column column = {.type = *c->type, .default_text = c->input, .default_dialect = ""};

    if (c->form == FULL || c->form == CHANGE)
        return cell_from_json(c->input, c->type, c->source, c->form == CHANGE, arena, cell, err);
    if (c->form == TEXT)
        return cell_from_text(slice_of(c->input), c->type, c->source, arena, cell, err);
    column.default_kind = c->form == LITERAL ? DEFAULT_LITERAL : DEFAULT_EXPRESSION;
    return cell_from_default(&column, c->source, arena, cell, err);
}

static void has_one_spelling(void **state)
{
    const Case *c = *state;
    Arena arena = {0};
    Error err = {0};
    Cell cell = {0}, again;

    if (c->why) {
        assert_false(convert(c, &arena, &cell, &err));
        assert_int_equal(err.kind, ERROR_DAMAGED);
        assert_contains(err.message, c->why);
    } else {
        require_ok(convert(c, &arena, &cell, &err), err);
        assert_int_equal(cell.state, c->cell.data ? CELL_SET : CELL_ABSENT);
    }
    if (c->cell.data) {
        assert_string_equal(cell.data, c->cell.data);
        assert_true(slice_equal(cell_slice(cell), c->cell));
        require_ok(cell_from_text(c->cell, c->type, c->source, &arena, &again, &err), err);
        assert_true(cell_equal(cell, again));
    }
    arena_free(&arena);
}

static void arrays_go_to_json_and_back(void **state)
{
    const struct {
        const Type *type;
        const char *array, *json;
    } pairs[] = {
        {ARRAY(INT(64)), "{{1,NULL},{-3,4}}", "[[1,null],[-3,4]]"},
        {ARRAY(PLAIN(BOOLEAN)), "{t,f}", "[true,false]"},
        {ARRAY(PLAIN(DECIMAL)), "{1.50}", "[\"1.50\"]"},
        {ARRAY(DOUBLE), "{1e+20,-0,NaN}", "[1e+20,\"-0\",\"NaN\"]"},
        {ARRAY(PLAIN(TEXT)), "{\"NULL\",\"a\\\"\n\",\"\"}", "[\"NULL\",\"a\\\"\\n\",\"\"]"},
        {ARRAY(PLAIN(BLOB)), "{\"\\\\x00\"}", "[\"\\\\x00\"]"},
        {ARRAY(JSONB), "{\"null\",NULL,\"[1, 2]\"}", "[\"null\",null,\"[1, 2]\"]"},
    };
    Error err;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
        Buffer json = {0}, array = {0};
        require_ok(cell_array_to_json(slice_of(pairs[i].array), pairs[i].type, &json, &err), err);
        assert_string_equal(json.data, pairs[i].json);
        require_ok(cell_array_from_json(buffer_slice(&json), pairs[i].type, &array, &err), err);
        assert_string_equal(array.data, pairs[i].array);
        assert_false(cell_array_from_json(slice_of("{}"), pairs[i].type, &array, &err));
        buffer_free(&json);
        buffer_free(&array);
    }
}

static void descriptions_are_short_and_safe(void **state)
{
    Buffer out = {0};

    (void)state;
    cell_describe((Cell){"", 0, CELL_NULL}, INT(32), 8, &out);
    cell_describe((Cell){"77", 2, CELL_SET}, INT(32), 8, &out);
    cell_describe((Cell){"'\033abcdeéz", 10, CELL_SET}, PLAIN(TEXT), 8, &out);
    cell_describe((Cell){"\0\xff\1", 3, CELL_SET}, PLAIN(BLOB), 4, &out);
    assert_string_equal(out.data, "NULL77'''\\x1babcde...'\\x00ff...");
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_go_to_json_and_back),
        cmocka_unit_test(descriptions_are_short_and_safe),
    };

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    failures += RUN_TABLE(cases, has_one_spelling);
    return failures;
}
