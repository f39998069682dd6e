/* Strings, bytes, labels and addresses. */
#include <arpa/inet.h>

#include "base/text.h"
#include "base/utf8.h"
#include "chain/chunk/spell/spell.h"
#include "chain/hints.h"

#define HINT_CHARSET                                                                        \
    "upgrade sluice to v0.156.3 or convert the column to utf8mb4, then add --reseed --yes " \
    "once the store has a later full; to get one, " HINT_ROTATE

/* The longest char(n) and binary(n) of any source, which bound the padding. */
enum { LONGEST_CHAR = 10485760, LONGEST_BINARY = 255 };

bool cell_has_other_charset(const Type *type)
{
    return type->charset && *type->charset && !text_starts_with(type->charset, "utf8");
}

bool cell_shows_misreading(Slice text, const Type *type)
{
    const char *charset = type->charset;
    bool is_wide = text_starts_with(charset, "utf16") || text_equal(charset, "utf32") ||
                   text_equal(charset, "ucs2");

    return text.size &&
           (is_wide || memmem(text.data, text.size, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT)));
}

/* Older writers read a change's bytes as UTF-8, whatever the column's character set. Those past
 * ASCII become U+FFFD, or some other character where they happen to be valid UTF-8. */
static bool check_charset(const Spelling *s, Slice text)
{
    const char *charset = s->type->charset;

    if (cell_shows_misreading(text, s->type))
        return FAIL(s->err, ERROR_DAMAGED, HINT_CHARSET,
                    "the writer read this %s text as UTF-8, which damaged it", charset);
    return utf8_is_ascii(text) ||
           FAIL(s->err, ERROR_DAMAGED,
                HINT_CHARSET "; or, if the writer is a build of that version or a later one, add "
                             "--accept-inferred",
                "the writer may have read this %s text as UTF-8, and so changed it", charset);
}

static bool spell_padded(const Spelling *s, Slice text, size_t count, char padding)
{
    char *data = spell_room(s, text.size + count);

    memset(mempcpy(data, text.data, text.size), padding, count);
    return true;
}

bool spell_text(const Spelling *s, Slice text)
{
    const Type *type = s->type;

    if (s->in_change && s->source == DIALECT_MYSQL && cell_has_other_charset(type) &&
        !check_charset(s, text))
        return false;
    if (type->kind == TYPE_TEXT || type->length <= 0)
        return spell_as(s, text);

    size_t length = (size_t)type->length;
    bool padded = type->kind == TYPE_CHAR && s->source == DIALECT_POSTGRES;
    if (type->kind == TYPE_CHAR && s->source == DIALECT_MYSQL)
        while (text.size && text.data[text.size - 1] == ' ')
            text.size--;
    if (!padded && text.size <= length)
        return spell_as(s, text);
    size_t count = utf8_count(text);
    if (count > length)
        return MISFIT(s, text, "it is too long");
    return spell_padded(s, text, padded && length <= LONGEST_CHAR ? length - count : 0, ' ');
}

bool spell_bytes(const Spelling *s, Slice bytes)
{
    TypeKind kind = s->type->kind;
    size_t length = s->type->length > 0 ? (size_t)s->type->length : bytes.size;

    if ((kind == TYPE_BINARY || kind == TYPE_VARBINARY) && bytes.size > length)
        return MISFIT(s, bytes, "it is too long");
    bool padded = kind == TYPE_BINARY && length <= LONGEST_BINARY;
    return spell_padded(s, bytes, padded ? length - bytes.size : 0, '\0');
}

bool spell_hex(const Spelling *s, Slice hex)
{
    Buffer bytes = {0};
    bool ok = text_hex_decode(hex, &bytes) ? spell_bytes(s, buffer_slice(&bytes))
                                           : MISFIT(s, hex, "it is not hex");

    buffer_free(&bytes);
    return ok;
}

/* Where a MySQL label has a 4-byte character, the schema and the changes have "?" instead. */
bool spell_label(const Spelling *s, Slice text)
{
    bool suspect = false;

    for (size_t i = 0; s->source == DIALECT_MYSQL && i < text.size; i++)
        suspect |= (unsigned char)text.data[i] >= 0xf0;
    for (size_t i = 0; suspect && i < s->type->labels.count; i++)
        suspect = !slice_is(text, s->type->labels.items[i]);
    return suspect ? MISFIT(s, text, "the writer cannot record a label with a 4-byte character")
                   : spell_as(s, text);
}

bool spell_set(const Spelling *s, Image labels)
{
    /* MySQL prints no comma after an empty first label, so a full leaves that label out. */
    if (labels.count && labels.fields[0].kind == VALUE_STRING && labels.fields[0].text.size == 0)
        labels = (Image){labels.fields + 1, labels.count - 1};
    size_t size = labels.count ? labels.count - 1 : 0;

    for (size_t i = 0; i < labels.count; i++) {
        const Field *label = &labels.fields[i];
        if (label->kind != VALUE_STRING || memchr(label->text.data, ',', label->text.size))
            return MISFIT(s, label->text, "it is not a label");
        size += label->text.size;
    }
    char *at = spell_room(s, size);
    for (size_t i = 0; i < labels.count; i++) {
        if (i > 0)
            *at++ = ',';
        at = mempcpy(at, labels.fields[i].text.data, labels.fields[i].text.size);
    }
    return true;
}

bool spell_uuid(const Spelling *s, Slice text)
{
    static const char shape[] = "00000000-0000-0000-0000-000000000000";
    bool ok = text.size == strlen(shape);

    if (!ok)
        return MISFIT(s, text, "it is not a UUID");
    char *lower = spell_room(s, text.size);
    for (size_t i = 0; i < strlen(shape); i++) {
        unsigned char c = (unsigned char)text.data[i], folded = c | 0x20;
        bool is_hex = ((unsigned char)(c - '0') < 10) | ((unsigned char)(folded - 'a') < 6);
        ok &= shape[i] == '-' ? c == '-' : is_hex;
        lower[i] = (char)folded;
    }
    return ok || MISFIT(s, text, "it is not a UUID");
}

bool spell_address(const Spelling *s, Slice text)
{
    bool is_v6 = memchr(text.data, ':', text.size) != NULL;
    const char *whole_mask = is_v6 ? "/128" : "/32";
    size_t mask_size = strlen(whole_mask);
    char address[INET6_ADDRSTRLEN] = "";
    struct in6_addr bits;

    if (text.size > mask_size && slice_is(slice_from(text, text.size - mask_size), whole_mask))
        text.size -= mask_size;
    if (s->source == DIALECT_POSTGRES || !is_v6 || text.size >= sizeof address)
        return spell_as(s, text);
    /* MariaDB writes "::" even for a single group of zeros. */
    memcpy(address, text.data, text.size);
    if (inet_pton(AF_INET6, address, &bits) != 1 ||
        !inet_ntop(AF_INET6, &bits, address, sizeof address))
        return MISFIT(s, text, "it is not an address");
    return spell_as(s, slice_of(address));
}
