/* Arrays, as PostgreSQL's literals and as JSON. */
#include <ctype.h>

#include "base/mem.h"
#include "base/text.h"
#include "chain/chunk/spell/spell.h"
#include "chain/chunk/values.h"

/* Padding makes a short element print long. */
#define ARRAY_LIMIT_BYTES (256 * MIB)

enum { MOST_DIMENSIONS = 6 };

/* Writes one array in either form, spelling each element on the way. */
typedef struct {
    const Spelling *array;
    Spelling element;
    Cell cell;
    Arena arena; /* holds cell */
    bool as_json;
    bool holds_documents; /* an inner list is an element, not a dimension */
    bool from_json;       /* a scalar is an element's text */
    Buffer word;
    Buffer *out;
} Writer;

static void writer_init(Writer *w, const Spelling *array, Buffer *out)
{
    *w = (Writer){.array = array, .element = *array, .out = out};
    w->element.type = type_base(array->type->element);
    w->element.arena = &w->arena;
    w->element.out = &w->cell;
}

static void writer_free(Writer *w)
{
    arena_free(&w->arena);
    buffer_free(&w->word);
}

static void put_literal_element(Slice text, Buffer *out)
{
    bool quoted = text.size == 0 || slice_is_caseless(text, "null");

    for (size_t i = 0; !quoted && i < text.size; i++)
        quoted = text.data[i] && strchr("{},\"\\ \t\n\r\v\f", text.data[i]);
    if (!quoted) {
        buffer_append(out, text.data, text.size);
        return;
    }
    char *start = buffer_reserve(out, 2 * text.size + 2), *at = start;
    *at++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            *at++ = '\\';
        *at++ = text.data[i];
    }
    *at++ = '"';
    buffer_advance(out, (size_t)(at - start));
}

/* Decimals, -0 and NaN are strings, since a JSON type would rewrite or refuse them as numbers. */
static void put_json_element(Slice text, TypeKind kind, Buffer *out)
{
    if (kind == TYPE_BOOLEAN)
        buffer_puts(out, slice_is(text, "t") ? "true" : "false");
    else if (kind == TYPE_INTEGER ||
             (kind == TYPE_FLOAT && !special_number(text) && !slice_is(text, "-0")))
        buffer_append(out, text.data, text.size);
    else
        json_put_string(text, out);
}

static bool put_cell(Writer *w)
{
    Slice text = cell_slice(w->cell);

    if (w->cell.state == CELL_NULL) {
        buffer_puts(w->out, w->as_json ? "null" : "NULL");
        return true;
    }
    if (cell_is_binary(w->element.type)) {
        buffer_truncate(&w->word, 0);
        buffer_puts(&w->word, "\\x");
        text_hex_encode(text, &w->word);
        text = buffer_slice(&w->word);
    }
    if (w->as_json)
        put_json_element(text, w->element.type->kind, w->out);
    else
        put_literal_element(text, w->out);
    bool ok = w->out->size <= ARRAY_LIMIT_BYTES ||
              MISFIT(w->array, text, "it takes the array over the limit of 256 MiB");
    if (w->arena.size_bytes > MIB / 16)
        arena_free(&w->arena);
    return ok;
}

static bool put_text(Writer *w, Slice text)
{
    if (cell_is_binary(w->element.type))
        return spell_field(&w->element, &(Field){.kind = VALUE_STRING, .text = text}) &&
               put_cell(w);
    return spell_from_text(&w->element, text) && put_cell(w);
}

static bool put_list(Writer *w, Image list)
{
    buffer_putc(w->out, '{');
    for (size_t i = 0; i < list.count; i++) {
        const Field *item = &list.fields[i];
        bool ok;
        if (i > 0)
            buffer_putc(w->out, ',');
        if (item->kind == VALUE_LIST && !w->holds_documents)
            ok = put_list(w, item->members);
        else if (w->from_json && item->kind == VALUE_STRING)
            ok = put_text(w, item->text);
        else
            ok = spell_field(&w->element, item) && put_cell(w);
        if (!ok)
            return false;
    }
    buffer_putc(w->out, '}');
    return true;
}

/* Only postgres-trigger writes JSON elements as anything but bytes. */
static bool holds_documents(Image list)
{
    for (size_t i = 0; i < list.count; i++) {
        const Field *item = &list.fields[i];
        if (item->kind == VALUE_BYTES || item->kind == VALUE_NULL)
            continue;
        if (item->kind != VALUE_LIST || item->members.count == 0 || holds_documents(item->members))
            return true;
    }
    return false;
}

bool spell_list(const Spelling *s, const Field *list)
{
    Buffer literal = {0};
    Writer w;

    writer_init(&w, s, &literal);
    w.holds_documents =
        w.element.type->kind == TYPE_JSON && s->in_change && holds_documents(list->members);
    bool ok = put_list(&w, list->members) && spell_as(s, buffer_slice(&literal));
    writer_free(&w);
    buffer_free(&literal);
    return ok;
}

/* Passes white space, then mark if it is there. */
static bool take_mark(Slice *rest, const char *mark)
{
    while (rest->size && isspace((unsigned char)rest->data[0]))
        *rest = slice_from(*rest, 1);
    return scan_skip(rest, mark);
}

static bool refuse_literal(const Writer *w, Slice rest)
{
    return MISFIT(w->array, rest, "the array is malformed from there on");
}

static bool copy_element(Writer *w, Slice *rest)
{
    bool quoted = take_mark(rest, "\""), escaped = false;
    size_t i = 0, kept = 0;

    buffer_truncate(&w->word, 0);
    for (; i < rest->size && !strchr(quoted ? "\"" : ",{}\"", rest->data[i]); i++) {
        bool escape = rest->data[i] == '\\' && i + 1 < rest->size;
        i += escape;
        escaped |= escape;
        buffer_putc(&w->word, rest->data[i]);
        if (quoted || escape || !isspace((unsigned char)rest->data[i]))
            kept = w->word.size;
    }
    *rest = slice_from(*rest, i);
    buffer_truncate(&w->word, kept);
    if (quoted ? !scan_skip(rest, "\"") : kept == 0)
        return refuse_literal(w, *rest);
    if (quoted || escaped || !slice_is_caseless(buffer_slice(&w->word), "null"))
        return put_text(w, buffer_slice(&w->word));
    w->cell.state = CELL_NULL;
    return put_cell(w);
}

/* Starts after the opening brace. */
static bool copy_members(Writer *w, Slice *rest, int depth)
{
    if (depth > MOST_DIMENSIONS)
        return refuse_literal(w, *rest);
    buffer_putc(w->out, w->as_json ? '[' : '{');
    for (bool first = true; !take_mark(rest, "}"); first = false) {
        if (!first && !take_mark(rest, ","))
            return refuse_literal(w, *rest);
        buffer_puts(w->out, first ? "" : ",");
        if (!(take_mark(rest, "{") ? copy_members(w, rest, depth + 1) : copy_element(w, rest)))
            return false;
    }
    buffer_putc(w->out, w->as_json ? ']' : '}');
    return true;
}

static bool copy_literal(Writer *w, Slice literal)
{
    if (!take_mark(&literal, "{"))
        return refuse_literal(w, literal);
    if (!copy_members(w, &literal, 1))
        return false;
    take_mark(&literal, "");
    return literal.size == 0 || refuse_literal(w, literal);
}

bool spell_array(const Spelling *s, Slice literal)
{
    Buffer spelled = {0};
    Writer w;

    writer_init(&w, s, &spelled);
    bool ok = copy_literal(&w, literal) && spell_as(s, buffer_slice(&spelled));
    writer_free(&w);
    buffer_free(&spelled);
    return ok;
}

bool cell_array_to_json(Slice array, const Type *type, Buffer *out, Error *err)
{
    Spelling s = {.type = type_base(type), .source = DIALECT_POSTGRES, .err = err};
    Writer w;

    writer_init(&w, &s, out);
    w.as_json = true;
    bool ok = copy_literal(&w, array);
    writer_free(&w);
    return ok;
}

bool cell_array_from_json(Slice json, const Type *type, Buffer *out, Error *err)
{
    Spelling s = {.type = type_base(type), .source = DIALECT_POSTGRES, .err = err};
    Values values = {0};
    Field list;
    Writer w;

    writer_init(&w, &s, out);
    w.from_json = true;
    values_start(&values, json);
    bool ok = values_read_document(&values, &list) && list.kind == VALUE_LIST
                  ? put_list(&w, list.members)
                  : MISFIT(&s, json, "it is not a JSON array");
    values_free(&values);
    writer_free(&w);
    return ok;
}
