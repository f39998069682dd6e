#include "tools/synth/notation/type.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/writer/json.h"

#define ANY_PRECISION ",\"temporal_precision_unspecified\":true"
#define ZONE ",\"with_time_zone\":true"

typedef struct {
    const char *word;
    const char *kind; /* in the manifest */
    SynthForm form;
    int width;
    const char *sql;      /* if it differs from word */
    const char *argument; /* the member that a number in parentheses sets */
    const char *members;  /* further members of its JSON, each after a comma */
    const char *bare;     /* those that it has only when there is no such number */
    const char *unhashed; /* those that schema_hash leaves out */
} KnownType;

static const KnownType known_types[] = {
    {"bool", "Boolean", .form = FORM_BOOLEAN},
    {"boolean", "Boolean", .form = FORM_BOOLEAN},
    {"tinyint", "Integer", .form = FORM_INTEGER, .width = 8, .sql = "smallint"},
    {"smallint", "Integer", .form = FORM_INTEGER, .width = 16},
    {"mediumint", "Integer", .form = FORM_INTEGER, .width = 24, .sql = "int"},
    {"int", "Integer", .form = FORM_INTEGER, .width = 32},
    {"integer", "Integer", .form = FORM_INTEGER, .width = 32},
    {"bigint", "Integer", .form = FORM_INTEGER, .width = 64},
    {"numeric", "Decimal", .form = FORM_DECIMAL, .argument = "precision",
     .bare = ",\"decimal_unconstrained\":true"},
    {"real", "Float", .form = FORM_REAL},
    {"double", "Float", .form = FORM_DOUBLE, .sql = "float8", .members = ",\"float_precision\":1"},
    {"char", "Char", .argument = "length"},
    {"varchar", "Varchar", .argument = "length"},
    {"text", "Text", .members = ",\"text_size\":3"},
    {"bytea", "Blob", .form = FORM_BINARY, .members = ",\"blob_size\":3"},
    {"blob", "Blob", .form = FORM_BINARY, .sql = "bytea", .members = ",\"blob_size\":1"},
    {"bit", "Bit", .argument = "length"},
    {"varbit", "Bit", .argument = "length", .bare = ",\"length\":1",
     .members = ",\"bit_varying\":true"},
    {"date", "Date", .form = FORM_TIME},
    {"time", "Time", .argument = "precision", .bare = ANY_PRECISION},
    {"timetz", "Time", .argument = "precision", .bare = ZONE ANY_PRECISION},
    {"timestamp", "DateTime", .form = FORM_TIME, .argument = "precision", .bare = ANY_PRECISION},
    {"datetime", "DateTime", .form = FORM_TIME, .sql = "timestamp", .argument = "precision"},
    {"timestamptz", "Timestamp", .form = FORM_TIME, .argument = "precision",
     .bare = ZONE ANY_PRECISION},
    {"interval", "Interval", .form = FORM_STRING},
    {"uuid", "UUID", .form = FORM_STRING},
    {"json", "JSON", .form = FORM_JSON},
    {"jsonb", "JSON", .form = FORM_JSON, .members = ",\"binary\":true"},
    {"inet", "Inet", .unhashed = ",\"inet_family\":1"},
    {"cidr", "Cidr", .unhashed = ",\"inet_family\":1"},
    {"macaddr", "Macaddr", .unhashed = ",\"macaddr_width\":6"},
};

/* A type as it is being put together. */
typedef struct {
    SynthType type;
    Buffer members, unhashed, sql;
} Draft;

static void draft_known(Words *scan, const KnownType *known, Draft *draft)
{
    draft->type.form = known->form;
    draft->type.width = known->width;
    draft->type.is_unsigned = known->width && words_take(scan, "unsigned");
    wire_member("\"kind\":", known->kind, &draft->members);
    buffer_puts(&draft->sql, known->sql ? known->sql : known->word);
    if (known->width)
        buffer_printf(&draft->members, ",\"width\":%d%s", known->width,
                      draft->type.is_unsigned ? ",\"unsigned\":true" : "");
    if (known->argument && words_peek(scan) == '(') {
        char *rest;
        const char *numbers = words_group(scan);
        long first = strtol(numbers, &rest, 10), scale = *rest ? strtol(rest + 1, NULL, 10) : 0;
        if (first)
            buffer_printf(&draft->members, ",\"%s\":%ld", known->argument, first);
        if (scale)
            buffer_printf(&draft->members, ",\"scale\":%ld", scale);
        if (text_ends_with(known->word, "tz"))
            buffer_puts(&draft->members, ZONE);
        buffer_printf(&draft->sql, "(%s)", numbers);
    } else if (known->bare) {
        buffer_puts(&draft->members, known->bare);
    }
    buffer_puts(&draft->members, known->members ? known->members : "");
    buffer_puts(&draft->unhashed, known->unhashed ? known->unhashed : "");
}

/* Returns them as SQL. */
static const char *draft_labels(Words *scan, const char *kind, Draft *draft)
{
    const char *labels = words_group(scan);
    Words inner = {.text = scan->text, .at = labels, .arena = scan->arena};
    size_t count = 0;

    buffer_printf(&draft->members, "\"kind\":\"%s\",\"values\":", kind);
    do {
        if (words_peek(&inner) != '\'')
            words_fail(&inner, "a quoted label");
        wire_item(count++, &draft->members);
        wire_string(words_quoted(&inner), &draft->members);
    } while (words_take(&inner, ","));
    wire_end(count, &draft->members);
    return labels;
}

static void draft_type(Words *scan, const char *column, Draft *draft)
{
    const char *word = words_name(scan);

    for (size_t i = 0; i < ARRAY_LEN(known_types); i++) {
        if (text_equal(word, known_types[i].word)) {
            draft_known(scan, &known_types[i], draft);
            return;
        }
    }
    if (text_equal(word, "enum")) {
        const char *name = words_peek(scan) == '(' ? column : words_name(scan);
        draft->type.enum_labels = draft_labels(scan, "Enum", draft);
        wire_member(",\"enum_type_name\":", name, &draft->unhashed);
        text_quote(slice_of(name), '"', &draft->sql);
    } else if (text_equal(word, "set")) {
        draft->type.form = FORM_SET;
        draft_labels(scan, "Set", draft);
        buffer_puts(&draft->sql, "text");
    } else {
        draft->type.form = text_equal(word, "xml") ? FORM_JSON : FORM_VERBATIM;
        wire_member("\"kind\":\"VerbatimType\",\"verbatim_definition\":", word, &draft->members);
        buffer_puts(&draft->sql, word);
    }
}

SynthType words_type(Words *scan, const char *column)
{
    Draft draft = {0};

    draft_type(scan, column, &draft);
    if (words_take(scan, "collate")) {
        const char *collation = words_name(scan);
        buffer_printf(&draft.members, ",\"charset\":\"%.*s\",\"collation\":\"%s\"",
                      (int)strcspn(collation, "_"), collation, collation);
    }
    draft.type.is_array = words_take(scan, "[]");
    if (draft.type.is_array)
        buffer_puts(&draft.sql, "[]");
    draft.type.members = arena_take(scan->arena, &draft.members);
    draft.type.unhashed = arena_take(scan->arena, &draft.unhashed);
    draft.type.sql = arena_take(scan->arena, &draft.sql);
    return draft.type;
}
