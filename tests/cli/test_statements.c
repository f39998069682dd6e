/* The SQL of diff and undo, run by each database's own client with every key in force. */
#include "base/text.h"
#include "tests/cli/scene.h"
#include "tests/e2e/sql_client.h"
#include "tests/e2e/standby.h"

enum { ON_BOTH = ON_POSTGRES | ON_MARIADB };

#define FAMILY(action)                                                       \
    "table p(id int pk, email varchar(20) not null unique);"                 \
    "table c(id int pk, p int not null references p(id) " action ", v int);" \
    "row p id=1,email=a; row p id=2,email=b; row c id=10,p=1,v=0; row c id=20,p=2,v=0; full;"
#define FAMILY_ROWS \
    "SELECT id, email FROM p UNION ALL SELECT id, concat(p, ':', v) FROM c ORDER BY 1"

/* A diff runs from the full to the tail and back. An undo takes the first transaction, and runs on
 * the tail. */
typedef struct {
    const char *name;
    unsigned kinds;
    const char *script, *query;
    const char *first, *last; /* the rows at the full and at the tail; for an undo, after it */
    const char *log;          /* what an undo must warn of, or NULL for nothing */
} Case;

static const Case diffs[] = {
    {"a unique value is traded, and the table is pointed at", ON_BOTH,
     FAMILY("on delete cascade") "begin; update p id=1 -> email=x; update p id=2 -> email=a;"
                                 "update p id=1 -> email=b; commit; link",
     FAMILY_ROWS, "1|a 2|b 10|1:0 20|2:0", "1|b 2|a 10|1:0 20|2:0"},
    {"a parent moves to another key, with its unique value and its children", ON_BOTH,
     FAMILY("on delete cascade") "begin; update p id=1 -> email=x; insert p id=3,email=a;"
                                 "update c id=10 -> p=3,v=0; delete p id=1; commit; link",
     FAMILY_ROWS, "1|a 2|b 10|1:0 20|2:0", "2|b 3|a 10|3:0 20|2:0"},
    {"values shift along a unique key", ON_BOTH,
     "table t(id int pk, n int not null unique); row t id=1,n=1; row t id=2,n=2; row t id=3,n=3; "
     "full;"
     "update t id=3 -> n=4; update t id=2 -> n=3; update t id=1 -> n=2; insert t id=4,n=1; link",
     "SELECT * FROM t ORDER BY id", "1|1 2|2 3|3", "1|2 2|3 3|4 4|1"},
    {"three rows trade values that a check bounds", ON_BOTH,
     "table t(id int pk, n int not null unique check (n < 9)); row t id=1,n=1; row t id=2,n=2;"
     "row t id=3,n=3; full; update t id=1 -> n=0; update t id=3 -> n=1; update t id=2 -> n=3;"
     "update t id=1 -> n=2; link",
     "SELECT * FROM t ORDER BY id", "1|1 2|2 3|3", "1|2 2|3 3|1"},
    {"rows point at each other in a circle", ON_BOTH,
     "table t(id int pk, next int references t(id)); row t id=9; full; insert t id=1,next=NULL;"
     "insert t id=3,next=1; insert t id=2,next=3; update t id=1 -> next=2; insert t id=4,next=4; "
     "link",
     "SELECT * FROM t ORDER BY id", "9|NULL", "1|2 2|3 3|1 4|4 9|NULL"},
    {"two tables point at each other", ON_BOTH,
     "table a(id int pk, b int references b(id)); table b(id int pk, a int not null references "
     "a(id));"
     "full; insert a id=1,b=NULL; insert b id=2,a=1; update a id=1 -> b=2; link",
     "SELECT * FROM a UNION ALL SELECT * FROM b ORDER BY 1", "", "1|2 2|1"},
    {"only a deferred key allows the circle", ON_POSTGRES,
     "table t(id int pk, next int not null references t(id) deferrable); full;"
     "begin; insert t id=1,next=2; insert t id=2,next=1; commit; link",
     "SELECT * FROM t ORDER BY id", "", "1|2 2|1"},
    {"a flag moves under a partial unique index", ON_POSTGRES,
     "table u(id int pk); table t(id int pk, u int not null references u(id), main boolean,"
     "unique one(u) where (main)); table note(id int pk, t int references t(id)); row u id=1;"
     "row t id=1,u=1,main=f; row t id=2,u=1,main=t; full; update t id=2 -> u=1,main=f;"
     "update t id=1 -> u=1,main=t; link",
     "SELECT id, main FROM t ORDER BY id", "1|f 2|t", "1|t 2|f"},
    {"a value that is pointed at changes, and cascades", ON_POSTGRES,
     "table p(id int pk, code text not null unique);"
     "table c(id int pk, code text not null references p(code) on update cascade);"
     "row p id=1,code=a; row c id=5,code=a; full;"
     "begin; update p id=1 -> code=b; update c id=5 -> code=b; commit; link",
     "SELECT * FROM p UNION ALL SELECT * FROM c ORDER BY 1", "1|a 5|a", "1|b 5|b"},
    {"a collation takes two spellings for one value", ON_MARIADB,
     "table t(id int pk, v varchar(9) collate utf8mb4_general_ci not null unique);"
     "row t id=1,v=x; row t id=2,v=Ann; full; update t id=1 -> v=y; update t id=2 -> v=bob;"
     "update t id=1 -> v=ann; link",
     "SELECT * FROM t ORDER BY id", "1|x 2|Ann", "1|ann 2|bob"},
    {"one of several equal keyless rows goes", ON_BOTH,
     "table t(v varchar(9), f real); row t v=a,f=0.1; row t v=a,f=0.1; row t v=A,f=0.1; row t; "
     "full;"
     "delete t v=A,f=0.1; delete t v=NULL,f=NULL; insert t v=a,f=0.1; link",
     "SELECT ascii(v), count(*) FROM t GROUP BY 1 ORDER BY 2, coalesce(max(ascii(v)), 0)",
     "NULL|1 65|1 97|2", "97|3"},
    {"names and values hold anything", ON_BOTH,
     "table \"a`b\"\"c\\ :x;\"(\"i'd\" int pk, \"--\" text); full;"
     "insert \"a`b\"\"c\\ :x;\" \"i'd\"=1,\"--\"=`\"'; DROP TABLE x; \\\\' \\r\\n\\\\. :v "
     "\\u001b\\u009b\\u00e9\"`; link",
     "SELECT md5(\"--\") FROM \"a`b\"\"c\\ :x;\"", "", "7f0ea59558a2f50ada807b894483bf18"},
};

static const Case undos[] = {
    {"each value is guarded on its own", ON_BOTH,
     "table t(id int pk, a text, b int, c int); row t id=1,a=x,b=1,c=1; row t id=2,a=x,b=1,c=1; "
     "full;"
     "begin; update t id=1 -> a=y,b=2,c=1; update t id=2 -> a=y,b=2,c=1; commit;"
     "update t id=1 -> a=Y,b=2,c=9; link",
     "SELECT * FROM t ORDER BY id", .last = "1|Y|1|9 2|x|1|1", .log = "t id=1: a changed since"},
    {"an inserted row keeps the children that it has gained", ON_BOTH,
     FAMILY("on delete cascade") "begin; insert p id=3,email=c; insert p id=4,email=d;"
                                 "insert c id=40,p=4,v=0; commit; insert c id=30,p=3,v=0; link",
     FAMILY_ROWS, .last = "1|a 2|b 3|c 10|1:0 20|2:0 30|3:0"},
    {"a key that was taken again is left alone", ON_BOTH,
     "table t(id int pk, v text); row t id=1,v=old; row t id=2,v=old; full;"
     "begin; delete t id=1; delete t id=2; commit; link; insert t id=2,v=new; link",
     "SELECT * FROM t ORDER BY id", .last = "1|old 2|new", .log = "t id=2: inserted again"},
    {"a changed key goes back with its children and its later changes", ON_POSTGRES,
     FAMILY("on update cascade on delete cascade") "begin; update p id=1 -> id=7,email=a;"
                                                   "update c id=10 -> p=7,v=0; commit; insert c "
                                                   "id=11,p=7,v=1; update p id=7 -> email=z; link",
     FAMILY_ROWS, .last = "1|z 2|b 10|1:0 11|1:1 20|2:0"},
    {"so it does where the cascade is not recorded", ON_MARIADB,
     FAMILY("on update cascade on delete cascade") "update p id=1 -> id=7,email=a;"
                                                   "insert c id=11,p=7,v=1; update p id=7 -> "
                                                   "email=z; link",
     FAMILY_ROWS, .last = "1|z 2|b 10|1:0 11|1:1 20|2:0"},
    {"children come back that no record names", ON_MARIADB,
     FAMILY("on delete cascade") "delete p id=1; update c id=20 -> p=2,v=5; link", FAMILY_ROWS,
     .last = "1|a 2|b 10|1:0 20|2:5"},
    {"a trade of unique values is traded back", ON_BOTH,
     FAMILY("") "begin; update p id=1 -> email=x; update p id=2 -> email=a;"
                "update p id=1 -> email=b; commit; link",
     FAMILY_ROWS, .last = "1|a 2|b 10|1:0 20|2:0"},
    {"a truncate", ON_BOTH,
     "table t(id int pk); row t id=1; row t id=2; full; truncate t; insert t id=3; link",
     "SELECT * FROM t ORDER BY id", .last = "1 2 3"},
    {"a keyless row that has changed again does not come back twice", ON_BOTH,
     "table t(k int, v int); row t k=1,v=0; row t k=2,v=0; full; begin; update t k=1,v=0 -> v=1;"
     "update t k=2,v=0 -> v=1; commit; update t k=2,v=1 -> v=2; link",
     "SELECT * FROM t ORDER BY k", .last = "1|0 2|2", .log = "changed or deleted since"},
    {"a column has been added since", ON_BOTH,
     "table t(id int pk, v int); row t id=1,v=1; full; delete t id=1; link; insert t id=2,v=2; "
     "link;"
     "table t(id int pk, v int, w int default 7); link",
     "SELECT * FROM t ORDER BY id", .last = "1|1|7 2|2|7", .log = "leaves out: w"},
    {"a link ends inside the transaction", ON_BOTH,
     "table t(id int pk, v int); row t id=1,v=1; row t id=2,v=2; full; begin; delete t id=1; link;"
     "delete t id=2; commit; insert t id=3,v=3; link",
     "SELECT * FROM t ORDER BY id", .last = "1|1 2|2 3|3"},
    {"a rotated full holds the transaction", ON_BOTH,
     "table t(id int pk, v int); row t id=1,v=1; full; update t id=1 -> v=2; rotate;"
     "insert t id=3,v=3; link",
     "SELECT * FROM t ORDER BY id", .last = "1|1 3|3"},
};

static const char *rows_of(const char *standby, const char *query)
{
    char *rows = (char *)env_text("%s", standby_sql(standby, query));

    for (char *c = rows; (c = strchr(c, '\n'));)
        *c = ' ';
    return rows;
}

static Scene scene_for(const Case *c, const char *standby)
{
    bool is_mysql = standby_kind(standby) == ON_MARIADB;

    return scene_new(c->script,
                     &(SynthOptions){.engine = is_mysql ? SYNTH_MARIADB : SYNTH_POSTGRES});
}

static void run_diff(const Scenario *s, const char *standby)
{
    const Case *c = (const void *)s->subject;
    Scene scene = scene_for(c, standby);
    const char *full = scene_id(&scene, 0);

    tailrace(0, "restore %s %s --until id:%s", scene.store, standby, full);
    sql_client_run(standby, "diff %s id:%s --format sql", scene.store, full);
    assert_string_equal(rows_of(standby, c->query), c->last);
    assert_null(strpbrk(sql_client_script(), "\033\r\x9b"));
    sql_client_run(standby, "diff %s id:%s id:%s --format sql", scene.store,
                   scene_id(&scene, synth_link_count(scene.writer) - 1), full);
    assert_string_equal(rows_of(standby, c->query), c->first);
    scene_free(&scene);
}

static void run_undo(const Scenario *s, const char *standby)
{
    const Case *c = (const void *)s->subject;
    Scene scene = scene_for(c, standby);

    tailrace(0, "restore %s %s", scene.store, standby);
    const char *log = sql_client_run(standby, "undo %s %s", scene.store,
                                     standby_kind(standby) == ON_MARIADB ? "0-1-11" : "0/1000100");
    assert_string_equal(rows_of(standby, c->query), c->last);
    if (c->log)
        assert_contains(log, c->log);
    else
        assert_string_equal(log, "");
    scene_free(&scene);
}

int main(void)
{
    Scenario scenarios[ARRAY_LEN(diffs) + ARRAY_LEN(undos)];

    for (size_t i = 0; i < ARRAY_LEN(scenarios); i++) {
        bool is_diff = i < ARRAY_LEN(diffs);
        const Case *c = is_diff ? &diffs[i] : &undos[i - ARRAY_LEN(diffs)];

        scenarios[i] = (Scenario){env_text("%s: %s", is_diff ? "diff" : "undo", c->name), c->kinds,
                                  is_diff ? run_diff : run_undo, (const void *)c};
    }
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
