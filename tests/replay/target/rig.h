/* tests/replay/target/rig.h: a target under test, with schemas and rows written tersely. */
#pragma once

#include <jansson.h>

#include "tests/support/databases.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    Database *database;
    Target *target;
    Target *other; /* a second connection, as another process would have */
    const Schema *schema;
    Sequences sequences;
    Arena arena;
    Error err;
    int64_t generation;
    Buffer findings; /* a line for each, such as "warn schema: ..." */
} Rig;

typedef struct {
    const char *name;
    void (*run)(Rig *rig);
} RigTest;

/* Runs each test in a fresh database of each kind. TEST_FILTER is a pattern for their names. */
int rig_run(const RigTest *tests, size_t count, const DatabaseKind *kinds, size_t kind_count);

#define RIG_TEST(function)  \
    {                       \
#function, function \
    }
#define RIG_EVERY_KIND \
    (DatabaseKind[]){DATABASE_SQLITE, DATABASE_POSTGRES, DATABASE_POSTGRES_OWNER, DATABASE_MYSQL}, 4

/* Calls an operation that ends in an Error. */
#define TRY(rig, op, ...) (rig)->target->ops->op((rig)->target, __VA_ARGS__, &(rig)->err)
#define MUST(rig, op, ...) require_ok(TRY(rig, op, __VA_ARGS__), (rig)->err)
#define assert_fails(rig, call, error_kind)                                                       \
    ((call)                            ? stop_test("%s did not fail", #call)                      \
     : (rig)->err.kind != (error_kind) ? stop_test("not %s: %s", #error_kind, (rig)->err.message) \
                                       : (void)0)
#define assert_sql(rig, sql, rows) \
    assert_string_equal(database_sql((rig)->database, "%s", sql), rows)

/* tables are specs of tools/synth/table.h, with ; between them. */
json_t *rig_schema_json(const char *tables, Dialect source);
/* Sets members of the object at path, such as "Tables/0/Columns/1"; ' stands for ", and ` for '. */
json_t *rig_patch(json_t *schema, const char *path, const char *members);
void rig_add_view(json_t *schema, const char *name, const char *query);
/* Takes json. Its sequences become the rig's. */
const Schema *rig_schema_from(Rig *rig, json_t *json, Dialect source);
const Schema *rig_schema(Rig *rig, const char *tables);
const Table *rig_table(const Rig *rig, const char *name);

/* rows has ; between rows and , between values: first those of match, then those of set. NULL is
 * SQL's. Columns are named with , between them. */
RowSet rig_set(Rig *rig, RowOp op, const char *table, const char *match, const char *set,
               const char *rows);
/* Of every column that is not generated. */
RowSet rig_inserts(Rig *rig, const char *table, const char *rows);
RowSet rig_keyless(RowSet set);
/* "1,x1;2,x2;...": pattern for each number from first to last, which stands in place of #. */
const char *rig_series(const char *pattern, int first, int last);

/* The next generation's. */
CursorRow rig_cursor(Rig *rig);
CursorRow rig_read_cursor(Rig *rig, Target *target);
/* Seeds schema, which becomes the rig's, with rows for its tables in turn and | between them. */
void rig_seed_schema(Rig *rig, const Schema *schema, const char *rows);
void rig_seed(Rig *rig, const char *tables, const char *rows);
/* Gives up the lock. */
void rig_reconnect(Rig *rig);
void rig_begin(Rig *rig);
void rig_commit(Rig *rig);
/* In the open transaction. */
Fault rig_write(Rig *rig, const RowSet *sets, size_t count);
#define SETS(...) (RowSet[]){__VA_ARGS__}, ARRAY_LEN(((RowSet[]){__VA_ARGS__}))
/* In a transaction of their own; they must fit. */
void rig_apply(Rig *rig, const RowSet *sets, size_t count);
/* Writes a set that must wait for a lock, and checks that a stop request ends the wait. */
void rig_write_until_stopped(Rig *rig, RowSet set);
/* In a transaction where the target allows; to becomes the rig's schema unless there is a fault. */
Fault rig_migrate(Rig *rig, const Schema *to);
void rig_must_migrate(Rig *rig, const Schema *to);
/* "next" of each sequence, with , between them. */
const char *rig_finish(Rig *rig, int64_t margin);
const char *rig_check(Rig *rig, const Schema *schema);
/* A line for each thing that is left out: "check t.positive: its reason". */
const char *rig_left_out(Rig *rig);

/* What read gives, in the form above and sorted as text. */
const char *rig_read(Rig *rig, Target *target, const char *table);
#define assert_rows(rig, table, rows) assert_string_equal(rig_read(rig, (rig)->target, table), rows)
