/* replay/target/portable.h: what the SQLite and MySQL targets have in common. Both keep tables
 * under bare names, and hold as text what they have no type for. */
#pragma once

#include "replay/target/target.h"

/* Moves text into arena, and leaves the buffer empty. */
const char *portable_keep(Buffer *text, Arena *arena);
/* Appends a name in double quotes. */
void portable_name(const char *name, Buffer *out);
/* Appends "a", "b". */
void portable_names(Names names, Buffer *out);
/* The columns of an index; none if a part is an expression. */
Names portable_index_names(const Index *index, Arena *arena);
/* The position of place in list, or -1. */
int portable_list_find(ColumnList list, size_t place);
/* Whether list has every part of index. */
bool portable_list_covers(const Table *table, ColumnList list, const Index *index);
bool portable_index_has(const Index *index, const char *column); /* index may be NULL */
/* Whether the sets differ only in their rows. */
bool portable_same_shape(const RowSet *a, const RowSet *b);

/* Whether a table is one of ours or of sluice's, and so no part of the data. */
bool portable_is_bookkeeping(const char *table);
/* ERROR_REFUSED if two tables, or two columns of one, have one name when case and namespace are
 * set aside, or if a table has the name of one of ours. engine is for the message. */
bool portable_check_names(const Schema *schema, const char *engine, Error *err);

/* Whether a column takes its values from a counter or a sequence. */
bool portable_is_counter(const Column *column);
/* The least value that is margin clear of highest, and of the sequence that feeds the column. */
int64_t portable_next_value(const Table *table, const Column *column, Sequences sequences,
                            int64_t highest, int64_t margin);

/* Whether a change of type alters how a value is spelled, as a larger scale does. */
bool portable_respells(const Type *from, const Type *to);
/* The value that the source holds after that change. */
bool portable_convert(Cell cell, const Type *from, const Type *to, Dialect source, Arena *arena,
                      Cell *out, Error *err);

/* Whether an index orders whole values, as every index of these two databases does. */
bool portable_is_ordered(const Index *index);
/* Notes are lines of text, each naming something that a table is made without. */
void portable_note(Buffer *notes, const Table *table, const char *kind, const char *name,
                   const char *reason);
/* Logs as warnings the notes that known (may be NULL) lacks. */
void portable_log_notes(const char *notes, const char *known);
void portable_report_notes(const char *notes, FindingVisitor visit, void *context);
/* Reports err, with its hint, as a failed check. */
void portable_report_error(const char *name, const Error *err, FindingVisitor visit, void *context);

/* The refusals that both targets make, each naming the column. */
bool portable_refuse_generated(const Table *table, const Column *column, Error *err);
bool portable_refuse_fill(const Table *table, const Column *column, Error *err);
/* ERROR_BUSY, for a compare-and-set that found another generation. */
bool portable_cursor_moved(Error *err);
/* Fails if the rows of a full met a fault. */
bool portable_seed_fits(const Table *table, const Fault *fault, Error *err);

/* Appends CONSTRAINT name FOREIGN KEY and the rest, up to its actions. */
void portable_foreign_key(const ForeignKey *key, const char *name, Buffer *out);
/* Whether anything must be done to take a table from one to the other. from may be NULL. */
bool portable_table_differs(const Table *from, const Table *to);
SequenceMove portable_move(const Table *table, const Column *column, const char *next,
                           Arena *arena);

/* What a driver reports, from the rows of its queries. */

/* row has the fields in their order, or nothing if there is no cursor. */
CursorRow portable_cursor(Names row);
/* states has a stream id and a position for each row of sluice_cdc_state. */
void portable_survey(Names tables, Names states, Arena *arena, Survey *out);
Table *portable_table(const char *schema, const char *name, Dialect source, Arena *arena);
/* The widest type of its kind. */
Type portable_type(TypeKind kind);
Column portable_column(const char *name, bool nullable, bool generated);
/* rows has an index's name and a column's for each part of each unique key, in order. The primary
 * key is called PRIMARY, and an expression is an empty name. */
void portable_set_keys(Table *table, Names rows, Arena *arena);
