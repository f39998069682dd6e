/* Random lines, whole and damaged, go to the scanner and to jansson. With the format's rules laid
 * over jansson's tree, both must accept the same lines and find the same values in them. */
#include <inttypes.h>

#include <jansson.h>

#include "base/random.h"
#include "base/scan.h"
#include "base/text.h"
#include "chain/chunk/scanner.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

#define PICK(g, choices) ((choices)[random_below(&(g)->random, ARRAY_LEN(choices))])

typedef struct {
    Random random;
    bool tidy; /* writes as sluice does, which takes the scanner's short cuts */
    Buffer line;
} Generator;

typedef void (*Put)(Generator *g, int depth);

typedef struct {
    const char *name;
    const char *text; /* or else put */
    Put put;
} Member;

static const char *const kinds[] = {"tx_begin", "tx_commit", "insert",
                                    "update",   "delete",    "truncate"};

static void put(Generator *g, const char *token)
{
    static const char *const spaces[] = {"", "", "", " ", "\t", " \r "};

    buffer_puts(&g->line, g->tidy ? "" : PICK(g, spaces));
    buffer_puts(&g->line, token);
}

static void put_object(Generator *g, Member *members, size_t count, int depth)
{
    put(g, "{");
    for (size_t i = 0; i < count; i++) {
        size_t chosen = g->tidy ? i : i + random_below(&g->random, count - i);
        Member member = members[chosen];
        members[chosen] = members[i];
        put(g, i ? "," : "");
        put(g, "\"");
        if (!g->tidy && random_percent(&g->random, 10))
            buffer_printf(&g->line, "\\u%04X", *member.name++);
        buffer_printf(&g->line, "%s\"", member.name);
        put(g, ":");
        if (member.put)
            member.put(g, depth + 1);
        else
            put(g, member.text);
    }
    put(g, "}");
}

static void put_string(Generator *g, int depth)
{
    static const char *const pieces[] = {
        "a",       "plain text", " ",       "é",       "€",
        "😀",       "\x7f",       "\\\"",    "\\\\",    "\\/",
        "\\b\\f",  "\\n\\r",     "\\t",     "{}[]",    "\\ud83d\\uDE00",
        "\\u003c", "\\u00e9",    "\\u2028", "\\ufffd", "\\u0000",
        "0123456"};

    (void)depth;
    put(g, "\"");
    for (uint64_t i = random_below(&g->random, 5); i > 0; i--)
        buffer_puts(&g->line, PICK(g, pieces));
    buffer_putc(&g->line, '"');
}

static void put_integer(Generator *g, int depth)
{
    (void)depth;
    put(g, "");
    buffer_printf(&g->line, "%" PRId64,
                  (int64_t)random_next(&g->random) >> random_below(&g->random, 64));
}

static void put_value(Generator *g, int depth);

static void put_list(Generator *g, int depth)
{
    put(g, "[");
    for (uint64_t i = random_below(&g->random, 3); i > 0; i--) {
        put_value(g, depth + 1);
        put(g, i > 1 ? "," : "");
    }
    put(g, "]");
}

static void put_image(Generator *g, int depth)
{
    Member members[] = {{"a", NULL, put_value},
                        {"ab", NULL, put_value},
                        {"v", NULL, put_value},
                        {"_t", NULL, put_value}};

    put_object(g, members, random_below(&g->random, 5), depth);
}

static void put_value(Generator *g, int depth)
{
    static const char *const scalars[] = {"null", "true",  "false", "0",    "-0",
                                          "0.1",  "1e+21", "-1E-7", "1.50", "12345"};
    static const Member payloads[] = {
        {"\"i64\"", NULL, put_integer},  {"\"i64\"", NULL, put_integer},
        {"\"bytes\"", NULL, put_string}, {"\"time\"", NULL, put_string},
        {"\"f64\"", "1.5", NULL},        {"\"f64s\"", "\"-Inf\"", NULL},
        {"\"list\"", NULL, put_list},    {"\"u64\"", "\"18446744073709551615\"", NULL},
        {"\"map\"", NULL, put_image},    {"\"list_str\"", "[\"a\",\"\\n\"]", NULL},
        {"\"list_str\"", "null", NULL},
    };
    static const Put others[] = {put_string, put_string, put_list, put_image};
    uint64_t choice = depth > 6 ? 0 : random_below(&g->random, 4);
    Member payload = PICK(g, payloads);
    Member envelope[] = {
        {"_t", payload.name, NULL}, {"v", payload.text, payload.put}, {"x", NULL, put_value}};

    if (choice == 0)
        put(g, PICK(g, scalars));
    else if (choice == 1)
        PICK(g, others)(g, depth);
    else
        put_object(g, envelope, random_percent(&g->random, 10) ? 3 : 2, depth);
}

static void put_position(Generator *g, int depth)
{
    static const char *const tokens[] = {"\"{\\\"lsn\\\":\\\"0/1\\\"}\"", "\"0/2\"", "\"\""};
    Member members[] = {
        {"Engine", "\"postgres\"", NULL}, {"Token", PICK(g, tokens), NULL}, {"x", NULL, put_value}};

    put_object(g, members, g->tidy ? 2 : random_below(&g->random, 4), depth);
}

static void put_line(Generator *g)
{
    char *kind = mem_printf("\"%s\"", PICK(g, kinds));
    Member members[] = {{"_t", kind, NULL},          {"schema", "\"public\"", NULL},
                        {"table", NULL, put_string}, {"row", NULL, put_image},
                        {"before", NULL, put_image}, {"after", NULL, put_image},
                        {"aid", NULL, put_value},    {"position", NULL, put_position}};
    size_t count = 1;

    for (size_t i = 1; i < ARRAY_LEN(members); i++)
        if (random_percent(&g->random, 70))
            members[count++] = members[i];
    g->tidy = random_percent(&g->random, 50);
    buffer_truncate(&g->line, 0);
    put_object(g, members, count, 0);
    put(g, "");
    free(kind);
}

static void damage(Generator *g)
{
    static const char bytes[] = "\"\\{}[]:,.-+01eEun \x01\x80\xc3\xed\xf5";
    Buffer *line = &g->line;
    size_t at = random_below(&g->random, line->size);
    uint64_t how = random_below(&g->random, 10);

    if (how == 0) {
        buffer_truncate(line, at);
    } else if (how < 4) {
        memmove(line->data + at, line->data + at + 1, line->size - at);
        line->size--;
    } else {
        if (how < 7) {
            buffer_putc(line, ' ');
            memmove(line->data + at + 1, line->data + at, line->size - at - 1);
        }
        line->data[at] = bytes[random_below(&g->random, sizeof bytes - 1)];
    }
}

/* From here on, each side describes what it read, in the same words. */

static void say_text(Buffer *out, ValueKind kind, Slice text)
{
    buffer_printf(out, " %d:", (int)kind);
    text_printable(text, out);
}

static void say_fields(Buffer *out, Image image)
{
    buffer_puts(out, " (");
    for (size_t i = 0; i < image.count; i++) {
        const Field *field = &image.fields[i];
        char *text = mem_strndup(field->text.data, field->text.size);
        buffer_append(out, field->name.data, field->name.size);
        if (field->kind == VALUE_NUMBER)
            buffer_printf(out, " %.17g", strtod(text, NULL) + 0.0);
        else
            say_text(out, field->kind,
                     field->kind == VALUE_INTEGER && slice_is(field->text, "-0") ? slice_of("0")
                                                                                 : field->text);
        if (field->kind == VALUE_LIST || field->kind == VALUE_MAP)
            say_fields(out, field->members);
        free(text);
    }
    buffer_puts(out, ")");
}

static void say_record(Buffer *out, const Record *record)
{
    buffer_printf(out, "%s|%s|%s|%s|%s|", kinds[record->kind - RECORD_BEGIN], record->schema,
                  record->table, record->position.engine, record->position.token);
    say_fields(out, record->before);
    say_fields(out, record->after);
}

typedef enum { AS_ENCODED, AS_PLAIN, AS_STRING } Reading;

static bool say_json(Buffer *out, json_t *json, Reading reading);

static Slice string_of(json_t *json)
{
    return (Slice){json_string_value(json), json_string_length(json)};
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool say_members(Buffer *out, json_t *json, json_type type, Reading reading)
{
    bool ok = !json || json_is_null(json) || json_typeof(json) == type;
    const char *names[32], *name;
    size_t count = 0;
    json_t *member;

    json_object_foreach(json, name, member) names[count++] = name;
    qsort(names, count, sizeof *names, by_name);
    buffer_puts(out, " (");
    for (size_t i = 0; i < count; i++) {
        buffer_puts(out, names[i]);
        ok &= say_json(out, json_object_get(json, names[i]), reading);
    }
    for (size_t i = 0; i < json_array_size(json); i++)
        ok &= say_json(out, json_array_get(json, i), reading);
    buffer_puts(out, ")");
    return ok;
}

static bool say_nested(Buffer *out, json_t *json, json_type type, Reading reading)
{
    say_text(out, type == JSON_ARRAY ? VALUE_LIST : VALUE_MAP, slice_of(""));
    return json && say_members(out, json, type, reading);
}

static bool say_envelope(Buffer *out, Slice tag, json_t *payload)
{
    Slice text = string_of(payload);
    uint64_t unused;

    if (slice_is(tag, "list") || slice_is(tag, "list_str"))
        return say_nested(out, payload, JSON_ARRAY, tag.size == 4 ? AS_ENCODED : AS_STRING);
    if (slice_is(tag, "map"))
        return say_nested(out, payload, JSON_OBJECT, AS_ENCODED);
    if (slice_is(tag, "f64"))
        return json_is_number(payload) && say_json(out, payload, AS_PLAIN);
    if (slice_is(tag, "i64")) {
        buffer_printf(out, " %d:%lld", VALUE_INTEGER, json_integer_value(payload));
        return json_is_integer(payload);
    }
    ValueKind kind = slice_is(tag, "bytes")  ? VALUE_BYTES
                     : slice_is(tag, "time") ? VALUE_TIME
                     : slice_is(tag, "u64")  ? VALUE_INTEGER
                     : slice_is(tag, "f64s") ? VALUE_SPECIAL
                                             : VALUE_NULL;
    say_text(out, kind, text);
    if (kind == VALUE_INTEGER)
        return text.size <= 20 && scan_number(text, 10, &unused);
    if (kind == VALUE_SPECIAL)
        return slice_is(text, "-Inf") || slice_is(text, "+Inf") || slice_is(text, "NaN");
    return kind != VALUE_NULL && text.data;
}

static bool say_json(Buffer *out, json_t *json, Reading reading)
{
    json_t *tag = json_object_get(json, "_t");

    if (reading == AS_STRING && !json_is_string(json))
        return false;
    if (reading == AS_ENCODED && json_is_string(tag))
        return say_envelope(out, string_of(tag), json_object_get(json, "v"));
    if (json_is_object(json) || json_is_array(json))
        return say_nested(out, json, json_typeof(json), json_is_array(json) ? AS_PLAIN : reading);
    if (json_is_number(json))
        buffer_printf(out, " %.17g", json_number_value(json) + 0.0);
    else if (json_is_boolean(json))
        say_text(out, VALUE_BOOL, slice_of(json_is_true(json) ? "true" : "false"));
    else
        say_text(out, json_is_null(json) ? VALUE_NULL : VALUE_STRING, string_of(json));
    return true;
}

static bool say_name(Buffer *out, json_t *json, bool may_be_null)
{
    Slice name = json_is_string(json) ? string_of(json) : slice_of("");

    buffer_printf(out, "%s|", name.data);
    return strlen(name.data) == name.size &&
           (!json || json_is_string(json) || (may_be_null && json_is_null(json)));
}

static bool say_image(Buffer *out, json_t *line, const char *key, bool used)
{
    size_t size = out->size;
    bool ok = say_members(out, json_object_get(line, key), JSON_OBJECT, AS_ENCODED);

    if (!used)
        buffer_truncate(out, size);
    return ok;
}

static bool say_line(Buffer *out, json_t *line)
{
    json_t *position = json_object_get(line, "position");
    Slice kind = string_of(json_object_get(line, "_t"));
    bool inserts = slice_is(kind, "insert"), updates = slice_is(kind, "update");
    bool has_before = updates || slice_is(kind, "delete"), ok = false;

    for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
        ok |= slice_is(kind, kinds[i]);
    ok &= say_name(out, json_object_get(line, "_t"), false);
    ok &= say_name(out, json_object_get(line, "schema"), true);
    ok &= say_name(out, json_object_get(line, "table"), true);
    ok &= !position || json_is_null(position) || json_is_object(position);
    ok &= say_name(out, json_object_get(position, "Engine"), false);
    ok &= say_name(out, json_object_get(position, "Token"), false);
    ok &= say_image(out, line, "before", has_before);
    buffer_puts(out, has_before ? "" : " ()");
    ok &= say_image(out, line, "row", inserts);
    ok &= say_image(out, line, "after", updates);
    buffer_puts(out, inserts || updates ? "" : " ()");
    return ok;
}

/* Returns whether the line is valid. */
static bool compare(Scanner *scanner, Slice line)
{
    /* A copy with nothing after it, so that a sanitizer sees a read past the end. */
    char *exact = memcpy(mem_alloc(line.size, 1), line.data, line.size);
    Buffer ours = {0}, theirs = {0};
    json_error_t why;
    Error err = {0};
    const Record *record = scanner_change(scanner, (Slice){exact, line.size}, &err);
    json_t *json = json_loadb(line.data, line.size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &why);
    bool valid = json && say_line(&theirs, json);

    /* The scanner keeps a number of any size as text, and lets an ignored field repeat a name. */
    bool excused = !json && (json_error_code(&why) == json_error_numeric_overflow ||
                             json_error_code(&why) == json_error_duplicate_key);
    if (!excused && valid != (record != NULL))
        stop_test("%s\nthe scanner: %s\njansson: %s", line.data, err.message, why.text);
    if (valid && record) {
        say_record(&ours, record);
        assert_string_equal(ours.data, theirs.data);
    }
    json_decref(json);
    buffer_free(&ours);
    buffer_free(&theirs);
    free(exact);
    return valid;
}

static void agrees_with_jansson(void **state)
{
    enum { LINES_A_SEED = 200 };
    uint64_t first = env_number("TEST_SEED", 1), seeds = env_number("TEST_SEEDS", 100), valid = 0;
    Scanner *scanner = scanner_new();

    (void)state;
    print_message("TEST_SEED=%" PRIu64 " TEST_SEEDS=%" PRIu64 "\n", first, seeds);
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        Generator g = {.random = {seed}};
        for (int i = 0; i < LINES_A_SEED; i++) {
            put_line(&g);
            if (i % 2)
                damage(&g);
            valid += compare(scanner, buffer_slice(&g.line));
        }
        buffer_free(&g.line);
    }
    assert_in_range(valid, seeds * LINES_A_SEED / 4, seeds * LINES_A_SEED * 3 / 4);
    scanner_free(scanner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_jansson)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
