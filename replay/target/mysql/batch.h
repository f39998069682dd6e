/* replay/target/mysql/batch.h: many statements to a round trip, each with the number of rows that
 * it must find. The server stops at the first that fails. */
#pragma once

#include "replay/target/mysql/driver.h"

typedef struct {
    size_t set;
    const Table *table;
    uint64_t least, most;
    size_t warnings; /* if not 0, it runs outside strict mode, and may give only this many */
} MydbExpectation;

/* Zeroed, but for db and fault, it is ready. */
typedef struct {
    Mydb *db;
    Fault *fault;
    Buffer sql;
    MydbExpectation *expected;
    size_t count;
} MydbBatch;

/* The size in bytes that a statement of many rows should not pass. */
size_t mydb_batch_size(const Mydb *db);
/* Both do nothing once there is a fault. The first may take over the memory of sql. */
bool mydb_batch_add(MydbBatch *batch, Buffer *sql, MydbExpectation expected, Error *err);
bool mydb_batch_flush(MydbBatch *batch, Error *err);
void mydb_batch_free(MydbBatch *batch);
