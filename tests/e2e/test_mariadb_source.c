/* The real chain from MariaDB ends equal to the source's dump, on every target. */
#include "tests/e2e/program.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

/* A column of members, and how each database is asked for it in one common spelling. */
typedef struct {
    const char *mariadb, *postgres, *sqlite;
} Spelling;

#define PLAIN(sql)    \
    {                 \
        sql, sql, sql \
    }

static const Spelling columns[] = {
    PLAIN("name"),
    PLAIN("karma"),
    PLAIN("views"),
    {"admin", "admin::int", "admin"},
    PLAIN("role"),
    {"perms", "array_to_string(perms, ',')", "perms"},
    {"lpad(bin(flags), 5, '0')", "flags", "flags"},
    PLAIN("credit"),
    PLAIN("CASE score WHEN 0.1 THEN 'tenth' WHEN 1e300 THEN 'vast' END"),
    PLAIN("born"),
    PLAIN("seen"),
    {"floor(unix_timestamp(changed) * 1000)", "(extract(epoch FROM changed) * 1000)::bigint",
     "strftime('%s', changed) || substr(strftime('%f', changed), 4)"},
    PLAIN("idle"),
    {"lower(hex(avatar))", "encode(avatar, 'hex')", "nullif(lower(hex(avatar)), '')"},
    PLAIN("prefs"),
    PLAIN("since"),
};

static const char *const queries[] = {
    "SELECT page, n FROM hits ORDER BY n",
    "SELECT id, \"member\", body FROM posts ORDER BY id",
    "SELECT id FROM scratch ORDER BY id",
};

static const char *source_from_dump(void)
{
    const char *source = standby_new(ON_MARIADB);
    Buffer dump = {0};

    env_read_file(env_chain("mariadb/final/dump.sql"), &dump);
    /* The first line speaks to the client, not the server. */
    const char *statements = strchr(buffer_text(&dump), '\n');
    require(statements);
    standby_sql(source, env_text("%s DO 0", statements));
    buffer_free(&dump);
    return source;
}

static const char *read_column(const Spelling *column, const char *standby)
{
    StandbyKind kind = standby_kind(standby);
    const char *sql = kind == ON_MARIADB  ? column->mariadb
                      : kind == ON_SQLITE ? column->sqlite
                                          : column->postgres;

    return standby_sql(standby, env_text("SELECT id, %s FROM members ORDER BY id", sql));
}

static void equals_the_dump(const Scenario *s, const char *standby)
{
    const char *source = source_from_dump();

    for (int run = 0; run < 2; run++)
        tailrace(0, "follow --once '%s' %s", env_chain(s->subject), standby);
    assert_string_equal(standby_sql(source, "SELECT count(*) FROM members"), "3");
    for (size_t i = 0; i < ARRAY_LEN(columns); i++)
        assert_string_equal(read_column(&columns[i], standby), read_column(&columns[i], source));
    for (size_t i = 0; i < ARRAY_LEN(queries); i++)
        assert_string_equal(standby_sql(standby, queries[i]), standby_sql(source, queries[i]));
    tailrace(0, "audit '%s' %s", env_chain(s->subject), standby);
}

static void run_script(const char *database, const char *path)
{
    Buffer script = {0};

    env_read_file(env_chain(path), &script);
    standby_sql(database, env_text("%s SET sql_mode = 'ANSI_QUOTES'", buffer_text(&script)));
    buffer_free(&script);
}

/* The chain was written while these scripts ran, so running them again gives its source. */
static void declares_what_its_source_did(const Scenario *s, const char *standby)
{
    static const char *const tables[] = {"dates",   "labels", "latin",  "docs",
                                         "numbers", "hosts",  "prices", "lone"};
    const char *source = standby_new(ON_MARIADB);

    standby_sql(source, "ALTER DATABASE CHARACTER SET utf8mb4");
    standby_sql(standby, "ALTER DATABASE CHARACTER SET utf8mb4; SET sql_mode = 'ANSI_QUOTES'");
    run_script(source, "mariadb-declarations/first.sql");
    run_script(source, "mariadb-declarations/then.sql");
    assert_null(strstr(tailrace(0, "restore '%s' %s", env_chain(s->subject), standby), "left out"));
    for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
        const char *definition = env_text("SHOW CREATE TABLE %s", tables[i]);
        const char *rows = env_text("SELECT * FROM %s ORDER BY %s", tables[i],
                                    i + 1 < ARRAY_LEN(tables) ? "id" : "a");

        assert_string_equal(standby_sql(standby, definition), standby_sql(source, definition));
        assert_string_equal(standby_sql(standby, rows), standby_sql(source, rows));
    }
    assert_string_equal(standby_sql(standby, "SELECT id FROM labels WHERE e = 'GREEN'"), "5");
    assert_non_null(database_refusal(standby_database(standby), "UPDATE docs SET j = '{'"));
}

static const char *definitions(const char *database)
{
    char *names = mem_strdup(standby_sql(
        database, "SELECT table_name FROM information_schema.tables WHERE table_schema = database()"
                  " AND table_name NOT IN ('tailrace_cursor', 'tailrace_schema') ORDER BY 1"));
    const char *text = standby_sql(
        database, "SELECT trigger_name, event_object_table, action_statement, sql_mode"
                  " FROM information_schema.triggers WHERE trigger_schema = database()");

    for (char *rest = names, *name; (name = strsep(&rest, "\n"));)
        text =
            env_text("%s\n%s", text, standby_sql(database, env_text("SHOW CREATE TABLE %s", name)));
    free(names);
    return text;
}

/* The additions are what a chain does not hold. The chain's own DDL then changes those very tables.
 */
static void a_prepared_one_ends_as_its_source(const Scenario *s, const char *standby)
{
    static const char additions[] =
        "ALTER TABLE labels ADD KEY mine (v), MODIFY id int(5) NOT NULL;"
        "ALTER TABLE numbers MODIFY next int(7) DEFAULT (level + 1);"
        "CREATE VIEW reds AS SELECT id FROM labels WHERE e = 'red' WITH CHECK OPTION;"
        "CREATE TRIGGER tally AFTER INSERT ON labels FOR EACH ROW UPDATE latin SET v = concat(v, "
        "'!')";
    const char *source = standby_new(ON_MARIADB), *both[] = {source, standby};

    for (size_t i = 0; i < ARRAY_LEN(both); i++) {
        standby_sql(both[i], "ALTER DATABASE CHARACTER SET utf8mb4");
        run_script(both[i], "mariadb-declarations/first.sql");
        standby_sql(both[i], additions);
    }
    run_script(source, "mariadb-declarations/then.sql");
    standby_sql(standby,
                "DELETE FROM dates; DELETE FROM labels; DELETE FROM latin; DELETE FROM docs;"
                "DELETE FROM numbers; DELETE FROM hosts; DELETE FROM prices");
    assert_contains(tailrace(0, "check '%s' %s", env_chain(s->subject), standby), "1 will be held");
    tailrace(0, "follow --once '%s' %s", env_chain(s->subject), standby);
    assert_string_equal(standby_sql(standby, "SELECT v FROM latin"), "é");
    assert_null(strstr(tailrace(0, "promote --sequence-margin 0 %s", standby), "left out"));
    assert_string_equal(definitions(standby), definitions(source));
    assert_string_equal(
        standby_sql(standby, "INSERT INTO labels (id) VALUES (9); SELECT v FROM latin"), "é!");
}

int main(void)
{
    static const Scenario scenarios[] = {
        {"mariadb equals its dump", ON_ALL, equals_the_dump, .subject = "mariadb/store"},
        {"mariadb declares what its source did", ON_MARIADB, declares_what_its_source_did,
         .subject = "mariadb-declarations/store"},
        {"a prepared mariadb ends as its source", ON_MARIADB, a_prepared_one_ends_as_its_source,
         .subject = "mariadb-declarations/store"},
    };

    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
