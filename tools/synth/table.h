/* tools/synth/table.h: a table, from a one-line spec:
 *
 *   t(id int pk, v text unique, n numeric(10,2) default 7 check (n > 0))
 *
 * A name may be "quoted"; a table's may be schema.name. After a column's type, in any order:
 *   pk | not null | auto | index | unique [deferrable [deferred]] | check (SQL) | generated (SQL)
 *   default 7 | default 'text' | default (SQL)
 *   references t(id) [on delete ACTION] [on update ACTION] [deferrable [deferred]]
 * Among the columns:
 *   pk(a, b) [deferrable] | unique [NAME](a, b) [deferrable [deferred]] [where (SQL)]
 *   index [NAME](a, b) | check [NAME](SQL) | fk(a, b) references ...
 * Types are PostgreSQL's in one word (double, timestamptz, varbit, text[]), enum [NAME]('a', 'b'),
 * and MySQL's tinyint, mediumint, int unsigned, datetime, blob, set('a', 'b') and, after a text
 * type, collate NAME. Any other is a verbatim type.
 * ACTION is cascade, restrict, set null, set default or no action. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* How a chunk spells a type's values. */
typedef enum {
    FORM_STRING,
    FORM_BOOLEAN,
    FORM_INTEGER,
    FORM_DECIMAL,
    FORM_REAL,
    FORM_DOUBLE,
    FORM_BINARY,
    FORM_JSON,
    FORM_TIME,
    FORM_SET,
    FORM_VERBATIM,
} SynthForm;

typedef struct {
    SynthForm form; /* of the elements, in an array */
    bool is_array;
    bool is_unsigned;
    int width;               /* of an integer, in bits */
    const char *members;     /* of the manifest's type object, less those that follow from here */
    const char *unhashed;    /* its members that schema_hash leaves out */
    const char *sql;         /* in PostgreSQL */
    const char *enum_labels; /* as SQL, or NULL */
} SynthType;

typedef struct {
    const char *name;
    SynthType type;
    bool not_null;
    bool auto_increment;
    const char *default_literal, *default_expr, *generated_expr; /* or NULL */
} SynthColumn;

typedef struct {
    const char **items;
    size_t count;
} SynthNames;

typedef enum { RULE_PRIMARY, RULE_UNIQUE, RULE_INDEX, RULE_CHECK, RULE_FOREIGN } SynthRuleKind;

/* An index or a constraint. */
typedef struct {
    SynthRuleKind kind;
    const char *name;
    bool is_named; /* by the spec */
    SynthNames columns;
    const char *expr; /* a check, or the predicate of an index; or NULL */
    bool deferrable, deferred;
    const char *parent;
    SynthNames parent_columns;
    int on_delete, on_update; /* as the manifest numbers them */
} SynthRule;

typedef struct {
    const char *schema; /* "public" unless the spec names one */
    const char *name;
    SynthColumn *columns;
    size_t column_count;
    size_t *by_name;  /* places in columns, in byte order of their names */
    SynthRule *rules; /* by name */
    size_t rule_count;
} SynthTable;

/* A spec is part of a program, so a bad one aborts, saying where. */
SynthTable *synth_table_parse(const char *spec, Arena *arena);
/* Puts rules and by_name in order again, after a name has changed. */
void synth_table_sort(SynthTable *table, Arena *arena);
/* NULL if there is none. */
const SynthColumn *synth_table_column(const SynthTable *table, const char *name);
const SynthRule *synth_table_primary_key(const SynthTable *table);
