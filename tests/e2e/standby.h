/* tests/e2e/standby.h: a target, named as on the command line, and tests that run on each kind.
 * Strings last until exit. */
#pragma once

#include "tests/support/databases.h"

typedef enum {
    ON_SQLITE = 1 << DATABASE_SQLITE,
    ON_POSTGRES = 1 << DATABASE_POSTGRES,
    ON_POSTGRES_OWNER = 1 << DATABASE_POSTGRES_OWNER,
    ON_MARIADB = 1 << DATABASE_MYSQL,
    ON_ALL = (1 << DATABASE_KIND_COUNT) - 1,
} StandbyKind;

/* An empty one, dropped when the scenario ends. Skips the test if its server is absent. */
const char *standby_new(StandbyKind kind);
Database *standby_database(const char *standby);
StandbyKind standby_kind(const char *standby);
/* As database_sql. */
const char *standby_sql(const char *standby, const char *sql);
/* The names of all its tables, tailrace's too, sorted and joined by commas. */
const char *standby_table_names(const char *standby);

typedef struct Scenario Scenario;
struct Scenario {
    const char *name;
    unsigned kinds;
    void (*run)(const Scenario *scenario, const char *standby);
    const char *subject, *detail; /* for run, where several scenarios share it */
};

/* Runs each scenario as a test for each of its kinds, on a new standby. Returns main's status.
 * TEST_FILTER is a pattern for their names. */
int scenarios_run(const Scenario *scenarios, size_t count);
