/* JSON documents, as PostgreSQL prints a jsonb. */
#include <stdlib.h>

#include "base/mem.h"
#include "chain/chunk/spell/spell.h"
#include "chain/chunk/values.h"

/* A short number with a large exponent prints long. */
#define PRINTED_LIMIT_BYTES (256 * MIB)

void json_put_string(Slice text, Buffer *out)
{
    static const char letters[] = {['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r',
                                   ['\t'] = 't', ['"'] = '"',  ['\\'] = '\\'};
    size_t run = 0;

    buffer_putc(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= ' ' && c != '"' && c != '\\')
            continue;
        buffer_append(out, text.data + run, i - run);
        run = i + 1;
        if (letters[c])
            buffer_append(out, (char[]){'\\', letters[c]}, 2);
        else
            buffer_printf(out, "\\u%04x", c);
    }
    buffer_append(out, text.data + run, text.size - run);
    buffer_putc(out, '"');
}

static int shorter_name_first(const void *left, const void *right)
{
    Slice a = ((const Field *)left)->name, b = ((const Field *)right)->name;

    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    return memcmp(a.data, b.data, a.size);
}

static bool put_value(const Spelling *s, const Field *value, Buffer *out);

static bool put_members(const Spelling *s, const Field *parent, Buffer *out)
{
    bool named = parent->kind == VALUE_MAP, ok = true;
    Image members = parent->members;
    Field *sorted = NULL;

    if (named && members.count > 1) {
        sorted = mem_alloc(members.count, sizeof *sorted);
        memcpy(sorted, members.fields, members.count * sizeof *sorted);
        qsort(sorted, members.count, sizeof *sorted, shorter_name_first);
        members.fields = sorted;
    }
    buffer_putc(out, named ? '{' : '[');
    for (size_t i = 0; ok && i < members.count; i++) {
        buffer_puts(out, i ? ", " : "");
        if (named) {
            json_put_string(members.fields[i].name, out);
            buffer_puts(out, ": ");
        }
        ok = put_value(s, &members.fields[i], out);
    }
    buffer_putc(out, named ? '}' : ']');
    free(sorted);
    return ok;
}

static bool put_number(const Spelling *s, Slice text, Buffer *out)
{
    static const Type numeric = {.kind = TYPE_DECIMAL, .precision = -1};
    Arena arena = {0};
    Cell cell = {0};
    Spelling number = {
        .type = &numeric, .source = s->source, .arena = &arena, .out = &cell, .err = s->err};
    bool ok = spell_decimal(&number, text);

    buffer_append(out, cell.data, cell.size);
    arena_free(&arena);
    return ok && (out->size <= PRINTED_LIMIT_BYTES ||
                  MISFIT(s, text, "it takes the document over the limit of 256 MiB"));
}

static bool put_value(const Spelling *s, const Field *value, Buffer *out)
{
    switch (value->kind) {
    case VALUE_NULL:
        buffer_puts(out, "null");
        return true;
    case VALUE_BOOL:
        buffer_append(out, value->text.data, value->text.size);
        return true;
    case VALUE_STRING:
        json_put_string(value->text, out);
        return true;
    case VALUE_NUMBER:
    case VALUE_INTEGER:
        return put_number(s, value->text, out);
    case VALUE_LIST:
    case VALUE_MAP:
        return put_members(s, value, out);
    default:
        return MISFIT(s, value->text, "JSON has no such value");
    }
}

bool spell_document(const Spelling *s, const Field *document)
{
    Buffer text = {0};
    bool ok = put_value(s, document, &text) && spell_as(s, buffer_slice(&text));

    buffer_free(&text);
    return ok;
}

bool spell_jsonb(const Spelling *s, Slice text)
{
    Values values = {0};
    Field document;

    values_start(&values, text);
    /* A database may hold a document that is nested past our limit. It stays as it is. */
    bool ok =
        values_read_document(&values, &document) ? spell_document(s, &document) : spell_as(s, text);
    values_free(&values);
    return ok;
}
