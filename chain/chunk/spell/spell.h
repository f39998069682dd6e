/* chain/chunk/spell/spell.h: gives each kind of value the one spelling that cell.h describes. */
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

/* Passes a plus or a minus, and gives 1 or -1; else 0. */
static inline int sign_take(Slice *text)
{
    if (scan_skip(text, "+"))
        return 1;
    return scan_skip(text, "-") ? -1 : 0;
}

/* field.c. Reports that text does not fit the type, and why. */
void spell_refuse(const Spelling *s, Slice text, const char *why);
#define MISFIT(s, text, why) (spell_refuse((s), (text), (why)), false)
bool spell_field(const Spelling *s, const Field *field);
bool spell_from_text(const Spelling *s, Slice text);

/* number.c. A decimal's value is 0.(whole)(fraction) times ten to the power of point. */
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
/* In a binlog, the bits of an unsigned column may have been read as a negative number. */
typedef enum { NEGATIVE_IS_NEGATIVE, NEGATIVE_MAY_WRAP } Negatives;
bool spell_integer(const Spelling *s, Slice text, Negatives negatives);
bool spell_decimal(const Spelling *s, Slice text);
bool spell_bits(const Spelling *s, Slice text);

/* float.c */
bool spell_float(const Spelling *s, Slice text);

/* time.c */
/* Passes ".5", if it comes next, and gives it in microseconds. False if it is finer than those. */
bool fraction_take(Slice *text, int *micros);
/* Writes nothing for 0, and no trailing zeros. Returns the end. */
char *fraction_put(char *at, int micros);
bool spell_time(const Spelling *s, Slice text);
/* A date, datetime or timestamp. */
bool spell_instant(const Spelling *s, Slice text);

/* interval.c */
bool spell_interval(const Spelling *s, Slice text);

/* text.c */
bool spell_text(const Spelling *s, Slice text);
bool spell_bytes(const Spelling *s, Slice bytes);
/* Bytes that are written in hex, without a prefix. */
bool spell_hex(const Spelling *s, Slice hex);
bool spell_label(const Spelling *s, Slice text);
bool spell_set(const Spelling *s, Image labels);
bool spell_uuid(const Spelling *s, Slice text);
bool spell_address(const Spelling *s, Slice text);

/* json.c */
void json_put_string(Slice text, Buffer *out);
/* A document that was written as fields, as jsonb prints it. */
bool spell_document(const Spelling *s, const Field *document);
/* The same for JSON text. */
bool spell_jsonb(const Spelling *s, Slice text);

/* array.c */
bool spell_list(const Spelling *s, const Field *list);
bool spell_array(const Spelling *s, Slice literal);
