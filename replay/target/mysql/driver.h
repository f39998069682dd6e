/* replay/target/mysql/driver.h: what the files of the MySQL driver share. Its names start with
 * mydb, since the client library has taken mysql and mariadb. */
#pragma once

#include <mysql.h>

#include "base/map.h"
#include "replay/target/mysql/url.h"
#include "replay/target/portable.h"

typedef struct {
    Target target;
    Arena arena; /* holds url */
    MydbUrl url;

    MYSQL *handle; /* NULL unless connected */
    bool is_mariadb;
    bool folds_names; /* of tables, to lower case */
    size_t packet_limit_bytes;
    bool takes_many;     /* statements in one query */
    unsigned last_error; /* the number of the latest error */
    Map collations;      /* a source's collation to the one that stands for it here */

    bool locked;
    bool swept; /* nothing is left to do for an earlier seed */
    /* LOST is a transaction that the server has rolled back, and the caller not yet. */
    enum { MYDB_OUTSIDE, MYDB_READING, MYDB_WRITING, MYDB_LOST } transaction;
    Arena triggered_arena;
    Names triggered; /* the tables that have triggers; read once a transaction */
    bool knows_triggers;
    const SeedPlan *seed;
    Map unchecked; /* the staged tables whose checks wait for the end of the seed */
} Mydb;

static inline Mydb *mydb_of(Target *target)
{
    return (Mydb *)target;
}

/* wire.c: the client library's calls, made so that a stop request ends them. */

bool mydb_dial(Mydb *db, Error *err);
void mydb_hang_up(Mydb *db);
/* Returns once the first statement is answered. */
bool mydb_send(Mydb *db, Slice sql, Error *err);
/* Moves to the next statement's answer. */
bool mydb_next_answer(Mydb *db, Error *err);
/* The next row, or NULL at the end, where mydb_end_rows tells whether that was an error. */
MYSQL_ROW mydb_fetch(Mydb *db, MYSQL_RES *result);
bool mydb_end_rows(Mydb *db, MYSQL_RES *result, Error *err);
/* Many statements may go in one query only while this is on. */
bool mydb_take_many(Mydb *db, bool on, Error *err);

/* statement.c */

/* Turns the connection's last error into err, and returns false. */
bool mydb_fail(Mydb *db, Error *err);
/* After a failure: if rows broke a constraint, fills fault and returns true. */
bool mydb_fault(const Mydb *db, Fault *fault);
/* Appends to out. In fmt, %s is SQL, %N a name to quote and %S a string to quote. */
void mydb_format(Buffer *out, const char *fmt, ...);
void mydb_string(Slice text, Buffer *out);
/* Runs one statement, so formatted. */
bool mydb_run(Mydb *db, Error *err, const char *fmt, ...);
/* The same, giving the cells of its rows, one row after another; NULL reads as "". */
bool mydb_query(Mydb *db, Arena *arena, Names *out, Error *err, const char *fmt, ...);

/* session.c */

bool mydb_connect(Target *target, Error *err);
void mydb_disconnect(Target *target);
bool mydb_lock(Target *target, Error *err);
bool mydb_is_locked(Target *target, bool *out, Error *err);
bool mydb_begin(Target *target, TxMode mode, Error *err);
bool mydb_commit(Target *target, Error *err);
void mydb_rollback(Target *target);
bool mydb_savepoint(Target *target, Error *err);
bool mydb_rollback_to_savepoint(Target *target, Error *err);
/* Opens a transaction again if one was open before DDL committed it. */
bool mydb_resume(Mydb *db, Error *err);
bool mydb_check_not_lost(const Mydb *db, Error *err);
/* Rolls back the transaction, if there is one, and leaves a seed as it is. */
void mydb_abandon(Mydb *db);

/* types.c */

/* Whether the type is held as its text in a LONGTEXT, for want of a type of MySQL's own. */
bool mydb_is_spelled_out(const Type *type);
bool mydb_is_native_json(const Mydb *db, const Type *type, Dialect source);
bool mydb_is_bit_field(const Type *type);

typedef struct {
    const char *sql;
    bool is_long;  /* a TEXT or BLOB, which is indexed only by a prefix */
    size_t length; /* of any other string, in characters; else 0 */
    bool is_cut;   /* shorter than the source's, to fit in a key */
} MydbType;

/* One for each column. NULL only if the server cannot be asked. */
const MydbType *mydb_types(Mydb *db, const Table *table, Arena *arena, Buffer *notes, Error *err);
/* Whether MySQL is to hold the index unique: it checks each row as that is written. */
bool mydb_enforces(const Table *table, const Index *index);
/* How many characters of each string these columns may put in one index; 0 if all of them. */
size_t mydb_key_share(const Table *table, const MydbType *types, Names columns);

/* ERROR_REFUSED for a value that the server would cut short without a word. */
bool mydb_check_lengths(const Mydb *db, const RowSet *set, Error *err);

/* values.c */

/* ERROR_REFUSED for a value that MySQL cannot hold. */
bool mydb_literal(const Table *table, const Column *column, Cell cell, Buffer *out, Error *err);
/* The same for a string or bytes in an expression that the server stores. */
bool mydb_lasting_literal(const Table *table, const Column *column, Cell cell, Buffer *out,
                          Error *err);
/* Appends the condition that the column holds this cell; if exact, whatever its collation. */
bool mydb_condition(const Mydb *db, const Table *table, const Column *column, Cell cell, bool exact,
                    Buffer *out, Error *err);
/* Appends what to select for the column, and reads that back. */
void mydb_selector(const Table *table, const Column *column, Buffer *out);
Cell mydb_cell(const Table *table, const Column *column, Slice value, Arena *arena);
/* The values of this type that would be refused, in words; NULL if there are none. */
const char *mydb_refused_values(const Type *type, Dialect source);

/* layout.c */

typedef struct {
    enum { PART_INDEX, PART_CHECK } kind;
    const char *name;
    const char *head, *body; /* what goes before the name and after it */
} MydbPart;

/* A table's definition, in pieces that can be compared. */
typedef struct {
    const MydbType *types;
    Names columns;
    const char *primary_key;  /* "(a, b)", or empty */
    const char *lone_counter; /* a counter that needs an index of its own, or empty */
    const MydbPart *parts;
    size_t part_count;
    const char *notes; /* see portable_note */
} MydbLayout;

bool mydb_layout(Mydb *db, const Table *table, Arena *arena, MydbLayout *out, Error *err);
/* Whether MySQL itself computes this generated column. */
bool mydb_generates(const Table *table, const Column *column);
/* The one AUTO_INCREMENT column, or NULL. */
const Column *mydb_counter(const Table *table);
/* Appends the column's DEFAULT clause, if it has a default. False if that has no such clause. */
bool mydb_default(const Table *table, const Column *column, const MydbType *type, Buffer *out);
bool mydb_check_names(const Schema *schema, Error *err);

/* objects.c */

/* With its primary key, and none of its other parts. kind is "" or "TEMPORARY". */
bool mydb_create_table(Mydb *db, const Table *table, const MydbLayout *layout, const char *kind,
                       const char *name, Error *err);
/* MySQL wants some constraints' names to be the only ones in the database, so a name may be
 * stored with a random tail. find gives the stored name, or NULL. */
const char *mydb_distinct_name(const char *name, Arena *arena);
const char *mydb_find_name(Names stored, const char *name);
/* Runs ALTER TABLE with changes (may be empty) and the parts, at once if it can. A part that the
 * server does not take is left out, with a warning. */
bool mydb_alter(Mydb *db, const Table *table, const char *name, const char *changes,
                const MydbPart *parts, size_t count, Fault *fault, Error *err);
/* Drops the tables and views whose names start so. */
bool mydb_drop_leftovers(Mydb *db, const char *prefix, Error *err);

/* views.c */

/* Spares those that kept (may be NULL) has too. */
bool mydb_drop_views(Mydb *db, const Schema *schema, const Schema *kept, Error *err);
bool mydb_create_views(Mydb *db, const Schema *schema, const Schema *known, Error *err);
/* Writes the queries of schema's views to MYDB_STAGED_VIEWS. */
bool mydb_stage_views(Mydb *db, const Schema *schema, Error *err);
/* Makes those in MYDB_DUE_VIEWS, if there is such a table. */
bool mydb_create_due_views(Mydb *db, Error *err);

/* catalog.c */

/* For a query of information_schema. */
#define MYDB_THIS_TABLE " WHERE table_schema = database() AND table_name = %S"

/* type is "BASE TABLE", "VIEW" or "%". */
bool mydb_list_tables(Mydb *db, const char *type, Arena *arena, Names *out, Error *err);
/* Whether one of the stored names is this table's, on a server that may fold their case. */
bool mydb_lists(const Mydb *db, Names stored, const char *name);
/* type is "CHECK" or "FOREIGN KEY". */
bool mydb_list_constraints(Mydb *db, const char *table, const char *type, Arena *arena, Names *out,
                           Error *err);
/* ERROR_REFUSED if the table has a trigger, which MySQL cannot be told to pass over. */
bool mydb_check_triggers(Mydb *db, const char *table, Error *err);

/* batch.c: statements sent many at a time, each with the number of rows that it must find. */

typedef struct {
    size_t set;
    const Table *table;
    uint64_t least, most;
} MydbExpectation;

typedef struct {
    Mydb *db;
    Fault *fault;
    Buffer sql;
    MydbExpectation *expected;
    size_t count;
} MydbBatch;

/* The size in bytes that a statement of many rows should not pass. */
size_t mydb_batch_size(const Mydb *db);
/* Both do nothing once there is a fault. */
bool mydb_batch_add(MydbBatch *batch, Slice sql, MydbExpectation expected, Error *err);
bool mydb_batch_flush(MydbBatch *batch, Error *err);
void mydb_batch_free(MydbBatch *batch);

/* read.c */

/* Appends the condition that a row's match columns equal those of row; see mydb_condition. */
bool mydb_match(const Mydb *db, const Table *table, ColumnList match, const Cell *row, bool exact,
                Buffer *out, Error *err);
bool mydb_read_rows(Mydb *db, const Table *table, ColumnList match, const Cell *like, bool exact,
                    size_t limit, RowVisitor visit, void *context, Error *err);

/* computed.c */

/* The set with the generated columns that MySQL cannot compute added to it. */
bool mydb_add_computed(MydbBatch *batch, const RowSet *set, Arena *arena, RowSet *out, Error *err);

/* The operations of TargetOps, in cursor.c, catalog.c, seed.c, write.c, read.c, migrate.c,
 * finish.c and check.c. */

bool mydb_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err);
bool mydb_write_cursor(Target *target, const CursorRow *row, Error *err);
/* Makes the two tables under names that start with prefix, holding row. */
bool mydb_stage_cursor(Mydb *db, const char *prefix, const CursorRow *row, Error *err);
bool mydb_survey(Target *target, Arena *arena, Survey *out, Error *err);
bool mydb_describe(Target *target, const char *schema, const char *name, Dialect source,
                   Arena *arena, const Table **out, Error *err);
bool mydb_seed_begin(Target *target, const SeedPlan *plan, Error *err);
bool mydb_seed_rows(Target *target, const RowSet *inserts, Error *err);
bool mydb_seed_commit(Target *target, const CursorRow *cursor, Error *err);
/* Does what follows a seed's swap, in case that seed ended first. Outside a transaction. */
bool mydb_sweep(Mydb *db, Error *err);
bool mydb_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err);
/* Adds the statements of a set, number index of its call, for the table stored under name. */
bool mydb_add_set(MydbBatch *batch, const RowSet *set, size_t index, const char *name, Error *err);
bool mydb_read(Target *target, const Table *table, ColumnList match, const Cell *like, size_t limit,
               RowVisitor visit, void *context, Error *err);
bool mydb_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                  Fault *fault, Error *err);
bool mydb_adopt(Target *target, const Schema *schema, Error *err);
bool mydb_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                 Arena *arena, SequenceMoves *out, Error *err);
/* Takes out what finish put in, which would stand in the way of ALTER TABLE. */
bool mydb_drop_foreign_keys(Mydb *db, const Schema *schema, Error *err);
bool mydb_check(Target *target, const Schema *schema, FindingVisitor visit, void *context,
                Error *err);

/* A seed fills tables under the first prefix, and sets those that it replaces aside under the
 * second. */
#define MYDB_STAGED "tailrace_new_"
#define MYDB_RETIRED "tailrace_old_"
/* The swap renames the first to the second, which is then dropped with the retired tables. */
#define MYDB_STAGED_VIEWS MYDB_STAGED "views"
#define MYDB_DUE_VIEWS MYDB_RETIRED "views"

#define MYDB_OWN_TABLE_OPTIONS " ENGINE = InnoDB DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
