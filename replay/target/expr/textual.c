#include "replay/target/expr/textual.h"

#include <ctype.h>
#include <jansson.h>
#include <locale.h>
#include <stdlib.h>
#include <strings.h>
#include <wctype.h>

#include "base/scan.h"
#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/traits.h"

enum { SHARP_S = 0xdf };

/* function is trim, ltrim or rtrim. */
static Slice trim(Slice text, const char *function)
{
    while (*function != 'r' && scan_skip(&text, " "))
        continue;
    return *function == 'l' ? text : slice_unpadded(text);
}

static bool is_printable_ascii(Slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isprint((unsigned char)text.data[i]))
            return false;
    return true;
}

static bool has_letter_or_digit(Slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (isalnum((unsigned char)text.data[i]))
            return true;
    return false;
}

bool textual_surely_differ(Slice a, Slice b)
{
    a = slice_unpadded(a);
    b = slice_unpadded(b);
    if ((a.size == 0 && has_letter_or_digit(b)) || (b.size == 0 && has_letter_or_digit(a)))
        return true;
    return is_printable_ascii(a) && is_printable_ascii(b) &&
           (a.size != b.size || strncasecmp(a.data, b.data, a.size) != 0);
}

/* Whether no locale changes the case of this character, which is not ASCII. */
static bool keeps_case(Slice character, bool upper)
{
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    wint_t code = (unsigned char)*character.data & (0xffU >> (character.size + 1));

    if (!unicode)
        return false;
    for (size_t i = 1; i < character.size; i++)
        code = code << 6 | ((unsigned char)character.data[i] & 0x3fU);
    bool keeps =
        upper ? !iswlower_l(code, unicode) && code != SHARP_S && towupper_l(code, unicode) == code
              : towlower_l(code, unicode) == code;
    freelocale(unicode);
    return keeps;
}

static const char *change_case(Slice text, bool upper, Buffer *out)
{
    for (size_t at = 0, size; at < text.size; at += size) {
        unsigned char first = (unsigned char)text.data[at];

        size = first < 0x80 ? 1 : utf8_char_size((Slice){text.data + at, text.size - at});
        if (size == 1)
            buffer_putc(out, (char)(upper ? toupper(first) : tolower(first)));
        else if (size > 1 && keeps_case((Slice){text.data + at, size}, upper))
            buffer_append(out, text.data + at, size);
        else
            return "the case of a letter outside ASCII depends on the source's locale";
    }
    return NULL;
}

static const char *json_text(const Node *node, const Cell *values, Dialect source, Buffer *out,
                             bool *is_set)
{
    /* The sources disagree on which of two equal keys counts. */
    json_t *root =
        json_loadb(values[0].data, values[0].size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    const json_t *found = root;
    const char *why = NULL;

    if (!root)
        return "its JSON has a repeated key, a huge number or a NUL";
    for (size_t i = 1; i < node->count; i++)
        found = json_object_get(found, values[i].data);
    if (!found || (json_is_null(found) && source == DIALECT_POSTGRES))
        *is_set = false;
    else if (json_is_string(found))
        buffer_append(out, json_string_value(found), json_string_length(found));
    else if (json_is_integer(found))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(found));
    else if (json_is_boolean(found))
        buffer_puts(out, json_is_true(found) ? "true" : "false");
    else if (json_is_null(found))
        buffer_puts(out, "null");
    else
        why = "it picks a fraction, an array or an object out of JSON";
    json_decref(root);
    return why;
}

static Slice substring(const Node *node, const Cell *values)
{
    Slice text = cell_slice(values[0]);
    size_t start = utf8_offset(text, strtoul(values[1].data, NULL, 10) - 1);

    text = (Slice){text.data + start, text.size - start};
    if (node->count == 3)
        text.size = utf8_offset(text, strtoul(values[2].data, NULL, 10));
    return text;
}

const char *textual_apply(const Node *node, const Cell *values, Dialect source, Buffer *out,
                          bool *is_set)
{
    Slice text = cell_slice(values[0]);

    switch (node->kind) {
    case NODE_LOWER:
    case NODE_UPPER:
        return change_case(text, node->kind == NODE_UPPER, out);
    case NODE_JSON_TEXT:
        return json_text(node, values, source, out, is_set);
    case NODE_LENGTH:
        buffer_printf(out, "%zu", utf8_count(text));
        return NULL;
    case NODE_CONCAT:
        for (size_t i = 0; i < node->count; i++)
            buffer_append(out, values[i].data, values[i].size);
        return NULL;
    default:
        text = node->kind == NODE_TRIM ? trim(text, node->text) : substring(node, values);
        buffer_append(out, text.data, text.size);
        return NULL;
    }
}
