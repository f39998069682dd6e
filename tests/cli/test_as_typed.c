/* Arguments as people type or paste them. Each works, or is refused with the right spelling. */
#include "base/text.h"
#include "replay/target/location.h"
#include "store/url.h"
#include "tests/cli/scene.h"
#include "tests/support/databases.h"

/* Each runs in a directory of its own, where $S and $ROTATED are stores. With a database, $USER,
 * $PASSWORD, $HOST, $PORT and $NAME are the parts of its URL, and it must end with the chain's
 * rows. */
typedef struct {
    const char *name;
    const char *line; /* in which "tailrace" is the program */
    int status;
    const char *says, *never_says;
    DatabaseKind database;
} Case;

#define PG .database = DATABASE_POSTGRES_OWNER
#define MY .database = DATABASE_MYSQL

/* clang-format off */
static const Case cases[] = {
    {"libpq's keywords", "tailrace restore $S \"host=$HOST port=$PORT user=$USER "
     "password='$PASSWORD' dbname = $NAME\"", 0, "restored", PG},
    {"libpq's keywords, ending in .db", "tailrace restore $S \"host=$HOST port=$PORT user=$USER "
     "password='$PASSWORD' dbname=$NAME application_name=a.db\"", 0, "restored", PG},
    {"a scheme in capitals", "tailrace restore $S POSTGRES://$USER:$PASSWORD@$HOST:$PORT/$NAME", 0,
     "restored", PG},
    {"SQLAlchemy's URL", "tailrace restore $S postgresql+psycopg://$USER:$PASSWORD@$HOST:$PORT/$NAME",
     0, "restored", PG},
    {"sluice's MySQL DSN", "tailrace restore $S \"$USER:$PASSWORD@tcp($HOST:$PORT)/$NAME"
     "?parseTime=true&loc=Europe%2FOslo\"", 0, "restored", MY},
    {"a character set", "tailrace restore $S \"MySQL://$USER:$PASSWORD@$HOST:$PORT/$NAME"
     "?charset=utf8mb4&sslMode=PREFERRED\"", 0, "restored", MY},
    {"an open quote", "tailrace restore $S \"host=h password='hunter2 dbname=a.db\"", 2,
     "single quotes", "hunter2"},
    {"a mistyped keyword", "tailrace restore $S 'hots=h password=hunter2 dbname=a.db'", 2,
     "postgres://", "hunter2"},
    {"a login with no scheme", "tailrace restore $S u:hunter2@h/a.db", 2, "postgres://", "hunter2"},
    {"a file URL", "tailrace restore $S file://$PWD/a.db && test -s a.db", 0, "restored"},

    {"the catalog itself", "tailrace restore $S/lineage.json a.db", 0, "restored"},
    {"the catalog in a file URL", "tailrace verify file://$S/lineage.json", 0, "ok:"},
    {"a manifest", "tailrace restore $S/manifest.json a.db", 2, "holds lineage.json: /"},
    {"the manifests' folder", "tailrace restore $S/manifests/ a.db", 2, "only a part of a chain"},
    {"a segment's folder", "tailrace follow $ROTATED/seg-* a.db", 2, "only a part of a chain"},
    {"a segment as the current directory", "D=$PWD; cd $ROTATED/seg-* && tailrace restore . $D/a.db",
     2, "holds lineage.json: /"},
    {"a home directory in quotes", "tailrace verify '~/backups'", 2, "only a shell expands ~"},
    {"a bucket's ARN", "tailrace verify arn:aws:s3:::b/p", 2, "'s3://b/p'"},

    {"days in words", "tailrace restore $S a.db --until '1 day ago'", 0, "(0/1000100)"},
    {"an hour in words", "tailrace changes $S --since 'an hour and 5 mins ago'", 0, ""},
    {"months", "tailrace restore $S a.db --until '2 months ago'", 2, "\"60 days ago\""},
    {"yesterday", "tailrace restore $S a.db --until yesterday", 2, "\"1 day ago\""},
    {"a delay in words", "tailrace follow $S a.db --once --apply-delay '2 Hours'", 0, "seeded"},
    {"a bare date", "tailrace restore $S a.db --until 2026-01-01", 2, "2026-01-01T23:59:59Z"},
    {"a date with slashes", "tailrace restore $S a.db --until 02/03/2026", 2, "year first"},

    {"AWS's --endpoint-url", "tailrace verify $S --endpoint-url http://127.0.0.1:1", 0, "ok:"},
    {"AWS's --profile", "tailrace verify $S --profile backups", 2, "AWS_PROFILE="},
    {"psql's --host", "tailrace restore $S --host h", 2, "postgres://USER@HOST"},
    {"pgBackRest's --target-time", "tailrace restore $S a.db --target-time x", 2, "--until"},
    {"a dash from a word processor", "tailrace follow $S a.db –once", 2, "--once"},

    {"a mistyped table to leave out", "tailrace restore $S a.db --exclude-table custmers", 0,
     "--exclude-table custmers matches no table that the chain describes; did you mean customers?"},
    {"a mistyped table among others", "tailrace follow $S a.db --once --table log,custmers", 0,
     "--table custmers matches no table", "--table log"},
    {"the same for changes", "tailrace changes $S --table log,custmers", 0,
     "--table custmers matches no table"},
    {"the same for check", "tailrace check $S --exclude-table 'tmp_*'", 0,
     "--exclude-table tmp_* matches no table"},

    {"part of a variable's name", "TAILRACE_DELAY=2d tailrace follow $S a.db --once", 0,
     "TAILRACE_DELAY is ignored; did you mean TAILRACE_APPLY_DELAY?"},
    {"a variable in the plural", "TAILRACE_EXCLUDE_TABLES=log tailrace restore $S a.db", 0,
     "did you mean TAILRACE_EXCLUDE_TABLE?"},
    {"a variable in lower case", "tailrace_until=id:0 tailrace restore $S a.db", 0,
     "did you mean TAILRACE_UNTIL?"},
    {"a passphrase that no flag names", "TAILRACE_PASSPHRASE=hunter2 tailrace verify $S", 0,
     "--passphrase-env TAILRACE_PASSPHRASE", "hunter2"},
    {"variables that mean something", "TAILRACE_INTERVAL=5s TAILRACE_SERVICE_HOST=h "
     "TAILRACE_KEY=k tailrace verify $S --passphrase-env TAILRACE_KEY", 3, "not encrypted", "ignored"},
    {"an environment file from Windows", "TAILRACE_STORE=$(printf '%s\\r' $S) "
     "TAILRACE_TABLE='\"log\" ' tailrace restore a.db", 0, "seeded 1 table"},
};
/* clang-format on */

static Scene shop;

static const char *variables_of(const Database *database)
{
    const char *login = url_after_scheme(database->url), *at = strrchr(login, '@');
    const char *colon = memchr(login, ':', (size_t)(at - login));
    Arena arena = {0};
    Url url;

    require(url_parse(env_text("db://%s", at + 1), &arena, &url));
    const char *text =
        env_text("USER=%.*s PASSWORD=%.*s HOST=%s PORT=%d NAME=%s",
                 (int)((colon ? colon : at) - login), login, colon ? (int)(at - colon - 1) : 0,
                 colon ? colon + 1 : "", url.host, url.port, url.path + 1);
    arena_free(&arena);
    return text;
}

static void run_case(void **state)
{
    const Case *c = *state;
    Database *database = c->database ? database_new(c->database) : NULL;
    const char *directory = env_temp_dir();
    Buffer output = {0};
    int status = env_shell(&output, "cd %s; PATH=\"$TEST_BUILD_DIR:$PATH\" S=%s %s; %s", directory,
                           shop.store, database ? variables_of(database) : "", c->line);

    assert_contains(buffer_text(&output), c->says);
    assert_int_equal(status, c->status);
    if (c->never_says)
        assert_null(strstr(buffer_text(&output), c->never_says));
    if (database)
        assert_string_equal(database_sql(database, "SELECT count(*) FROM log"), "3");
    if (database || status != 0)
        assert_string_equal(shell("ls %s", directory), "");
    buffer_free(&output);
}

typedef struct {
    const char *name, *means;
} Spelling;

static const Spelling spellings[] = {
    {"dbname=shop schema=eu password='a b\\'c'",
     "postgres:///?dbname=shop&schema=eu&password=a%20b%27c"},
    {"jdbc:postgresql://h/shop?user=u", "postgresql://h/shop?user=u"},
    {" postgres://h/shop\r\n", "postgres://h/shop"},
    {"u:p@ss/w:rd@tcp(h:3307)/shop", "mysql://u:p%40ss%2Fw%3Ard@h:3307/shop"},
    {"u@unix(/run/my.sock)/shop?tls=false", "mysql://u@/shop?tls=false&socket=%2Frun%2Fmy.sock"},
    {"mysql://u@tcp([::1]:3306)/shop", "mysql://u@[::1]:3306/shop"},
    {"tcp(h)/shop", "mysql://h/shop"},
    {"SQLite3:shop", "shop"},
    {"env=prod/me@home.db", "env=prod/me@home.db"},
};

static void read_spelling(void **state)
{
    const Spelling *spelling = *state;
    TargetLocation location;
    Arena arena = {0};
    Error err;

    require_ok(target_location_parse(spelling->name, &arena, &location, &err), err);
    assert_string_equal(location.text, spelling->means);
    arena_free(&arena);
}

int main(void)
{
    Scene rotated = scene_new("table t(id int pk); full; insert t id=1; link; rotate", NULL);

    setenv("ROTATED", rotated.store, 1);
    scene_free(&rotated);
    shop = scene_new(scene_shop, NULL);
    int failed = RUN_TABLE(cases, run_case) + RUN_TABLE(spellings, read_spelling);
    scene_free(&shop);
    return failed;
}
