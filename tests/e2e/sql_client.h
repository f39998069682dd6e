/* tests/e2e/sql_client.h: runs what tailrace prints through the database's own program: psql,
 * mariadb or sqlite3. Strings last until exit. */
#pragma once

#include "tests/e2e/program.h"

/* The shell command that runs its input on that database, and stops at the first error. */
const char *sql_client(const char *url);
/* Runs tailrace, and then its output on that database. Both must succeed. Returns tailrace's log.
 */
const char *sql_client_run(const char *url, const char *fmt, ...) PRINTF_LIKE(2);
/* The SQL that the last such call ran. */
const char *sql_client_script(void);
