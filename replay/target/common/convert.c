#include "replay/target/common/convert.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "replay/target/diff.h"
#include "replay/target/traits.h"

static bool is_unpadded_text(const Type *type)
{
    return type->kind == TYPE_VARCHAR || type->kind == TYPE_TEXT || type->kind == TYPE_ENUM ||
           type->kind == TYPE_UUID;
}

bool convert_respells(const Type *from, const Type *to)
{
    from = type_base(from);
    to = type_base(to);
    if (diff_same_type(from, to) ||
        (is_unpadded_text(from) && is_unpadded_text(to) && to->kind != TYPE_UUID))
        return false;
    if (from->kind != to->kind)
        return true;
    switch (to->kind) {
    case TYPE_ARRAY:
        return convert_respells(from->element, to->element);
    case TYPE_INTEGER:
        return type_is_uint64(from) != type_is_uint64(to);
    case TYPE_DECIMAL:
        return to->precision >= 0 && (from->precision < 0 || from->scale != to->scale);
    case TYPE_CHAR:
    case TYPE_BINARY:
        return from->length != to->length;
    case TYPE_BIT:
        return !to->varying && from->length != to->length;
    case TYPE_FLOAT:
        return from->width != to->width;
    default:
        return false;
    }
}

bool convert_cell(Cell cell, const Type *from, const Type *to, Dialect source, Arena *arena,
                  Cell *out, Error *err)
{
    Slice text = cell_slice(cell);
    char widened[40];

    from = type_base(from);
    to = type_base(to);
    *out = cell;
    if (cell.state != CELL_SET)
        return true;
    if (from->kind == TYPE_CHAR)
        text = slice_unpadded(text);
    if (from->kind == TYPE_FLOAT && from->width == 32 && to->kind == TYPE_FLOAT &&
        isdigit((unsigned char)text.data[text.size - 1])) {
        snprintf(widened, sizeof widened, "%.17g", (double)strtof(text.data, NULL));
        text = slice_of(widened);
    }
    if (from->kind == TYPE_BOOLEAN && to->kind == TYPE_INTEGER)
        text = slice_of(slice_is(text, "t") ? "1" : "0");
    if (to->kind == TYPE_BINARY && text.size < (size_t)to->length) {
        char *padded = arena_alloc(arena, (size_t)to->length + 1, 1);

        text = (Slice){memcpy(padded, text.data, text.size), (size_t)to->length};
    }
    return cell_from_text(text, to, source, arena, out, err);
}
