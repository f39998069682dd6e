#include "replay/target/mysql/statement.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/timefmt.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sql.h"
#include "replay/target/mysql/wire.h"

/* MySQL's own numbers, which MariaDB's headers lack. */
enum { MYSQL_CHECK_VIOLATED = 3819, MYSQL_IDLE_DISCONNECT = 4031, MYSQL_BEYOND_TIME_LIMIT = 3024 };

/* The servers pass on this number from their file layer. */
enum { SERVER_FILE_WRITE = 3 };

static const struct {
    unsigned numbers[12];
    ErrorKind kind;
    const char *hint;
} meanings[] = {
    {{CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_UNKNOWN_HOST, CR_IPSOCK_ERROR},
     ERROR_TRANSIENT,
     "check the host and the port, and that the server is running"},
    {{CR_SERVER_GONE_ERROR, CR_SERVER_LOST, CR_SERVER_LOST_EXTENDED, ER_SERVER_SHUTDOWN,
      ER_CONNECTION_KILLED, ER_QUERY_INTERRUPTED, MYSQL_IDLE_DISCONNECT, ER_NET_READ_ERROR,
      ER_NET_READ_INTERRUPTED, ER_NET_ERROR_ON_WRITE, ER_NET_WRITE_INTERRUPTED},
     ERROR_TRANSIENT,
     "check that the server is running"},
    {{ER_CON_COUNT_ERROR, ER_TOO_MANY_USER_CONNECTIONS, ER_USER_LIMIT_REACHED, ER_OUTOFMEMORY,
      ER_OUT_OF_RESOURCES, ER_STATEMENT_TIMEOUT, MYSQL_BEYOND_TIME_LIMIT},
     ERROR_TRANSIENT,
     "check the server's limits"},
    {{ER_LOCK_DEADLOCK, ER_LOCK_WAIT_TIMEOUT, ER_CHECKREAD, ER_TABLE_DEF_CHANGED},
     ERROR_TRANSIENT,
     "look for a session that holds locks on the target's tables"},
    {{ER_DISK_FULL, ER_RECORD_FILE_FULL, ER_ERROR_ON_WRITE, ER_GET_ERRNO, ER_ERROR_DURING_COMMIT,
      SERVER_FILE_WRITE},
     ERROR_TRANSIENT,
     "check the server's disk and its free space"},
    {{ER_OPTION_PREVENTS_STATEMENT, ER_READ_ONLY_MODE},
     ERROR_TRANSIENT,
     "the server must not be read-only for this user"},
    {{ER_ACCESS_DENIED_ERROR, ER_ACCESS_DENIED_NO_PASSWORD_ERROR, ER_HOST_NOT_PRIVILEGED},
     ERROR_FAILED,
     "check the user and the password, in the URL or in MYSQL_PWD"},
    {{ER_BAD_DB_ERROR}, ERROR_FAILED, "make it first, with CREATE DATABASE"},
    {{CR_SSL_CONNECTION_ERROR},
     ERROR_FAILED,
     "check ssl-mode, ssl-ca and the server's certificate"},
    {{ER_DBACCESS_DENIED_ERROR, ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR,
      ER_SPECIFIC_ACCESS_DENIED_ERROR},
     ERROR_FAILED,
     "check that the database exists, and GRANT ALL on it to this user"},
    {{ER_BINLOG_CREATE_ROUTINE_NEED_SUPER},
     ERROR_FAILED,
     "a server with a binary log lets only SUPER drop or make a trigger: set "
     "log_bin_trust_function_creators = 1 on it"},
    {{ER_NO_SUCH_TABLE, ER_BAD_FIELD_ERROR}, ERROR_REFUSED, HINT_CHANGED_BY_HAND},
};

bool mydb_is_client_error(unsigned number)
{
    return (number >= CR_MIN_ERROR && number <= CR_MAX_ERROR) ||
           (number >= CER_MIN_ERROR && number <= CER_MAX_ERROR);
}

bool mydb_fail(Mydb *db, Error *err)
{
    unsigned number = db->last_error = mysql_errno(db->handle);
    bool is_clients = mydb_is_client_error(number);
    ErrorKind kind = is_clients ? ERROR_FAILED : ERROR_REFUSED;
    const char *hint = is_clients ? "check that the URL names a MySQL or MariaDB server"
                                  : HINT_EXCLUDE_OR_SOURCE_KIND;

    snprintf(db->last_message, sizeof db->last_message, "%s", mysql_error(db->handle));
    for (size_t i = 0; i < ARRAY_LEN(meanings); i++)
        for (size_t k = 0; k < ARRAY_LEN(meanings[i].numbers); k++)
            if (number && meanings[i].numbers[k] == number) {
                kind = meanings[i].kind;
                hint = meanings[i].hint;
            }
    /* In a session that once worked, any fault of the client's is a broken connection. */
    if (is_clients && db->packet_limit_bytes)
        kind = ERROR_TRANSIENT;
    if (kind == ERROR_TRANSIENT && db->transaction != MYDB_OUTSIDE)
        db->transaction = MYDB_LOST;
    if (is_clients && !stop_check(err))
        return false;
    if (db->silent_ms)
        return FAIL(err, ERROR_TRANSIENT,
                    "check the server and the network, or raise --target-timeout",
                    "%s: the connection gave no sign of life for %s", db->url.shown,
                    duration_format(db->silent_ms).text);
    return FAIL(err, kind, hint, "%s: %s", db->url.shown, db->last_message);
}

bool mydb_fault(const Mydb *db, Fault *fault)
{
    switch (db->last_error) {
    case ER_DUP_ENTRY:
    case ER_DUP_ENTRY_WITH_KEY_NAME:
    case ER_DUP_UNIQUE:
        fault_describe(fault, FAULT_CONFLICT, "%s", db->last_message);
        return true;
    case ER_BAD_NULL_ERROR:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_INVALID_USE_OF_NULL:
    case ER_WARN_NULL_TO_NOTNULL:
    case ER_CONSTRAINT_FAILED:
    case MYSQL_CHECK_VIOLATED:
        fault_describe(fault, FAULT_CONSTRAINT, "%s", db->last_message);
        return true;
    default:
        return false;
    }
}

/* A quote or a backslash is doubled. */
void mydb_string(Slice text, Buffer *out)
{
    size_t start = 0;

    buffer_putc(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];

        if (c != '\'' && c != '\\' && c != '\0')
            continue;
        buffer_append(out, text.data + start, i - start);
        buffer_append(out, c ? (char[]){c, c} : "\\0", 2);
        start = i + 1;
    }
    if (start < text.size)
        buffer_append(out, text.data + start, text.size - start);
    buffer_putc(out, '\'');
}

void mydb_vformat(Buffer *out, const char *fmt, va_list arguments)
{
    for (; *fmt; fmt++) {
        if (*fmt != '%') {
            buffer_putc(out, *fmt);
            continue;
        }
        const char *text = va_arg(arguments, const char *);
        if (*++fmt == 'N')
            sql_name(text, out);
        else if (*fmt == 'S')
            mydb_string(slice_of(text ? text : ""), out);
        else
            buffer_puts(out, text);
    }
}

void mydb_format(Buffer *out, const char *fmt, ...)
{
    va_list arguments;

    va_start(arguments, fmt);
    mydb_vformat(out, fmt, arguments);
    va_end(arguments);
}

static bool execute(Mydb *db, Arena *arena, Names *out, Error *err, const char *fmt,
                    va_list arguments)
{
    Buffer sql = {0};
    const char **cells = NULL;
    size_t count = 0;

    mydb_vformat(&sql, fmt, arguments);
    bool ok = mydb_send(db, buffer_slice(&sql), err);
    if (ok && mysql_field_count(db->handle) > 0) {
        MYSQL_RES *result = mysql_use_result(db->handle);

        for (MYSQL_ROW row; out && (row = mydb_fetch(db, result));)
            for (unsigned i = 0; i < mysql_num_fields(result); i++)
                ARRAY_PUSH(cells, count, arena_strdup(arena, row[i] ? row[i] : ""));
        ok = mydb_end_rows(db, result, err);
    }
    if (out)
        *out = (Names){arena_copy(arena, cells, count, sizeof *cells), count};
    free(cells);
    buffer_free(&sql);
    return ok;
}

bool mydb_run(Mydb *db, Error *err, const char *fmt, ...)
{
    va_list arguments;

    va_start(arguments, fmt);
    bool ok = execute(db, NULL, NULL, err, fmt, arguments);
    va_end(arguments);
    return ok;
}

bool mydb_query(Mydb *db, Arena *arena, Names *out, Error *err, const char *fmt, ...)
{
    va_list arguments;

    va_start(arguments, fmt);
    bool ok = execute(db, arena, out, err, fmt, arguments);
    va_end(arguments);
    return ok;
}
