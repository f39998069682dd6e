/* replay/schema/signs.h: what the files behind verdicts_find share. */
#pragma once

#include "replay/schema/verdict.h"

/* The verdicts while they are being found. */
typedef struct {
    const SchemaChange *change;
    Verdicts result;
    TableVerdict *verdicts; /* grows with ARRAY_PUSH */
    ColumnFill *fills;      /* likewise */
    /* For each table of change->after, the table of change->before whose rows it carries on; NULL
     * for one that starts empty. */
    const Table **origins;
    /* The change cannot be deferred: values that DDL wrote or converted are in doubt, and not just
     * which table or column is which. */
    bool cannot_wait;
    bool judges_values; /* a doubt that is found now is of that kind */
    Arena *arena;
} Signs;

/* Sets origins, and adds the renames of tables. */
void signs_of_tables(Signs *s);
/* Adds the renames of the columns and labels of now, which carries on the rows of old. */
void signs_of_renames(Signs *s, const Table *old, const Table *now);
/* Judges the rest of what differs. renamed is old after all renames. */
void signs_of_columns(Signs *s, const Table *old, const Table *renamed, const Table *now);

/* A table keeps the first reason that it is given, unless a doubt follows a lesser verdict. They
 * return NULL if this one was not kept. advice, which may be NULL, names the operator's answer;
 * inferred says what --accept-inferred would do, and is NULL if there is no best reading. */
TableVerdict *signs_unproven(Signs *s, const Table *table, const char *fmt, ...)
    __attribute__((format(printf, 3, 4)));
/* As signs_unproven, for a reading that replay acts on, and that is worth a warning. */
void signs_inferred(Signs *s, const Table *table, const char *fmt, ...)
    __attribute__((format(printf, 3, 4)));
TableVerdict *signs_doubt(Signs *s, const Table *table, const char *advice, const char *inferred,
                          const char *fmt, ...) __attribute__((format(printf, 5, 6)));

/* Whether the target has the rows of table, one of change->before's. */
bool signs_is_held(const Signs *s, const Table *table);
/* Whether table, one of change->before's, has a row; with a column, a value in it. */
bool signs_has_rows(const Signs *s, const Table *table, const char *column);
/* What the link's records do under table's name; NULL if nothing, or if they were not read. Asking
 * sets wants_rows, so ask only where the answer matters. */
const TableActivity *signs_rows(Signs *s, const Table *table);
/* The NEW of the answer "OLD=NEW" whose OLD is table's name, with or without its schema, followed
 * by path: "", ".column" or ".column.label". NULL if there is none. *whole is the answer itself. */
const char *signs_answer(Names answers, const Table *table, const char *path, const char **whole);
void signs_answer_used(Signs *s, const char *whole);
/* "FLAG OLD=NEW", quoted for a shell where it has to be. */
const char *signs_flag(Signs *s, const char *flag, const char *old, const char *new);
/* Adds a step to the renames. */
void signs_rename(Signs *s, Rename rename);
/* Notes that rows may still come under the name that rename gives up. */
void signs_old_name(Signs *s, Rename rename);
/* Whether now has an index under a name that old had, which only in PostgreSQL shows that it is the
 * same table. Either may be NULL. */
bool signs_keeps_index_name(const Table *old, const Table *now);
/* Whether an earlier rename gave up table's name. */
bool signs_is_old_name(const Signs *s, const Table *table);
/* Whether rows may name that column of table, one of change->after's: it has it, or had. */
bool signs_knows_column(const Signs *s, const Table *table, const char *column);
/* Whether copy is base with a word or a number added, as in t_old or n2. */
bool signs_name_extends(const char *copy, const char *base);
/* Whether that word says that it is to replace base, as in t_new or _t_gho. */
bool signs_name_replaces(const char *copy, const char *base);
