/* tools/synth/model/traffic.h: random transactions on random tables. They keep every constraint,
 * and draw keys from a small range, so that keys and unique values are used again and again. */
#pragma once

#include "tools/synth/model/shape.h"

typedef struct {
    Shape shape;
    SourceTable *table;
    size_t changed_at; /* for the caller: when its definition last changed */
    bool is_archive;   /* statements leave it alone, though cascades do not */
} ShapedTable;

/* Set the first three, and zero the rest. */
typedef struct {
    Source *source;
    Palette palette;
    size_t rows; /* about as many as each table holds */
    ShapedTable *tables;
    size_t count;
    bool erased; /* set by each truncate, and each delete of a keyed row */
    Arena scratch;
} Traffic;

void traffic_free(Traffic *traffic);
/* Tells the writer of a definition. */
const SynthTable *traffic_announce(Traffic *traffic, const Shape *shape);
/* These three change the source alone. A table made before the first full gets rows. */
void traffic_create(Traffic *traffic, const Shape *shape, const SynthTable *def);
/* First commits a transaction that puts right the rows that the new shape would refuse. */
void traffic_alter(Traffic *traffic, size_t place, const Shape *shape, const SynthTable *def);
void traffic_drop(Traffic *traffic, size_t place);

/* Gives the table that shape, and each row a new value in that column, with no record. */
void traffic_rewrite(Traffic *traffic, size_t place, const Shape *shape, const SynthTable *def,
                     size_t column);

/* In the open transaction: an update of that column in every row, and a copy of most rows, with new
 * values in n, into a table of the same shape. */
void traffic_fill(Traffic *traffic, size_t place, size_t column);
void traffic_copy(Traffic *traffic, size_t from, size_t to);
/* One statement's worth of changes, in the open transaction. */
void traffic_statement(Traffic *traffic);
/* MySQL's truncate, which stands outside any transaction. */
void traffic_truncate_alone(Traffic *traffic);
