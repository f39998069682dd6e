/* replay/target/mysql/wire.h: the client library's calls in their non-blocking form, so that a stop
 * request or a silent server ends each wait. */
#pragma once

#include "replay/target/mysql/driver.h"

bool mydb_open_connection(Mydb *db, Error *err);
void mydb_close_connection(Mydb *db);
/* Returns once the first statement is answered. */
bool mydb_send(Mydb *db, Slice sql, Error *err);
/* Moves to the next statement's answer. */
bool mydb_next_answer(Mydb *db, Error *err);
/* The next row, or NULL at the end, where mydb_end_rows tells whether that was an error. */
MYSQL_ROW mydb_fetch(Mydb *db, MYSQL_RES *result);
bool mydb_end_rows(Mydb *db, MYSQL_RES *result, Error *err);
/* Many statements may go in one query only while this is on. */
bool mydb_allow_multi_statements(Mydb *db, bool on, Error *err);
