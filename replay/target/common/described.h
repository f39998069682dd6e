/* replay/target/common/described.h: what a driver reports about its database, built from the rows
 * of its queries. The Names given are the cells of those rows, one row after another, and are
 * borrowed by the result. */
#pragma once

#include "replay/target/target.h"

/* The columns to select; the schema's definition or '' comes last. */
#define CURSOR_COLUMNS "format_version, generation, promoted, link_id, position, state"
/* row is empty if there is no cursor. */
CursorRow described_cursor(Names row);

#define SLUICE_STATE_TABLE "sluice_cdc_state"
/* %s is that table's name. */
#define SLUICE_STATE_QUERY "SELECT stream_id, source_position FROM %s ORDER BY 1"
/* Puts the rows of that query in out. */
void described_sluice_rows(Names cells, Arena *arena, Survey *out);
/* Whether a table is one of ours or of sluice's, and so no part of the data. */
bool described_is_bookkeeping(const char *table);
/* The tables that are not. */
Names described_data_tables(Names tables, Arena *arena);

/* For Column.generated, where the expression is not read. */
#define DESCRIBED_GENERATED "(as the target defines it)"
/* With no columns yet. */
Table *described_table(const char *schema, const char *name, Dialect source, Arena *arena);
/* The widest type of its kind. */
Type described_type(TypeKind kind);
/* NOT NULL, with no default. */
Column described_column(const char *name, Type type);
/* Borrows sql, which is empty if the column has no default. */
void described_default(Column *column, const char *sql);
/* A row for each part of each unique key, in order: the key's name, the column's (empty for an
 * expression), whether the key is primary, and whether it is deferrable. */
void described_keys(Table *table, Names rows, Arena *arena);
