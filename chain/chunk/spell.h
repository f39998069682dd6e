/* chain/chunk/spell.h: the parts of cell.c: each gives one kind of value its one spelling. */
#pragma once

#include "base/scan.h"
#include "chain/chunk/cell.h"

/* What a value is converted for, and where it goes. */
typedef struct {
    const Type *type; /* never a domain */
    Dialect source;
    bool in_change;
    Arena *arena;
    Cell *out;
    Error *err;
} Spelling;

/* Makes the cell size bytes long, for the caller to fill. */
static inline char *spell_room(const Spelling *s, size_t size)
{
    char *data = arena_bytes(s->arena, size + 1);

    data[size] = '\0';
    *s->out = (Cell){data, (uint32_t)size, CELL_SET};
    return data;
}

static inline bool spell_as(const Spelling *s, Slice text)
{
    char *data = spell_room(s, text.size);

    if (text.size)
        memcpy(data, text.data, text.size);
    return true;
}

/* cell.c. Reports that text does not fit the type, and why. */
void spell_refuse(const Spelling *s, Slice text, const char *why);
#define MISFIT(s, text, why) (spell_refuse((s), (text), (why)), false)
bool spell_field(const Spelling *s, const Field *field);
bool spell_from_text(const Spelling *s, Slice text);

/* spell_number.c. A decimal's value is 0.(whole)(fraction) times ten to the power of point. */
typedef struct {
    bool negative;
    Slice whole, fraction;
    long point;
    long first, last; /* the places of the first digit that is not 0, and after the last one */
} Decimal;

bool decimal_parse(Slice text, Decimal *out);
/* '0' for any place outside the digits. */
char decimal_digit(const Decimal *decimal, long place);
/* "NaN", "Infinity" or "-Infinity" for any spelling of those; else NULL. */
const char *special_number(Slice text);
bool spell_boolean(const Spelling *s, Slice text);
/* may_wrap: an unsigned column's bits may have been read as signed. */
bool spell_integer(const Spelling *s, Slice text, bool may_wrap);
bool spell_decimal(const Spelling *s, Slice text);
bool spell_bits(const Spelling *s, Slice text);

/* spell_float.c */
bool spell_float(const Spelling *s, Slice text);

/* spell_time.c */
/* Passes ".5", if it comes next, and gives it in microseconds. False if it is finer than those. */
bool fraction_take(Slice *text, int *micros);
/* Writes nothing for 0, and no trailing zeros. Returns the end. */
char *fraction_put(char *at, int micros);
bool spell_time(const Spelling *s, Slice text);
/* A date, datetime or timestamp. */
bool spell_instant(const Spelling *s, Slice text);

/* spell_interval.c */
bool spell_interval(const Spelling *s, Slice text);

/* spell_text.c */
bool spell_text(const Spelling *s, Slice text);
bool spell_bytes(const Spelling *s, Slice bytes);
/* Bytes that are written in hex, without a prefix. */
bool spell_hex(const Spelling *s, Slice hex);
bool spell_label(const Spelling *s, Slice text);
bool spell_set(const Spelling *s, Image labels);
bool spell_uuid(const Spelling *s, Slice text);
bool spell_address(const Spelling *s, Slice text);

/* spell_json.c */
void json_put_string(Slice text, Buffer *out);
/* A document that was written as fields, as jsonb prints it. */
bool spell_document(const Spelling *s, const Field *document);
/* The same for JSON text. */
bool spell_jsonb(const Spelling *s, Slice text);

/* spell_array.c */
bool spell_list(const Spelling *s, const Field *list);
bool spell_array(const Spelling *s, Slice literal);
