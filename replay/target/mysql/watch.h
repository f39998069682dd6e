/* replay/target/mysql/watch.h: a second connection that looks at the statement which the first is
 * waiting for. It tells a long statement from a dead connection, and it cancels DDL that waits for
 * a lock, since the servers' own lock_wait_timeout counts only whole seconds. */
#pragma once

#include "replay/target/mysql/driver.h"

typedef struct MydbWatch MydbWatch;

/* How long to wait for db's answer before the next look. watch is NULL before the first. */
int64_t mydb_watch_interval_ms(const Mydb *db, const MydbWatch *watch);
/* Looks once, for at most limit_ms. Makes *watch if it is NULL. */
bool mydb_watch_sees_life(Mydb *db, MydbWatch **watch, int64_t limit_ms);
void mydb_watch_end(MydbWatch *watch); /* accepts NULL */
