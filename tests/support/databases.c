#include "tests/support/databases.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"
#include "tools/synth/model/observe.h"

#define OWNER_PASSWORD "owner-secret"

typedef struct {
    Database database;
    PGconn *postgres;
    MYSQL *mysql;
    sqlite3 *sqlite;
    bool dropped;
} Held;

/* The parts of scheme://user[:password]@host:port/database[?query]. */
typedef struct {
    const char *scheme, *user, *password, *host, *query;
    unsigned port;
} Server;

static Held **held;
static size_t held_count;
static pid_t holder;

const char *database_kind_name(DatabaseKind kind)
{
    static const char *const names[] = {"sqlite", "postgres", "postgres owner", "mysql"};

    return names[kind];
}

bool database_is_postgres(const Database *database)
{
    return database->kind == DATABASE_POSTGRES || database->kind == DATABASE_POSTGRES_OWNER;
}

static const char *server_url(DatabaseKind kind)
{
    return env_need(kind == DATABASE_MYSQL ? "TEST_MYSQL_URL" : "TEST_POSTGRES_URL");
}

static const char *take(const char **rest, const char *ends)
{
    size_t size = strcspn(*rest, ends);
    const char *part = env_text("%.*s", (int)size, *rest);

    *rest += size;
    return part;
}

static Server split_url(const char *url)
{
    Server server = {.scheme = take(&url, ":")};

    require(text_starts_with(url, "://") && strchr(url, '@'));
    url += strlen("://");
    server.user = take(&url, ":@");
    url += *url == ':';
    server.password = take(&url, "@");
    url++;
    server.host = take(&url, ":/");
    require(*url++ == ':');
    server.port = (unsigned)strtoul(take(&url, "/"), NULL, 10);
    server.query = url + strcspn(url, "?");
    return server;
}

static const char *join_url(Server server, const char *name)
{
    return env_text("%s://%s%s%s@%s:%u/%s%s", server.scheme, server.user,
                    *server.password ? ":" : "", server.password, server.host, server.port, name,
                    server.query);
}

static void put_value(const char *value, size_t column, Buffer *rows)
{
    buffer_printf(rows, "%s%s", column ? "|" : "\n", value ? value : "NULL");
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

static const char *run_postgres(Held *h, const char *sql, Buffer *rows)
{
    if (!h->postgres) {
        h->postgres = PQconnectdb(h->database.url);
        PQsetNoticeProcessor(h->postgres, ignore_notice, NULL);
        PQclear(PQexec(h->postgres, "SET timezone = UTC; SET datestyle = ISO;"
                                    "SET intervalstyle = postgres; SET extra_float_digits = 1;"
                                    "SET client_encoding = UTF8; SET bytea_output = hex"));
    }
    PGresult *result = PQexec(h->postgres, sql);
    ExecStatusType status = PQresultStatus(result);
    for (int row = 0; row < PQntuples(result); row++)
        for (int i = 0; i < PQnfields(result); i++)
            put_value(PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i), i, rows);
    PQclear(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_OUT)
        return NULL;
    return env_text("%s", PQerrorMessage(h->postgres));
}

static bool connect_mysql(Held *h)
{
    Server server = split_url(h->database.url);

    h->mysql = mysql_init(NULL);
    mysql_options(h->mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(h->mysql, MYSQL_INIT_COMMAND,
                  "SET time_zone = '+00:00', sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'");
    return mysql_real_connect(h->mysql, server.host, server.user, server.password, h->database.name,
                              server.port, NULL, CLIENT_MULTI_STATEMENTS);
}

static const char *run_mysql(Held *h, const char *sql, Buffer *rows)
{
    int status = (h->mysql || connect_mysql(h)) && mysql_query(h->mysql, sql) == 0 ? 0 : 1;

    for (; status == 0; status = mysql_next_result(h->mysql)) {
        MYSQL_RES *result = mysql_store_result(h->mysql);

        buffer_truncate(rows, 0);
        for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));)
            for (unsigned i = 0; i < mysql_num_fields(result); i++)
                put_value(row[i], i, rows);
        mysql_free_result(result);
    }
    return status < 0 ? NULL : env_text("%s", mysql_error(h->mysql));
}

static const char *run_sqlite(Held *h, const char *sql, Buffer *rows)
{
    int status = SQLITE_DONE;

    if (!h->sqlite) {
        require(sqlite3_open(h->database.name, &h->sqlite) == SQLITE_OK);
        sqlite3_busy_timeout(h->sqlite, 30000);
    }
    while (*sql && status == SQLITE_DONE) {
        sqlite3_stmt *statement;

        if (sqlite3_prepare_v2(h->sqlite, sql, -1, &statement, &sql) != SQLITE_OK)
            return env_text("%s", sqlite3_errmsg(h->sqlite));
        if (!statement)
            continue;
        buffer_truncate(rows, 0);
        while ((status = sqlite3_step(statement)) == SQLITE_ROW)
            for (int i = 0; i < sqlite3_column_count(statement); i++)
                put_value((const char *)sqlite3_column_text(statement, i), i, rows);
        sqlite3_finalize(statement);
    }
    return status == SQLITE_DONE ? NULL : env_text("%s", sqlite3_errmsg(h->sqlite));
}

static const char *run(Database *database, const char *sql, const char **text)
{
    Held *h = (Held *)database;
    Buffer rows = {0};
    const char *refusal;

    if (database_is_postgres(database))
        refusal = run_postgres(h, sql, &rows);
    else if (database->kind == DATABASE_MYSQL)
        refusal = run_mysql(h, sql, &rows);
    else
        refusal = run_sqlite(h, sql, &rows);
    *text = env_text("%s", buffer_text(&rows) + (rows.size > 0));
    buffer_free(&rows);
    return refusal;
}

const char *database_refusal(Database *database, const char *sql)
{
    const char *rows;

    return run(database, sql, &rows);
}

const char *database_sql(Database *database, const char *fmt, ...)
{
    const char *rows;
    va_list args;

    va_start(args, fmt);
    const char *sql = env_vtext(fmt, args);
    va_end(args);
    const char *refusal = run(database, sql, &rows);
    if (refusal)
        stop_test("%s: %s: %s", database_kind_name(database->kind), sql, refusal);
    return rows;
}

void database_hang_up(Database *database)
{
    Held *h = (Held *)database;

    PQfinish(h->postgres);
    if (h->mysql)
        mysql_close(h->mysql);
    sqlite3_close(h->sqlite);
    *h = (Held){.database = *database, .dropped = h->dropped};
}

/* Runs sql outside the database, and returns any complaint. */
static const char *administer(const Database *database, const char *sql)
{
    Held server = {.database = {.kind = database->kind, .url = server_url(database->kind)}};
    const char *refusal = database_refusal(&server.database, sql);

    database_hang_up(&server.database);
    return refusal;
}

void database_drop(Database *database)
{
    Held *h = (Held *)database;

    database_hang_up(database);
    if (h->dropped || database->kind == DATABASE_SQLITE)
        return;
    h->dropped = true;
    if (database->kind == DATABASE_MYSQL)
        administer(database,
                   env_text("SET lock_wait_timeout = 5; DROP DATABASE %s", database->name));
    else
        administer(database, env_text("DROP DATABASE %s WITH (FORCE)", database->name));
    if (database->kind == DATABASE_POSTGRES_OWNER)
        administer(database, env_text("DROP ROLE %s", database->name));
}

static void drop_all(void)
{
    for (size_t i = 0; getpid() == holder && i < held_count; i++)
        database_drop(&held[i]->database);
}

static void create(Database *database)
{
    Server server = split_url(server_url(database->kind));
    Random random = random_from_system();
    const char *name = env_text("tailrace_test_%016" PRIx64, random_next(&random));
    const char *options =
        database->kind == DATABASE_MYSQL ? "" : "TEMPLATE template0 ENCODING UTF8";
    const char *refusal = NULL;

    database->name = name;
    database->admin_url = join_url(server, name);
    if (database->kind == DATABASE_POSTGRES_OWNER) {
        refusal = administer(database,
                             env_text("CREATE ROLE %s LOGIN PASSWORD '" OWNER_PASSWORD "'", name));
        options = env_text("%s OWNER %s", options, name);
        server.user = name;
        server.password = OWNER_PASSWORD;
    }
    database->url = join_url(server, name);
    if (refusal ||
        (refusal = administer(database, env_text("CREATE DATABASE %s %s", name, options))))
        stop_test("cannot make a database: %s", refusal);
}

Database *database_new(DatabaseKind kind)
{
    Database database = {.kind = kind};

    if (kind == DATABASE_SQLITE)
        database.name = database.url = database.admin_url =
            env_text("%s/target.db", env_temp_dir());
    else
        create(&database);
    if (!holder) {
        holder = getpid();
        atexit(drop_all);
    }
    Held *h = mem_alloc(1, sizeof *h);
    h->database = database;
    ARRAY_PUSH(held, held_count, h);
    return &h->database;
}

Target *database_target(const Database *database)
{
    Error err = {0};
    Target *target = target_open(database->url, &err);

    require_ok(target && target->ops->connect(target, &err), err);
    return target;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Takes the lines of the COPY that is open. */
static json_t *hash_copy(PGconn *conn)
{
    char **lines = NULL, *line;
    size_t count = 0;
    Buffer text = {0};

    for (int size; (size = PQgetCopyData(conn, &line, 0)) > 0;) {
        line[size - 1] = '\0';
        ARRAY_PUSH(lines, count, line);
    }
    for (PGresult *result; (result = PQgetResult(conn));)
        PQclear(result);
    if (count)
        qsort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&text, "%s\n", lines[i]);
        PQfreemem(lines[i]);
    }
    DigestText digest = digest_text(buffer_slice(&text));
    buffer_free(&text);
    free(lines);
    return json_pack("{sIss}", "rows", (json_int_t)count, "sha256", digest.text);
}

/* By the recipe that made each chain's expected.json, with none of the code under test. */
static json_t *copy_tables(Database *database)
{
    json_t *tables = json_object();
    char *list = mem_strdup(database_sql(
        database,
        "SELECT nspname || '.' || relname || chr(1) || format('COPY (SELECT %%s FROM ONLY %%s)"
        " TO STDOUT', string_agg(quote_ident(attname), ', ' ORDER BY attname COLLATE \"C\"),"
        " c.oid::regclass) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
        " JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped"
        " WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema)'"
        " AND relname !~ '^(tailrace|sluice)_' GROUP BY nspname, relname, c.oid"));
    char *rest = list;

    while (rest && *rest) {
        const char *name = strsep(&rest, "\1");

        database_sql(database, "%s", strsep(&rest, "\n"));
        json_object_set_new(tables, name, hash_copy(((Held *)database)->postgres));
    }
    free(list);
    return tables;
}

static json_t *read_tables(const Database *database)
{
    Client *client = client_new(database->url);
    Observation seen;
    Error err = {0};
    bool ok = observe(client, OBSERVE_HASHES, &seen, &err);
    json_t *tables = json_incref(seen.tables);

    observation_free(&seen);
    client_free(client);
    require_ok(ok, err);
    return tables;
}

static json_t *wanted_tables(const char *directory, const char *link_id)
{
    json_t *links = json_load_file(env_text("%s/expected.json", directory), 0, NULL);
    json_t *link, *tables = NULL;
    size_t i;

    json_array_foreach(links, i, link)
    {
        const char *id = json_string_value(json_object_get(link, "backup_id"));

        if (!link_id || (id && text_starts_with(id, link_id)))
            tables = json_object_get(link, "tables");
    }
    json_incref(tables);
    json_decref(links);
    if (!tables)
        stop_test("%s/expected.json has no link %s", directory, link_id ? link_id : "at all");
    return tables;
}

const char *database_difference(Database *database, const char *directory, const char *link_id)
{
    json_t *wanted = wanted_tables(directory, link_id);
    json_t *found = database_is_postgres(database) ? copy_tables(database) : read_tables(database);
    Buffer lines = {0};
    const char *difference =
        expected_compare(wanted, found, &lines) ? NULL : env_text("%s", buffer_text(&lines));

    buffer_free(&lines);
    json_decref(wanted);
    json_decref(found);
    return difference;
}

void database_assert_expected(Database *database, const char *directory, const char *link_id)
{
    const char *difference = database_difference(database, directory, link_id);

    if (difference)
        stop_test("%s differs from %s:\n%s", database_kind_name(database->kind), directory,
                  difference);
}
