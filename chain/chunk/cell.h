/* chain/chunk/cell.h: a column's value in one spelling, whichever way a chunk wrote it. Two cells
 * of one column hold the same value exactly when their bytes are equal.
 *
 * The spelling is PostgreSQL's text output (UTC, ISO dates), for every source:
 *   boolean     t, f
 *   integer     decimal; an unsigned value that arrived negative is put right
 *   decimal     no exponent or leading zeros, padded to the column's scale; NaN, [-]Infinity
 *   float       the shortest digits that give the value back at the column's width; -0, NaN,
 *               [-]Infinity
 *   char(n)     padded to n if the source is PostgreSQL
 *   date        2024-02-29, 0044-03-15 BC
 *   time        12:34:56.5, with no trailing zeros; MySQL's may be -838:59:59
 *   datetime    2024-01-02 03:04:05.12
 *   timestamp   2024-01-02 01:04:05.12+00
 *   array       {1,NULL,"a,b"}, quoted only where needed
 *   set         a,c
 * except that binary, varbinary, blob and geometry are the bytes themselves. */
#pragma once

#include "chain/chunk/record.h"
#include "chain/schema.h"

typedef enum {
    CELL_ABSENT, /* the record does not say: an update keeps it, an insert takes the default */
    CELL_NULL,
    CELL_SET,
} CellState;

/* A row is an array of cells, one for each column of its table. A zeroed cell is absent. */
typedef struct {
    const char *data; /* followed by a NUL */
    uint32_t size;
    CellState state;
} Cell;

static inline Slice cell_slice(Cell cell)
{
    return (Slice){cell.data, cell.size};
}

static inline bool cell_equal(Cell a, Cell b)
{
    return a.state == b.state && slice_equal(cell_slice(a), cell_slice(b));
}

/* Converts by the column's type, into arena. ERROR_DAMAGED if the value does not fit the type, or
 * the writer is known to have mangled it. in_change is false for the rows of a full. */
bool cell_from_field(const Field *field, const Type *type, Dialect source, bool in_change,
                     Arena *arena, Cell *out, Error *err);
/* The same for the text of a value as a database prints it, or as a literal default spells it.
 * Binary types are taken as the bytes themselves. */
bool cell_from_text(Slice text, const Type *type, Dialect source, Arena *arena, Cell *out,
                    Error *err);
/* A column's literal or constant default; absent if it has none, or one that must be computed. */
bool cell_from_default(const Column *column, Dialect source, Arena *arena, Cell *out, Error *err);

/* Whether MySQL keeps this text in something other than UTF-8. cell_from_field then takes only
 * ASCII from a change; for a Link that is transcoded, give it the type with no charset. */
bool cell_has_other_charset(const Type *type);
/* For such a type: whether the writer surely read text's bytes as UTF-8. */
bool cell_shows_misreading(Slice text, const Type *type);
/* Whether a cell of this type holds bytes rather than text. */
bool cell_is_binary(const Type *type);
/* For targets that keep an array as a JSON array, and back. Nothing is lost either way. */
bool cell_array_to_json(Slice array, const Type *type, Buffer *out, Error *err);
bool cell_array_from_json(Slice json, const Type *type, Buffer *out, Error *err);
/* For messages: NULL, 77, 'vip', \x00ff; cut with "..." past limit bytes. */
void cell_describe(Cell cell, const Type *type, size_t limit, Buffer *out);
