#include "chain/chunk/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/text.h"

enum {
    LONGEST_TAG = 16,       /* only a tag is ever unescaped twice, so spare needs this much more */
    SAFE_INTEGER_SIZE = 18, /* no integer of so few characters overflows 64 bits */
    SHOWN_NAME_BYTES = 40,
};

typedef bool (*Reader)(Values *values, Field *out);

static bool read_encoded(Values *values, Field *out);
static bool read_plain(Values *values, Field *out);

void values_start(Values *values, Slice text)
{

    if (values->nested.blocks)
        arena_free(&values->nested);
    if (values->unescaped.capacity <= text.size + LONGEST_TAG) {
        buffer_free(&values->unescaped);
        buffer_reserve(&values->unescaped, text.size + 1024);
    }
    values->lexer =
        (Lexer){.at = text.data, .end = text.data + text.size, .spare = values->unescaped.data};
    values->count = values->moved = 0;
}

void values_free(Values *values)
{
    buffer_free(&values->unescaped);
    arena_free(&values->nested);
    free(values->stack);
    *values = (Values){0};
}

bool values_fail(Values *values, const char *problem, Slice name)
{
    Buffer shown = {0};

    text_printable((Slice){name.data, MIN(name.size, SHOWN_NAME_BYTES)}, &shown);
    snprintf(values->problem, sizeof values->problem, "%s \"%s\"", problem, buffer_text(&shown));
    buffer_free(&shown);
    return lexer_fail(&values->lexer, values->problem);
}

static bool push(Values *values, const Field *field)
{
    if (values->count + values->moved >= VALUE_LIMIT)
        return lexer_fail(&values->lexer, "the line is over the limit of 4,000,000 values");
    if (values->count == values->capacity) {
        values->capacity = values->capacity * 2 + 32;
        values->stack = mem_resize(values->stack, values->capacity, sizeof *values->stack);
    }
    values->stack[values->count++] = *field;
    return true;
}

/* Names are short, and mostly differ at once. */
static inline int compare_names(const void *left, const void *right)
{
    Slice a = ((const Field *)left)->name, b = ((const Field *)right)->name;

    for (size_t i = 0; i < a.size && i < b.size; i++)
        if (a.data[i] != b.data[i])
            return (unsigned char)a.data[i] - (unsigned char)b.data[i];
    return (a.size > b.size) - (a.size < b.size);
}

/* The writer sorts names, so this is seldom more than one pass. */
static bool sort_names(Values *values, size_t first)
{
    size_t i = first + 1;

    while (i < values->count && compare_names(&values->stack[i - 1], &values->stack[i]) < 0)
        i++;
    if (i >= values->count)
        return true;
    qsort(values->stack + first, values->count - first, sizeof *values->stack, compare_names);
    for (i = first + 1; i < values->count; i++)
        if (slice_equal(values->stack[i - 1].name, values->stack[i].name))
            return values_fail(values, "two members are named", values->stack[i].name);
    return true;
}

/* The take_ functions are a short cut for what fills most lines: names, nulls, strings and small
 * integers, with no spaces or escapes. What they do not take is read the long way. */

static inline __attribute__((always_inline)) bool take_string(Lexer *lexer, Slice *out)
{
    if (!LEXER_TAKE(lexer, "\""))
        return false;
    const char *start = lexer->at;
    lexer->at = lexer_plain_end(start, lexer->end);
    *out = (Slice){start, (size_t)(lexer->at - start)};
    return LEXER_TAKE(lexer, "\"");
}

static inline bool take_integer(Lexer *lexer, Slice *out)
{
    const char *start = lexer->at, *digits = start + LEXER_TAKE(lexer, "-");

    while (lexer->at < lexer->end && *lexer->at >= '0' && *lexer->at <= '9')
        lexer->at++;
    *out = (Slice){start, (size_t)(lexer->at - start)};
    return lexer->at > digits && out->size <= SAFE_INTEGER_SIZE &&
           (*digits != '0' || lexer->at == digits + 1);
}

static inline bool take_member(Lexer *lexer, Field *out)
{
    if (!take_string(lexer, &out->name) || !LEXER_TAKE(lexer, ":"))
        return false;
    out->members = (Image){0};
    if (LEXER_TAKE(lexer, "{\"_t\":\"i64\",\"v\":")) {
        out->kind = VALUE_INTEGER;
        return take_integer(lexer, &out->text) && LEXER_TAKE(lexer, "}");
    }
    if (LEXER_TAKE(lexer, "null")) {
        out->kind = VALUE_NULL;
        out->text = (Slice){"", 0};
        return true;
    }
    bool is_time = LEXER_TAKE(lexer, "{\"_t\":\"time\",\"v\":");
    out->kind = is_time ? VALUE_TIME : VALUE_STRING;
    return take_string(lexer, &out->text) && (!is_time || LEXER_TAKE(lexer, "}"));
}

/* Takes a run of members, up to the end of the last. Returns whether there was one. */
static bool take_members(Values *values)
{
    Lexer lexer = values->lexer; /* a copy stays in registers */
    size_t first = values->count, count = first;

    if (lexer.depth >= NESTING_LIMIT || values->capacity + values->moved >= VALUE_LIMIT)
        return false;
    while (count < values->capacity && (count == first || LEXER_TAKE(&lexer, ",")) &&
           take_member(&lexer, &values->stack[count])) {
        values->lexer.at = lexer.at;
        count++;
    }
    values->count = count;
    return count > first;
}

static bool push_member(Values *values, bool named, Reader read)
{
    Field field = {.name = {"", 0}, .text = {"", 0}};

    return (!named || lexer_key(&values->lexer, &field.name)) && read(values, &field) &&
           push(values, &field);
}

/* kind is VALUE_MAP or VALUE_LIST. */
static bool push_members(Values *values, ValueKind kind, Reader read)
{
    size_t first = values->count;
    bool named = kind == VALUE_MAP;
    bool more;

    if (!lexer_open(&values->lexer, named ? '{' : '[', &more))
        return false;
    while (more) {
        bool taken = named && read == read_encoded && take_members(values);
        if ((!taken && !push_member(values, named, read)) ||
            !lexer_next(&values->lexer, named ? '}' : ']', &more))
            return false;
    }
    return !named || sort_names(values, first);
}

/* As in sluice, null stands for one that is empty. */
static bool read_nested(Values *values, ValueKind kind, Reader read, Field *out)
{
    size_t first = values->count;

    if (!lexer_null(&values->lexer) && !push_members(values, kind, read))
        return false;
    out->kind = kind;
    out->members.count = values->count - first;
    if (out->members.count)
        out->members.fields =
            arena_copy(&values->nested, values->stack + first, out->members.count, sizeof *out);
    values->moved += out->members.count;
    values->count = first;
    return true;
}

static bool read_string(Values *values, Field *out)
{
    out->kind = VALUE_STRING;
    return lexer_string(&values->lexer, STRING_VALUE, &out->text);
}

static bool read_plain(Values *values, Field *out)
{
    Lexer *lexer = &values->lexer;
    char first = lexer_peek(lexer);

    if (first == '"')
        return read_string(values, out);
    if (first == '{' || first == '[')
        return read_nested(values, first == '{' ? VALUE_MAP : VALUE_LIST, read_plain, out);
    if (LEXER_TAKE(lexer, "null")) {
        out->kind = VALUE_NULL;
        return true;
    }
    if (LEXER_TAKE(lexer, "true") || LEXER_TAKE(lexer, "false")) {
        out->kind = VALUE_BOOL;
        out->text = slice_of(first == 't' ? "true" : "false");
        return true;
    }
    out->kind = VALUE_NUMBER;
    return lexer_number(lexer, &out->text);
}

static bool at_most(Slice digits, const char *limit)
{
    size_t size = strlen(limit);

    return digits.size < size || (digits.size == size && memcmp(digits.data, limit, size) <= 0);
}

static bool read_i64(Values *values, Field *out)
{
    out->kind = VALUE_INTEGER;
    if (!lexer_integer(&values->lexer, &out->text))
        return lexer_fail(&values->lexer, "an i64 must hold an integer");
    return out->text.size <= SAFE_INTEGER_SIZE ||
           at_most(out->text,
                   *out->text.data == '-' ? "-9223372036854775808" : "9223372036854775807") ||
           values_fail(values, "an i64 cannot hold", out->text);
}

static bool read_u64(Values *values, Field *out)
{
    if (!read_string(values, out))
        return false;
    bool ok = out->text.size > 0 && at_most(out->text, "18446744073709551615");
    for (size_t i = 0; ok && i < out->text.size; i++)
        ok = out->text.data[i] >= '0' && out->text.data[i] <= '9';
    out->kind = VALUE_INTEGER;
    return ok || values_fail(values, "a u64 cannot hold", out->text);
}

static bool read_special(Values *values, Field *out)
{
    if (!read_string(values, out))
        return false;
    out->kind = VALUE_SPECIAL;
    return slice_is(out->text, "NaN") || slice_is(out->text, "+Inf") ||
           slice_is(out->text, "-Inf") || values_fail(values, "an f64s cannot hold", out->text);
}

static bool read_payload(Values *values, Slice tag, Field *out)
{
    if (slice_is(tag, "time") || slice_is(tag, "bytes")) {
        out->kind = tag.data[0] == 't' ? VALUE_TIME : VALUE_BYTES;
        return lexer_string(&values->lexer, STRING_VALUE, &out->text);
    }
    if (slice_is(tag, "i64"))
        return read_i64(values, out);
    if (slice_is(tag, "u64"))
        return read_u64(values, out);
    if (slice_is(tag, "list"))
        return read_nested(values, VALUE_LIST, read_encoded, out);
    if (slice_is(tag, "list_str"))
        return read_nested(values, VALUE_LIST, read_string, out);
    if (slice_is(tag, "map"))
        return read_nested(values, VALUE_MAP, read_encoded, out);
    if (slice_is(tag, "f64s"))
        return read_special(values, out);
    if (!slice_is(tag, "f64"))
        return values_fail(values, "unknown value tag", tag);
    out->kind = VALUE_NUMBER;
    return lexer_number(&values->lexer, &out->text);
}

/* Looks ahead for a string named _t. tag->data stays NULL if the object has none. */
static bool find_tag(Lexer *lexer, Slice *tag)
{
    Slice key;
    bool more;

    if (!lexer_open(lexer, '{', &more))
        return false;
    while (more) {
        char *spare = lexer->spare;
        if (!lexer_key(lexer, &key))
            return false;
        lexer->spare = spare;
        if (slice_is(key, "_t") && lexer_peek(lexer) == '"')
            return lexer_string(lexer, STRING_VALUE, tag);
        if (!lexer_skip(lexer) || !lexer_next(lexer, '}', &more))
            return false;
    }
    return true;
}

/* Reads the members that are left. seen_tag says whether _t was among those before. */
static bool read_envelope(Values *values, Slice tag, bool seen_tag, Field *out)
{
    Lexer *lexer = &values->lexer;
    bool seen_payload = false;

    for (bool more = true; more;) {
        Slice key = {"v", 1};
        if (!LEXER_TAKE(lexer, "\"v\":") && !lexer_key(lexer, &key))
            return false;
        bool is_payload = slice_is(key, "v"), is_tag = slice_is(key, "_t");
        if ((is_payload && seen_payload) || (is_tag && seen_tag))
            return values_fail(values, "two members are named", key);
        seen_payload |= is_payload;
        seen_tag |= is_tag;
        if (!(is_payload ? read_payload(values, tag, out) : lexer_skip(lexer)) ||
            !lexer_next(lexer, '}', &more))
            return false;
    }
    return seen_payload || values_fail(values, "no \"v\" goes with the tag", tag);
}

static bool read_object(Values *values, Field *out)
{
    Lexer *lexer = &values->lexer, ahead = *lexer;
    Slice tag = {0};
    bool more;

    if (!find_tag(&ahead, &tag)) {
        *lexer = ahead;
        return false;
    }
    if (!tag.data)
        return read_nested(values, VALUE_MAP, read_encoded, out);
    if (tag.size > LONGEST_TAG)
        return values_fail(values, "unknown value tag", tag);
    /* The writer puts the tag first, and then there is no need to go back. */
    if (tag.data == lexer->at + strlen("{\"_t\":\"") && LEXER_TAKE(&ahead, ",")) {
        *lexer = ahead;
        return read_envelope(values, tag, true, out);
    }
    lexer->spare = ahead.spare;
    return lexer_open(lexer, '{', &more) && read_envelope(values, tag, false, out);
}

static bool read_encoded(Values *values, Field *out)
{
    return lexer_peek(&values->lexer) == '{' ? read_object(values, out) : read_plain(values, out);
}

bool values_read_image(Values *values)
{
    return push_members(values, VALUE_MAP, read_encoded);
}

bool values_read_document(Values *values, Field *out)
{
    *out = (Field){.name = {"", 0}, .text = {"", 0}};
    return read_plain(values, out) && lexer_finish(&values->lexer);
}
