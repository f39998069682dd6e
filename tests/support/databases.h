/* tests/support/databases.h: fresh, empty databases to replay into. A kind whose server is not
 * given skips the test; any other trouble fails it. Strings last until exit. */
#pragma once

#include "replay/target/target.h"

typedef enum {
    DATABASE_SQLITE,
    DATABASE_POSTGRES,       /* as a superuser */
    DATABASE_POSTGRES_OWNER, /* as an ordinary role that owns the database */
    DATABASE_MYSQL,
    DATABASE_KIND_COUNT,
} DatabaseKind;

typedef struct {
    DatabaseKind kind;
    const char *name;      /* the database's, and its owner's; for SQLite the file's path */
    const char *url;       /* as tailrace takes it */
    const char *admin_url; /* the same database, with every right */
} Database;

const char *database_kind_name(DatabaseKind kind);
bool database_is_postgres(const Database *database);

/* Dropped at exit, unless database_drop came first. A SQLite file is not made until it is used. */
Database *database_new(DatabaseKind kind);
void database_drop(Database *database);

/* Runs statements over a connection that lasts, so a transaction may span calls. Returns the rows
 * of the last: values joined by |, rows by a line feed, NULL as NULL. Names may be in double quotes
 * on every kind. */
const char *database_sql(Database *database, const char *fmt, ...)
    __attribute__((format(printf, 2, 3)));
/* The database's complaint, or NULL if it ran them. */
const char *database_refusal(Database *database, const char *sql);
/* The next statement connects again, as it must after the server ended the session. */
void database_hang_up(Database *database);
/* Open and connected. The caller closes it. */
Target *database_target(const Database *database);

/* How the tables differ from those that expected.json in directory gives for the link whose id
 * starts with link_id, or for the last if that is NULL. NULL if they are equal. */
const char *database_difference(Database *database, const char *directory, const char *link_id);
void database_assert_expected(Database *database, const char *directory, const char *link_id);
