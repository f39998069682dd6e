/* tools/synth/model/client.h: runs SQL on a target through the database's own client library, and
 * none of tailrace's drivers. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum { SQL_SQLITE, SQL_POSTGRES, SQL_MYSQL } ClientKind;

typedef struct Client Client;

/* A query's answer. SQL's NULL is NULL. SQLite's blobs are spelled \x00ff, and its floats in 17
 * digits. */
typedef struct {
    const char **values; /* row after row */
    size_t rows, columns;
} Answer;

/* location is a postgres:// URL, mysql://user[:password]@host:port/database, or a SQLite file. It
 * connects at the first query. */
Client *client_new(const char *location);
void client_free(Client *client); /* accepts NULL */
ClientKind client_kind(const Client *client);

/* One statement, in which names are in double quotes. out lives in arena, and may be NULL. A
 * failure is ERROR_TRANSIENT, and ends the connection and with it any transaction. */
bool client_query(Client *client, Arena *arena, Answer *out, Error *err, const char *fmt, ...)
    __attribute__((format(printf, 5, 6)));

static inline const char **answer_row(const Answer *answer, size_t row)
{
    return answer->values + row * answer->columns;
}
