/* tests/chain/chunk/types.h: column types in short, and a value from a line of a chunk. */
#pragma once

#include "chain/chunk/cell.h"
#include "chain/chunk/scanner.h"
#include "tests/support/unit.h"

#define TYPE(of, ...) (&(const Type){.kind = TYPE_##of, .charset = "", .name = "", __VA_ARGS__})
#define PLAIN(name) TYPE(name, .precision = -1)
#define INT(bits) TYPE(INTEGER, .width = (bits))
#define UNSIGNED(bits) TYPE(INTEGER, .width = (bits), .is_unsigned = true)
#define NUMERIC(p, s) TYPE(DECIMAL, .precision = (p), .scale = (s))
#define REAL TYPE(FLOAT, .width = 32)
#define DOUBLE TYPE(FLOAT, .width = 64)
#define TIMETZ TYPE(TIME, .precision = -1, .with_time_zone = true)
#define JSONB TYPE(JSON, .binary = true)
#define ARRAY(of) TYPE(ARRAY, .element = (of))

/* Scans json as a column's value, and converts it. */
static inline bool cell_from_json(const char *json, const Type *type, Dialect source,
                                  bool in_change, Arena *arena, Cell *out, Error *err)
{
    Scanner *scanner = scanner_new();
    char *line = mem_printf("{\"c\":%s}", json);
    const Record *row = scanner_row(scanner, slice_of(line), err);
    bool ok = row && cell_from_field(row->after.fields, type, source, in_change, arena, out, err);

    scanner_free(scanner);
    free(line);
    return ok;
}
