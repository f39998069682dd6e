/* chain/schema.h: the tables, views and sequences that a manifest describes.
 * No string is NULL: an absent one is empty. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* sluice records no method for an index of a PostgreSQL extension, such as pgvector's hnsw. */
#define INDEX_METHOD_UNKNOWN "unknown"

typedef enum { DIALECT_POSTGRES, DIALECT_MYSQL, DIALECT_SQLITE } Dialect;

typedef struct {
    const char *const *items;
    size_t count;
} Names;

typedef enum {
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_CHAR,
    TYPE_VARCHAR,
    TYPE_TEXT,
    TYPE_BINARY,
    TYPE_VARBINARY,
    TYPE_BLOB,
    TYPE_BIT,
    TYPE_DATE,
    TYPE_INTERVAL,
    TYPE_UUID,
    TYPE_TIME,
    TYPE_DATETIME,
    TYPE_TIMESTAMP,
    TYPE_JSON,
    TYPE_ENUM,
    TYPE_SET,
    TYPE_ARRAY,
    TYPE_INET,
    TYPE_CIDR,
    TYPE_MACADDR,
    TYPE_GEOMETRY,
    TYPE_DOMAIN,
    TYPE_VERBATIM, /* also ExtensionType, with its modifiers written into name */
} TypeKind;

typedef struct {
    const char *name;
    const char *expr; /* in the table's dialect */
} Check;

typedef struct Type Type;

struct Type {
    TypeKind kind;
    int width;      /* INTEGER and FLOAT (32 or 64): bits. MACADDR: bytes */
    int length;     /* CHAR, VARCHAR, BINARY, VARBINARY, BIT */
    int precision;  /* DECIMAL, and the fraction digits of times; -1 if unconstrained */
    int scale;      /* DECIMAL */
    int size_class; /* TEXT, BLOB: 0 tiny, 1 regular, 2 medium, 3 long */
    int subtype;    /* GEOMETRY's subtype; INET's and CIDR's family */
    int srid;       /* GEOMETRY */
    bool is_unsigned, auto_increment, with_time_zone;
    bool varying; /* BIT */
    bool binary;  /* JSON */
    bool geography, has_z, has_m;
    const char *charset, *collation;
    const char *name;    /* ENUM (PostgreSQL), DOMAIN, VERBATIM */
    Names labels;        /* ENUM, SET */
    const Type *element; /* ARRAY's element; DOMAIN's base */
    const Check *checks; /* DOMAIN */
    size_t check_count;
};

typedef struct {
    const char *name;
    Type type;
    bool nullable;
    enum { DEFAULT_NONE, DEFAULT_LITERAL, DEFAULT_EXPRESSION } default_kind;
    const char *default_text;
    const char *default_dialect; /* as recorded: "postgres", "mysql", "sqlite", "bit", "hexbytes" */
    const char *generated;       /* the expression; such a column is in no chunk */
    bool generated_stored;
    bool on_update_now;
    const char *comment;
} Column;

typedef struct {
    const char *column; /* or else expr */
    const char *expr;
    bool descending;
    enum { NULLS_DEFAULT, NULLS_FIRST, NULLS_LAST } nulls;
    int prefix_length;
    const char *operator_class;
} IndexPart;

typedef struct {
    const char *name;
    const IndexPart *parts;
    size_t part_count;
    /* "btree", "hash", "gin", "fulltext", "spatial" and so on, INDEX_METHOD_UNKNOWN, or empty */
    const char *method;
    Names include;
    const char *predicate;
    bool unique, is_constraint, deferrable, initially_deferred, nulls_not_distinct;
    bool without_overlaps;
} Index;

typedef enum { FK_NO_ACTION, FK_RESTRICT, FK_CASCADE, FK_SET_NULL, FK_SET_DEFAULT } KeyAction;

typedef struct {
    const char *name;
    Names columns;
    const char *parent_schema, *parent_table;
    Names parent_columns;
    KeyAction on_delete, on_update;
    bool match_full, deferrable, initially_deferred;
} ForeignKey;

typedef struct {
    const char *name, *command, *using_expr, *check_expr;
    bool permissive;
    Names roles;
} Policy;

typedef struct {
    const char *schema; /* empty unless the source is PostgreSQL */
    const char *name;
    Dialect dialect; /* the source's */
    const Column *columns;
    size_t column_count;
    const Index *primary_key; /* or NULL */
    const Index *indexes;     /* without those that only back an exclusion constraint */
    size_t index_count;
    const ForeignKey *foreign_keys;
    size_t foreign_key_count;
    const Check *checks;
    size_t check_count;
    const Check *exclusions; /* expr is the whole "EXCLUDE USING ..." */
    size_t exclusion_count;
    const Policy *policies;
    size_t policy_count;
    bool row_security, row_security_forced;
    const char *comment;

    /* No manifest says these; replay/parents/ works them out. Here a string may be NULL. */
    bool is_parent;     /* at the source it also shows its children's rows */
    const char *parent; /* the table that it is a partition of, or inherits from */
} Table;

typedef struct {
    const char *schema, *name, *definition;
    bool materialized;
    bool is_portable; /* replay wrote the definition, in SQL that every target takes */
} View;

/* Sequences are kept apart, since every link refreshes them while tables seldom change. */
typedef struct {
    Dialect dialect;
    const Table *tables;
    size_t table_count;
    const View *views;
    size_t view_count;
    Names text_parts;   /* see schema_text */
    const char *digest; /* the SHA-256 of that text, in hex: if it is equal, so is the schema */
    bool prepared; /* the operator made the target's tables, from the source's own definitions */
} Schema;

typedef struct {
    const char *schema, *name, *data_type, *owner_table, *owner_column;
    int64_t start, increment, min_value, max_value, cache, last_value;
    bool cycle, is_called, last_value_valid;
} Sequence;

typedef struct {
    const Sequence *items;
    size_t count;
} Sequences;

/* The dialect of a manifest's source_engine. False for an engine that we do not know. */
bool schema_dialect(const char *source_engine, Dialect *out);
/* Tables and Views as the manifest has them, in compact JSON. It can be megabytes long. */
const char *schema_text(const Schema *schema, Arena *arena);
/* Read back that text and Link.sequences. The results live in arena. */
const Schema *schema_parse(const char *text, Dialect dialect, Arena *arena, Error *err);
bool sequences_parse(const char *text, Arena *arena, Sequences *out, Error *err);

/* Matches on the name alone where the schema's tables have no namespace. NULL if absent. */
const Table *schema_table(const Schema *schema, const char *namespace_name, const char *name);
/* The column's place, or -1. */
int table_column(const Table *table, const char *name);
bool names_contain(Names names, const char *name);
/* The type under any domains. */
const Type *type_base(const Type *type);
/* For people: "numeric(10,2)", "text[]". */
void type_describe(const Type *type, Buffer *out);
