#include "replay/schema/widen.h"

#include <sys/param.h>

#include "base/text.h"
#include "replay/target/diff.h"

enum { DEFAULT_FRACTION_DIGITS = 6 };

static bool integer_holds(const Type *wide, const Type *narrow)
{
    if (wide->is_unsigned == narrow->is_unsigned)
        return wide->width >= narrow->width;
    return narrow->is_unsigned && wide->width > narrow->width;
}

static int whole_digits(const Type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return type->precision - type->scale;
    /* log10(2) is a little over 0.301. */
    return (type->width - !type->is_unsigned) * 301 / 1000 + 1;
}

static bool widen_to_decimal(const Type *from, const Type *to, Type *out)
{
    if (to->precision < 0)
        return true;
    if (from->kind == TYPE_DECIMAL && (from->precision < 0 || from->scale > to->scale))
        return false;
    out->precision = MAX(whole_digits(from), whole_digits(to)) + to->scale;
    return to->scale >= 0 || from->kind == TYPE_DECIMAL;
}

/* Whether wide has all the labels of narrow, in the same order. */
static bool labels_hold(Names wide, Names narrow)
{
    size_t found = 0;

    for (size_t i = 0; i < wide.count && found < narrow.count; i++)
        found += text_equal(wide.items[i], narrow.items[found]);
    return found == narrow.count;
}

/* For text or bytes: short_kind has a length, long_kind a size class. */
static bool widen_string(const Type *from, const Type *to, TypeKind short_kind, TypeKind long_kind,
                         Type *out)
{
    if (from->kind != short_kind && from->kind != long_kind)
        return false;
    if (from->kind == long_kind && to->kind == short_kind)
        *out = *from;
    else if (from->kind == to->kind) {
        out->length = MAX(from->length, to->length);
        out->size_class = MAX(from->size_class, to->size_class);
    }
    return true;
}

static int fraction_digits(const Type *type)
{
    return type->precision < 0 ? DEFAULT_FRACTION_DIGITS : type->precision;
}

static bool widen_same_kind(const Type *from, const Type *to, Type *out)
{
    switch (to->kind) {
    case TYPE_INTEGER:
        /* The binlog's signed bits read differently once the sign or the width has changed. */
        if (from->is_unsigned != to->is_unsigned && !integer_holds(to, from))
            return false;
        out->width = MAX(from->width, to->width);
        out->auto_increment = from->auto_increment;
        return true;
    case TYPE_CHAR:
        return to->length >= from->length;
    case TYPE_BIT:
        out->length = MAX(from->length, to->length);
        return to->varying || (!from->varying && from->length == to->length);
    case TYPE_TIME:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return from->with_time_zone == to->with_time_zone &&
               fraction_digits(to) >= fraction_digits(from);
    case TYPE_ENUM:
    case TYPE_SET:
        if (labels_hold(to->labels, from->labels))
            return true;
        *out = *from;
        return labels_hold(from->labels, to->labels);
    default:
        return diff_same_type(from, to);
    }
}

static bool widen_scalar(const Type *from, const Type *to, Type *out)
{
    *out = *to;
    if (to->kind == TYPE_VARCHAR || to->kind == TYPE_TEXT)
        return widen_string(from, to, TYPE_VARCHAR, TYPE_TEXT, out) || from->kind == TYPE_ENUM ||
               from->kind == TYPE_UUID;
    if (to->kind == TYPE_VARBINARY || to->kind == TYPE_BLOB)
        return widen_string(from, to, TYPE_VARBINARY, TYPE_BLOB, out);
    if (to->kind == TYPE_DECIMAL && (from->kind == TYPE_DECIMAL || from->kind == TYPE_INTEGER))
        return widen_to_decimal(from, to, out);
    return from->kind == to->kind && widen_same_kind(from, to, out);
}

static void keep_shared_checks(const Type *from, Type *domain, Arena *arena)
{
    Check *shared = arena_alloc(arena, domain->check_count, sizeof *shared);
    size_t count = 0;

    for (size_t i = 0; i < domain->check_count; i++)
        for (size_t j = 0; j < from->check_count; j++)
            if (count <= i && diff_same_check(&domain->checks[i], &from->checks[j]))
                shared[count++] = domain->checks[i];
    domain->checks = shared;
    domain->check_count = count;
}

bool widen_types(const Type *from, const Type *to, Arena *arena, Type *out)
{
    while (
        from->kind == to->kind &&
        (to->kind == TYPE_ARRAY || (to->kind == TYPE_DOMAIN && text_equal(from->name, to->name)))) {
        Type *inner = arena_alloc(arena, 1, sizeof *inner);

        *out = *to;
        keep_shared_checks(from, out, arena);
        out->element = inner;
        out = inner;
        from = from->element;
        to = to->element;
    }
    return widen_scalar(type_base(from), type_base(to), out);
}
