/* Picks the spelling for a value, by how a chunk wrote it and by its column's type. */
#include "base/text.h"
#include "base/utf8.h"
#include "chain/chunk/spell/spell.h"

#define HINT_MISFIT \
    "if the column's type changed, reseed from a later full; --exclude-table leaves the table out"

enum { SHOWN_BYTES = 60 };

void spell_refuse(const Spelling *s, Slice text, const char *why)
{
    static const Type as_text = {.kind = TYPE_TEXT};
    Buffer message = {0};

    cell_describe((Cell){text.data, (uint32_t)text.size, CELL_SET}, &as_text, SHOWN_BYTES,
                  &message);
    buffer_puts(&message, " does not fit ");
    type_describe(s->type, &message);
    error_set(s->err, ERROR_DAMAGED, HINT_MISFIT, "the value %s: %s", buffer_text(&message), why);
    buffer_free(&message);
}

bool spell_from_text(const Spelling *s, Slice text)
{
    switch (s->type->kind) {
    case TYPE_BOOLEAN:
        return spell_boolean(s, text);
    case TYPE_INTEGER:
        return spell_integer(s, text, NEGATIVE_IS_NEGATIVE);
    case TYPE_DECIMAL:
        return spell_decimal(s, text);
    case TYPE_FLOAT:
        return spell_float(s, text);
    case TYPE_CHAR:
    case TYPE_VARCHAR:
    case TYPE_TEXT:
        return spell_text(s, text);
    case TYPE_BINARY:
    case TYPE_VARBINARY:
    case TYPE_BLOB:
    case TYPE_GEOMETRY:
        return spell_bytes(s, text);
    case TYPE_BIT:
        return spell_bits(s, text);
    case TYPE_DATE:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return spell_instant(s, text);
    case TYPE_TIME:
        return spell_time(s, text);
    case TYPE_INTERVAL:
        return spell_interval(s, text);
    case TYPE_UUID:
        return spell_uuid(s, text);
    case TYPE_JSON:
        return s->type->binary ? spell_jsonb(s, text) : spell_as(s, text);
    case TYPE_ENUM:
        return spell_label(s, text);
    case TYPE_ARRAY:
        return spell_array(s, text);
    case TYPE_INET:
        return spell_address(s, text);
    default:
        return spell_as(s, text);
    }
}

static bool spell_base64(const Spelling *s, Slice base64)
{
    Buffer decoded = {0};

    /* These need no respelling, and may be large, so they are decoded straight into their cell. */
    bool is_verbatim_json =
        s->type->kind == TYPE_JSON && (s->source == DIALECT_POSTGRES || !s->type->binary);
    if (s->type->kind == TYPE_BLOB || is_verbatim_json) {
        size_t size;
        char *room = spell_room(s, base64.size / 4 * 3);

        if (!text_base64_decode_into(base64, room, &size))
            return MISFIT(s, base64, "it is not valid base64");
        s->out->size = (uint32_t)size;
        room[size] = '\0';
        return !is_verbatim_json || utf8_is_valid(cell_slice(*s->out)) ||
               MISFIT(s, cell_slice(*s->out), "it is not valid UTF-8");
    }
    bool ok = text_base64_decode(base64, &decoded) || MISFIT(s, base64, "it is not valid base64");
    Slice bytes = buffer_slice(&decoded);

    if (ok && !cell_is_binary(s->type) && !utf8_is_valid(bytes))
        ok = MISFIT(s, bytes, "it is not valid UTF-8");

    else if (ok)
        ok = spell_from_text(s, bytes);
    buffer_free(&decoded);
    return ok;
}

/* postgres-trigger writes bytea in hex. Any other string went through UTF-8 on its way. */
static bool spell_string_as_bytes(const Spelling *s, Slice text)
{
    if (s->source == DIALECT_POSTGRES)
        return scan_skip(&text, "\\x") ? spell_hex(s, text) : MISFIT(s, text, "it is not hex");
    if (memmem(text.data, text.size, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT)))
        return MISFIT(s, text, "the writer took its bytes for text, and lost some");
    return spell_bytes(s, text);
}

/* Whether a value that is not a string has the same meaning as text of this type. */
static bool kind_suits(ValueKind kind, TypeKind type)
{
    bool is_numeric = type == TYPE_INTEGER || type == TYPE_DECIMAL || type == TYPE_FLOAT;

    switch (kind) {
    case VALUE_BOOL:
        return type == TYPE_BOOLEAN;
    case VALUE_INTEGER:
        return is_numeric || type == TYPE_BOOLEAN || type == TYPE_VERBATIM || type == TYPE_TEXT ||
               type == TYPE_VARCHAR || type == TYPE_CHAR;
    case VALUE_NUMBER:
    case VALUE_SPECIAL:
        return is_numeric || type == TYPE_BOOLEAN || type == TYPE_VERBATIM;
    case VALUE_TIME:
        return type == TYPE_DATE || type == TYPE_DATETIME || type == TYPE_TIMESTAMP;
    default:
        return false;
    }
}

bool spell_field(const Spelling *s, const Field *field)
{
    static const char *const surprises[] = {
        [VALUE_BOOL] = "it is a boolean",    [VALUE_NUMBER] = "it is a number",
        [VALUE_INTEGER] = "it is a number",  [VALUE_SPECIAL] = "it is a number",
        [VALUE_TIME] = "it is a timestamp",  [VALUE_LIST] = "it is a list",
        [VALUE_MAP] = "it is a JSON object",
    };
    TypeKind type = s->type->kind;
    ValueKind kind = field->kind;
    bool from_binlog = s->in_change && s->source == DIALECT_MYSQL;

    if (kind == VALUE_INTEGER && type == TYPE_INTEGER)
        return spell_integer(s, field->text,
                             from_binlog ? NEGATIVE_MAY_WRAP : NEGATIVE_IS_NEGATIVE);
    if (kind == VALUE_NULL) {
        *s->out = (Cell){"", 0, CELL_NULL};
        return true;
    }
    if (kind == VALUE_BYTES)
        return spell_base64(s, field->text);
    /* From PostgreSQL, JSON text comes as bytes; anything else is the document itself. */
    if (type == TYPE_JSON &&
        (kind != VALUE_STRING || (s->source == DIALECT_POSTGRES && s->in_change)))
        return spell_document(s, field);
    if (kind == VALUE_STRING && cell_is_binary(s->type))
        return spell_string_as_bytes(s, field->text);
    if (kind == VALUE_STRING || kind_suits(kind, type))
        return spell_from_text(s, field->text);
    if (kind == VALUE_LIST && (type == TYPE_ARRAY || type == TYPE_SET))
        return type == TYPE_SET ? spell_set(s, field->members) : spell_list(s, field);
    /* MySQL's tinyint(1) and bit(1) are written as booleans, also just before they are widened. */
    if (kind == VALUE_BOOL && s->source == DIALECT_MYSQL &&
        (type == TYPE_INTEGER || type == TYPE_BIT))
        return spell_from_text(s, slice_of(slice_is(field->text, "true") ? "1" : "0"));
    return MISFIT(s, kind == VALUE_LIST || kind == VALUE_MAP ? slice_of("...") : field->text,
                  surprises[kind]);
}
