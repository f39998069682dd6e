/* replay/query/footprint.h: finds one transaction in the log, and which rows it touched. The log
 * holds no old values, so those are left to a replay that keeps just these rows. */
#pragma once

#include "base/map.h"
#include "replay/query/point.h"

/* An update that changed a row's key, or any update of a keyless row. Only by these can the row
 * before the transaction be paired with the row after it. */
typedef struct Move {
    const Cell *rows[2];                        /* for the caller to fill */
    struct Move *same_new, *same_old, *earlier; /* the lists that it is in */
} Move;

/* Keys are as footprint_key gives them. */
typedef struct {
    const Table *table;
    Map keys;       /* of each row that a change names, before or after */
    bool names_all; /* so no other row has changed */
    Map by_new_key, by_old_key;
    Move *last_move;
} TableFootprint;

typedef struct {
    ChainPoint after, before; /* the states on its two sides */
    size_t link;              /* that holds its commit */
    TableFootprint **tables;
    size_t table_count;
    Map by_name;             /* by names_of_table */
    const char *undescribed; /* a table that it changed and no manifest describes, or NULL */
    bool lost_moves;         /* there were too many to keep */
    Arena arena;
} Footprint;

/* position is the commit's, as printed. Only tables that filter takes count as undescribed. In
 * MySQL, the tables that the transaction may have cascaded into are included. Call footprint_free
 * either way. */
bool footprint_find(Query *query, const char *position, const TableFilter *filter, Footprint *out,
                    Error *err);
void footprint_free(Footprint *footprint);

/* The columns that tell table's rows apart: its key, or else all that are stored. */
ColumnList footprint_key_columns(const Table *table, Arena *arena);
/* Replaces out with the key of row. False if row lacks a part of it. */
bool footprint_key(const Cell *row, ColumnList key, Buffer *out);
/* Reads a record as rows of table, in arena. The columns that an update leaves out of its after are
 * taken from its before. */
RowChange footprint_read(const Record *record, const Table *table, Arena *arena);
