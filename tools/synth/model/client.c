#include "tools/synth/model/client.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"

#define SQLITE_PATIENCE_MS 30000

struct Client {
    ClientKind kind;
    char *location;
    sqlite3 *sqlite;
    PGconn *postgres;
    MYSQL *mysql;
};

/* The values of an answer as they arrive. */
typedef struct {
    Arena *arena;
    const char **values;
    size_t count, columns;
} Gathered;

Client *client_new(const char *location)
{
    Client *client = mem_alloc(1, sizeof *client);

    client->location = mem_strdup(location);
    if (text_starts_with(location, "postgres") && strstr(location, "://"))
        client->kind = SQL_POSTGRES;
    else if (text_starts_with(location, "mysql://") || text_starts_with(location, "mariadb://"))
        client->kind = SQL_MYSQL;
    return client;
}

static void hang_up(Client *client)
{
    sqlite3_close(client->sqlite);
    PQfinish(client->postgres);
    if (client->mysql)
        mysql_close(client->mysql);
    *client = (Client){client->kind, client->location};
}

void client_free(Client *client)
{
    if (!client)
        return;
    hang_up(client);
    free(client->location);
    free(client);
}

ClientKind client_kind(const Client *client)
{
    return client->kind;
}

static void gather(Gathered *out, const char *value)
{
    ARRAY_PUSH(out->values, out->count, value ? arena_strdup(out->arena, value) : NULL);
}

static void gather_sqlite(Gathered *out, sqlite3_stmt *statement, int column)
{
    Buffer text = {0};

    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_FLOAT:
        buffer_printf(&text, "%.17g", sqlite3_column_double(statement, column));
        break;
    case SQLITE_BLOB: {
        const unsigned char *bytes = sqlite3_column_blob(statement, column);

        buffer_puts(&text, "\\x");
        for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
            buffer_printf(&text, "%02x", bytes[i]);
        break;
    }
    default:
        break;
    }
    gather(out, text.data ? text.data : (const char *)sqlite3_column_text(statement, column));
    buffer_free(&text);
}

/* Each of these three returns the database's complaint, or NULL. */

static const char *run_sqlite(Client *client, const char *sql, Gathered *out)
{
    sqlite3_stmt *statement;
    int status;

    if (!client->sqlite) {
        if (sqlite3_open_v2(client->location, &client->sqlite, SQLITE_OPEN_READWRITE, NULL))
            return sqlite3_errmsg(client->sqlite);
        sqlite3_busy_timeout(client->sqlite, SQLITE_PATIENCE_MS);
    }
    if (sqlite3_prepare_v2(client->sqlite, sql, -1, &statement, NULL) != SQLITE_OK)
        return sqlite3_errmsg(client->sqlite);
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        out->columns = (size_t)sqlite3_column_count(statement);
        for (size_t i = 0; i < out->columns; i++)
            gather_sqlite(out, statement, (int)i);
    }
    sqlite3_finalize(statement);
    return status == SQLITE_DONE ? NULL : sqlite3_errmsg(client->sqlite);
}

static const char *run_postgres(Client *client, const char *sql, Gathered *out)
{
    if (!client->postgres) {
        client->postgres = PQconnectdb(client->location);
        if (PQstatus(client->postgres) != CONNECTION_OK)
            return PQerrorMessage(client->postgres);
        PQclear(PQexec(client->postgres, "SET client_min_messages = error;"
                                         "SET timezone = UTC; SET datestyle = ISO;"
                                         "SET intervalstyle = postgres; SET extra_float_digits = 1;"
                                         "SET client_encoding = UTF8; SET bytea_output = hex"));
    }
    PGresult *result = PQexec(client->postgres, sql);
    ExecStatusType status = PQresultStatus(result);

    out->columns = (size_t)PQnfields(result);
    for (int row = 0; row < PQntuples(result); row++)
        for (int i = 0; i < PQnfields(result); i++)
            gather(out, PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i));
    PQclear(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
        return NULL;
    return PQerrorMessage(client->postgres);
}

static const char *connect_mysql(Client *client)
{
    char *copy = mem_strdup(strstr(client->location, "://") + strlen("://")), *rest = copy;
    char *password = strsep(&rest, "@"), *user = strsep(&password, ":");
    char *host = strsep(&rest, ":"), *port = strsep(&rest, "/"), *database = strsep(&rest, "?");
    const char *complaint = NULL;

    client->mysql = mysql_init(NULL);
    mysql_options(client->mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(client->mysql, MYSQL_INIT_COMMAND,
                  "SET time_zone = '+00:00', sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'");
    if (!database)
        complaint = "a MySQL URL must be like mysql://user@host:port/database";
    else if (!mysql_real_connect(client->mysql, host, user, password, database,
                                 (unsigned)strtoul(port, NULL, 10), NULL, 0))
        complaint = mysql_error(client->mysql);
    free(copy);
    return complaint;
}

static const char *run_mysql(Client *client, const char *sql, Gathered *out)
{
    const char *complaint = client->mysql ? NULL : connect_mysql(client);

    if (complaint)
        return complaint;
    if (mysql_query(client->mysql, sql) != 0)
        return mysql_error(client->mysql);
    MYSQL_RES *result = mysql_store_result(client->mysql);
    out->columns = mysql_field_count(client->mysql);
    if (!result)
        return out->columns ? mysql_error(client->mysql) : NULL;
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));)
        for (size_t i = 0; i < out->columns; i++)
            gather(out, row[i]);
    mysql_free_result(result);
    return NULL;
}

bool client_query(Client *client, Arena *arena, Answer *out, Error *err, const char *fmt, ...)
{
    static const char *(*const runners[])(Client *, const char *, Gathered *) = {
        [SQL_SQLITE] = run_sqlite, [SQL_POSTGRES] = run_postgres, [SQL_MYSQL] = run_mysql};
    Gathered gathered = {arena};
    va_list args;

    va_start(args, fmt);
    const char *sql = arena_vprintf(arena, fmt, args);
    va_end(args);
    const char *complaint = runners[client->kind](client, sql, &gathered);
    if (out)
        *out = (Answer){arena_copy(arena, gathered.values, gathered.count, sizeof(char *)),
                        gathered.columns ? gathered.count / gathered.columns : 0, gathered.columns};
    free((void *)gathered.values);
    if (!complaint)
        return true;
    error_set(err, ERROR_TRANSIENT, NULL, "%.100s: %s", sql, complaint);
    hang_up(client);
    return false;
}
