#include "chain/chunk/scanner.h"

#include <stdlib.h>

#include "base/mem.h"
#include "chain/chunk/values.h"
#include "chain/hints.h"

typedef enum {
    KEY_KIND,
    KEY_SCHEMA,
    KEY_TABLE,
    KEY_ROW,
    KEY_BEFORE,
    KEY_AFTER,
    KEY_POSITION,
    KEY_UNKNOWN,
} Key;

/* A run of the stack of fields, which may move until the line is read. */
typedef struct {
    size_t first, count;
} Span;

struct Scanner {
    Values values;
    Record record;
    Span images[KEY_UNKNOWN];
    /* The last position as it was written, and its strings. Most lines repeat it. */
    Buffer position_json, engine, token;
};

static const Record blank_record = {
    .kind = RECORD_ROW, .schema = "", .table = "", .position = {"", ""}};

Scanner *scanner_new(void)
{
    return mem_alloc(1, sizeof(Scanner));
}

void scanner_free(Scanner *scanner)
{
    if (!scanner)
        return;
    values_free(&scanner->values);
    buffer_free(&scanner->position_json);
    buffer_free(&scanner->engine);
    buffer_free(&scanner->token);
    free(scanner);
}

static const Record *refuse(const Scanner *scanner, Slice line, Error *err)
{
    const Lexer *lexer = &scanner->values.lexer;

    error_set(err, ERROR_DAMAGED,
              strncmp(lexer->problem, "unknown", 7) == 0 ? HINT_UPGRADE : HINT_BAD_CHUNK,
              "%s, at byte %zu", lexer->problem, (size_t)(lexer->at - line.data) + 1);
    return NULL;
}

static const Field *member(const Field *object, const char *name)
{
    for (size_t i = 0; i < object->members.count; i++)
        if (slice_is(object->members.fields[i].name, name))
            return &object->members.fields[i];
    return NULL;
}

bool scanner_header(Scanner *scanner, Slice line, bool holds_changes, size_t *column_count,
                    Error *err)
{
    Field header;

    values_start(&scanner->values, line);
    if (!values_read_document(&scanner->values, &header)) {
        refuse(scanner, line, err);
        return false;
    }
    const Field *version = member(&header, "_h"), *kind = member(&header, "chunk_kind");
    const Field *columns = member(&header, "columns");
    if (!version || version->kind != VALUE_NUMBER)
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK, "not a chunk header: it has no version _h");
    if (!slice_is(version->text, "1"))
        return FAIL(err, ERROR_DAMAGED, HINT_UPGRADE, "unknown chunk version: _h is %.*s, not 1",
                    (int)version->text.size, version->text.data);
    if (kind && !slice_is(kind->text, "changes")) {
        values_fail(&scanner->values, "unknown chunk_kind", kind->text);
        return FAIL(err, ERROR_DAMAGED, HINT_UPGRADE, "%s", scanner->values.problem);
    }
    if (holds_changes != (kind != NULL))
        return FAIL(err, ERROR_DAMAGED, HINT_BAD_CHUNK, "its chunk_kind is wrong: it holds %s",
                    kind ? "changes, but a full lists it" : "rows, but an incremental lists it");
    *column_count = columns ? columns->members.count : 0;
    return true;
}

const Record *scanner_row(Scanner *scanner, Slice line, Error *err)
{
    Values *values = &scanner->values;

    values_start(values, line);
    if (!values_read_image(values) || !lexer_finish(&values->lexer))
        return refuse(scanner, line, err);
    scanner->record = blank_record;
    scanner->record.after = (Image){values->stack, values->count};
    return &scanner->record;
}

static const char *const key_names[] = {
    [KEY_KIND] = "_t",       [KEY_SCHEMA] = "schema", [KEY_TABLE] = "table",      [KEY_ROW] = "row",
    [KEY_BEFORE] = "before", [KEY_AFTER] = "after",   [KEY_POSITION] = "position"};

/* A short cut for a key as the writer spells it. KEY_UNKNOWN takes nothing. */
static inline Key take_key(Lexer *lexer)
{
    if (LEXER_TAKE(lexer, "\"_t\":"))
        return KEY_KIND;
    if (LEXER_TAKE(lexer, "\"position\":"))
        return KEY_POSITION;
    if (LEXER_TAKE(lexer, "\"schema\":"))
        return KEY_SCHEMA;
    if (LEXER_TAKE(lexer, "\"table\":"))
        return KEY_TABLE;
    if (LEXER_TAKE(lexer, "\"before\":"))
        return KEY_BEFORE;
    if (LEXER_TAKE(lexer, "\"after\":"))
        return KEY_AFTER;
    return LEXER_TAKE(lexer, "\"row\":") ? KEY_ROW : KEY_UNKNOWN;
}

static inline bool read_key(Lexer *lexer, Key *out)
{
    Slice name;

    *out = take_key(lexer);
    if (*out != KEY_UNKNOWN)
        return true;
    if (!lexer_key(lexer, &name))
        return false;
    for (Key key = 0; key < KEY_UNKNOWN; key++)
        if (slice_is(name, key_names[key]))
            *out = key;
    return true;
}

/* The same short cut for the common kinds. RECORD_ROW takes nothing. */
static inline RecordKind take_kind(Lexer *lexer)
{
    if (LEXER_TAKE(lexer, "\"update\""))
        return RECORD_UPDATE;
    if (LEXER_TAKE(lexer, "\"insert\""))
        return RECORD_INSERT;
    if (LEXER_TAKE(lexer, "\"tx_begin\""))
        return RECORD_BEGIN;
    return LEXER_TAKE(lexer, "\"tx_commit\"") ? RECORD_COMMIT : RECORD_ROW;
}

static inline bool read_kind(Values *values, RecordKind *out)
{
    static const char *const names[] = {
        [RECORD_BEGIN] = "tx_begin", [RECORD_COMMIT] = "tx_commit", [RECORD_INSERT] = "insert",
        [RECORD_UPDATE] = "update",  [RECORD_DELETE] = "delete",    [RECORD_TRUNCATE] = "truncate"};
    Lexer *lexer = &values->lexer;
    Slice name;

    *out = take_kind(lexer);
    if (*out != RECORD_ROW)
        return true;
    if (!lexer_string(lexer, STRING_VALUE, &name))
        return false;
    for (*out = RECORD_BEGIN; *out <= RECORD_TRUNCATE; ++*out)
        if (slice_is(name, names[*out]))
            return true;
    return values_fail(values, "unknown record kind", name);
}

/* The quotes that it drops leave room in spare for its NUL. */
static inline bool read_name(Lexer *lexer, const char **out)
{
    char *copy = lexer->spare;
    Slice name;

    if (lexer_null(lexer))
        return true;
    if (!lexer_string(lexer, STRING_NAME, &name))
        return false;
    memmove(copy, name.data, name.size);
    copy[name.size] = '\0';
    lexer->spare = copy + name.size + 1;
    *out = copy;
    return true;
}

static bool read_position_members(Scanner *scanner)
{
    Lexer *lexer = &scanner->values.lexer;
    bool more, seen[2] = {false, false};
    Slice key, text;

    if (!lexer_open(lexer, '{', &more))
        return false;
    while (more) {
        if (!lexer_key(lexer, &key))
            return false;
        bool is_token = slice_is(key, "Token");
        if (!is_token && !slice_is(key, "Engine")) {
            if (!lexer_skip(lexer))
                return false;
        } else if (seen[is_token]) {
            return values_fail(&scanner->values, "two members are named", key);
        } else {
            if (!lexer_string(lexer, STRING_NAME, &text))
                return false;
            buffer_append(is_token ? &scanner->token : &scanner->engine, text.data, text.size);
            seen[is_token] = true;
        }
        if (!lexer_next(lexer, '}', &more))
            return false;
    }
    return true;
}

static bool read_position(Scanner *scanner)
{
    Lexer *lexer = &scanner->values.lexer;
    Buffer *json = &scanner->position_json;

    if (lexer_null(lexer))
        return true;
    if (json->size == 0 || !lexer_take(lexer, json->data, json->size)) {
        const char *start = lexer->at;
        buffer_truncate(json, 0);
        buffer_truncate(&scanner->engine, 0);
        buffer_truncate(&scanner->token, 0);
        if (!read_position_members(scanner))
            return false;
        buffer_append(json, start, (size_t)(lexer->at - start));
    }
    scanner->record.position.engine = scanner->engine.size ? scanner->engine.data : "";
    scanner->record.position.token = scanner->token.size ? scanner->token.data : "";
    return true;
}

static bool read_image(Values *values, Span *out)
{
    out->first = values->count;
    if (!lexer_null(&values->lexer) && !values_read_image(values))
        return false;
    out->count = values->count - out->first;
    return true;
}

static inline bool read_member(Scanner *scanner, Key key)
{
    Values *values = &scanner->values;

    switch (key) {
    case KEY_KIND:
        return read_kind(values, &scanner->record.kind);
    case KEY_SCHEMA:
        return read_name(&values->lexer, &scanner->record.schema);
    case KEY_TABLE:
        return read_name(&values->lexer, &scanner->record.table);
    case KEY_POSITION:
        return read_position(scanner);
    case KEY_UNKNOWN:
        return lexer_skip(&values->lexer);
    default:
        return read_image(values, &scanner->images[key]);
    }
}

static Image image_of(const Scanner *scanner, Key key, unsigned seen)
{
    Span span = scanner->images[key];

    if (!(seen & 1U << key) || span.count == 0)
        return (Image){0};
    return (Image){scanner->values.stack + span.first, span.count};
}

static bool read_change(Scanner *scanner)
{
    Lexer *lexer = &scanner->values.lexer;
    Record *record = &scanner->record;
    unsigned seen = 0;
    bool more;

    if (!lexer_open(lexer, '{', &more))
        return false;
    while (more) {
        Key key;
        if (!read_key(lexer, &key))
            return false;
        if (key != KEY_UNKNOWN && seen & 1U << key)
            return values_fail(&scanner->values, "two members are named", slice_of(key_names[key]));
        seen |= 1U << key;
        if (!read_member(scanner, key) || !lexer_next(lexer, '}', &more))
            return false;
    }
    if (!(seen & 1U << KEY_KIND))
        return lexer_fail(lexer, "the record has no kind _t");
    if (record->kind == RECORD_UPDATE || record->kind == RECORD_DELETE)
        record->before = image_of(scanner, KEY_BEFORE, seen);
    if (record->kind == RECORD_UPDATE || record->kind == RECORD_INSERT)
        record->after =
            image_of(scanner, record->kind == RECORD_INSERT ? KEY_ROW : KEY_AFTER, seen);
    return lexer_finish(lexer);
}

const Record *scanner_change(Scanner *scanner, Slice line, Error *err)
{
    values_start(&scanner->values, line);
    scanner->record = blank_record;
    return read_change(scanner) ? &scanner->record : refuse(scanner, line, err);
}

void scanner_forget(Scanner *scanner)
{
    values_free(&scanner->values);
}
