/* replay/rows/decode.h: turns the records of a full's chunks into rows of one table. */
#pragma once

#include "chain/chunk/record.h"
#include "replay/target/rows.h"

typedef struct {
    const Table *table;
    Slice *names; /* of the columns */
    /* Where each field of the last record went; the next is nearly always alike. */
    uint16_t *places;
} RowDecoder;

/* Borrows table, and lives in arena. */
RowDecoder row_decoder(const Table *table, Arena *arena);
/* row has a cell for each column, all absent at first; generated ones stay so. The values live in
 * cells. A record that lacks a column, or names one that the table lacks, is ERROR_DAMAGED. */
bool row_decode(RowDecoder *decoder, Image image, Arena *cells, Cell *row, Error *err);
