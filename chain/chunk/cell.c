#include "chain/chunk/cell.h"

#include "base/text.h"
#include "chain/chunk/spell.h"

#define MISFIT_HINT \
    "if the column's type changed, reseed from a later full; --exclude-table leaves the table out"

bool cell_is_binary(const Type *type)
{
    TypeKind kind = (type->kind == TYPE_DOMAIN ? type_base(type) : type)->kind;

    return kind == TYPE_BINARY || kind == TYPE_VARBINARY || kind == TYPE_BLOB ||
           kind == TYPE_GEOMETRY;
}

/* Text is cut between characters. */
static Slice head_of(Slice text, size_t limit, bool is_text)
{
    if (text.size <= limit)
        return text;
    while (is_text && limit > 0 && (text.data[limit] & 0xc0) == 0x80)
        limit--;
    return (Slice){text.data, limit};
}

static void describe_text(Slice text, size_t limit, Buffer *out)
{
    Slice head = head_of(text, limit, true);
    Buffer shown = {0};

    text_printable(head, &shown);
    if (head.size < text.size)
        buffer_puts(&shown, "...");
    text_quote(buffer_slice(&shown), '\'', out);
    buffer_free(&shown);
}

void cell_describe(Cell cell, const Type *type, size_t limit, Buffer *out)
{
    TypeKind kind = type_base(type)->kind;
    Slice head = head_of(cell_slice(cell), cell_is_binary(type) ? limit / 2 : limit, false);

    if (cell.state != CELL_SET) {
        buffer_puts(out, cell.state == CELL_NULL ? "NULL" : "(absent)");
    } else if (kind == TYPE_BOOLEAN) {
        buffer_puts(out, slice_is(cell_slice(cell), "t") ? "true" : "false");
    } else if (cell_is_binary(type)) {
        buffer_puts(out, "\\x");
        text_hex_encode(head, out);
        buffer_puts(out, head.size < cell.size ? "..." : "");
    } else if (kind == TYPE_INTEGER || kind == TYPE_DECIMAL || kind == TYPE_FLOAT) {
        text_printable(head, out);
        buffer_puts(out, head.size < cell.size ? "..." : "");
    } else {
        describe_text(cell_slice(cell), limit, out);
    }
}

void spell_refuse(const Spelling *s, Slice text, const char *why)
{
    Buffer message = {0};

    describe_text(text, 60, &message);
    buffer_puts(&message, " does not fit ");
    type_describe(s->type, &message);
    error_set(s->err, ERROR_DAMAGED, MISFIT_HINT, "the value %s: %s", buffer_text(&message), why);
    buffer_free(&message);
}

bool spell_from_text(const Spelling *s, Slice text)
{
    switch (s->type->kind) {
    case TYPE_BOOLEAN:
        return spell_boolean(s, text);
    case TYPE_INTEGER:
        return spell_integer(s, text, false);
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

static bool is_utf8(Slice text)
{
    for (size_t i = 0, size; i < text.size; i += size) {
        size = (unsigned char)text.data[i] < 0x80 ? 1 : text_utf8_char(slice_from(text, i));
        if (size == 0)
            return false;
    }
    return true;
}

static bool spell_base64(const Spelling *s, Slice base64)
{
    Buffer decoded = {0};
    bool ok = text_base64_decode(base64, &decoded) || MISFIT(s, base64, "it is not valid base64");
    Slice bytes = buffer_slice(&decoded);

    if (ok && !cell_is_binary(s->type) && !is_utf8(bytes))
        ok = MISFIT(s, bytes, "it is not valid UTF-8");
    else if (ok && s->type->kind == TYPE_JSON && s->source == DIALECT_POSTGRES)
        ok = spell_as(s, bytes); /* already as PostgreSQL prints it */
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
    if (memmem(text.data, text.size, "\xef\xbf\xbd", 3))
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

    if (kind == VALUE_INTEGER && type == TYPE_INTEGER)
        return spell_integer(s, field->text, s->in_change && s->source == DIALECT_MYSQL);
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

bool cell_from_field(const Field *field, const Type *type, Dialect source, bool in_change,
                     Arena *arena, Cell *out, Error *err)
{
    const Type *base = type->kind == TYPE_DOMAIN ? type_base(type) : type;

    return spell_field(&(Spelling){base, source, in_change, arena, out, err}, field);
}

bool cell_from_text(Slice text, const Type *type, Dialect source, Arena *arena, Cell *out,
                    Error *err)
{
    return spell_from_text(&(Spelling){type_base(type), source, false, arena, out, err},
                           text.size ? text : slice_of(""));
}
