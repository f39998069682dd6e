#include "chain/chunk/cell.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/utf8.h"
#include "chain/chunk/spell/spell.h"

bool cell_is_binary(const Type *type)
{
    TypeKind kind = (type->kind == TYPE_DOMAIN ? type_base(type) : type)->kind;

    return kind == TYPE_BINARY || kind == TYPE_VARBINARY || kind == TYPE_BLOB ||
           kind == TYPE_GEOMETRY;
}

static void describe_text(Slice text, size_t limit, Buffer *out)
{
    Slice head = utf8_cut(text, limit);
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
    Slice head = {cell.data, MIN(cell.size, cell_is_binary(type) ? limit / 2 : limit)};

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

bool cell_from_field(const Field *field, const Type *type, Dialect source, bool in_change,
                     Arena *arena, Cell *out, Error *err)
{
    Spelling s = {.type = type->kind == TYPE_DOMAIN ? type_base(type) : type,
                  .source = source,
                  .in_change = in_change,
                  .arena = arena,
                  .out = out,
                  .err = err};

    return spell_field(&s, field);
}

bool cell_from_text(Slice text, const Type *type, Dialect source, Arena *arena, Cell *out,
                    Error *err)
{
    Spelling s = {
        .type = type_base(type), .source = source, .arena = arena, .out = out, .err = err};

    return spell_from_text(&s, text.size ? text : slice_of(""));
}
