/* Every shape of change, drift, cascades, and targets that something else filled. */
#include "base/mem.h"
#include "tests/support/story.h"

#define KEYED "write table t(id int pk, v varchar(20)); row t id=1,v=a; full\nfollow\n"
#define SEATS                                                                        \
    "write table t(id int pk, u int unique, big text); row t id=1,u=1,big=a; row t " \
    "id=2,u=2,big=b; full\nfollow\n"
#define FAMILY                                                                         \
    "write table p(id int pk, code varchar(9) unique); "                               \
    "table c(id int pk, p int references p(id) on delete cascade on update cascade); " \
    "table g(c int references c(id) on delete cascade, "                               \
    "code varchar(9) references p(code) on delete set null on update cascade); "       \
    "row p id=1,code=x; row p id=2,code=y; row c id=10,p=1; row c id=20,p=2; "         \
    "row g c=10,code=y; row g c=20,code=x; row g c=20,code=y; full\n"
#define NAMED(collation)                                     \
    "write table p(k varchar(9) collate " collation " pk); " \
    "table c(id int pk, k varchar(6) collate " collation     \
    " references p(k) on delete cascade on update cascade); "
#define BY_HAND                                                                                \
    "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; full; "        \
    "begin; insert t id=2,v=b; insert log n=1; commit; link; repeat; "                         \
    "begin; delete t id=1; insert log n=2; commit; begin; insert t id=3,v=c; insert log n=3; " \
    "commit; link\n"                                                                           \
    "sql CREATE TABLE t (id integer PRIMARY KEY, v varchar(20))\nsql CREATE TABLE log (n "     \
    "integer)\n"

static const Story stories[] = {
    {"an update finds no row", KEYED
     "write insert t id=2,v=b; link; update t id=1 -> v=x; link\nsql DELETE FROM t WHERE id = 1\n"
     "refuse diverged t finds no row with id=1\nrows t 2|b\n"
     "sql INSERT INTO t VALUES (1, 'a')\nfollow\nrows t 1|x;2|b"},
    {"a delete finds no row",
     KEYED "write begin; insert t id=2,v=b; delete t id=1; commit; link\nsql DELETE FROM t\n"
           "refuse diverged no row with id=1\nrows t"},
    {"an insert finds a row, even one that is deleted again",
     KEYED "write insert t id=2,v=b; delete t id=2; link\nsql INSERT INTO t VALUES (2, 'mine')\n"
           "refuse diverged already there with id=2\nrows t 1|a;2|mine"},
    {"a foreign row holds a unique value",
     SEATS "write insert t id=3,u=3,big=c; link\nsql INSERT INTO t VALUES (9, 3, 'mine')\n"
           "refuse diverged (id=3) breaks a constraint\nrows t 1|1|a;2|2|b;9|3|mine\nrelaxed 0"},
    {"three equal keyless rows, and one is deleted or updated",
     "write table k(a int, b text); row k a=1; row k a=1; row k a=1; full; "
     "delete k a=1,b=NULL; link\nfollow\nrows k 1|NULL;1|NULL\n"
     "write update k a=1,b=NULL -> b=x; link\nfollow\nrows k 1|NULL;1|x\n"
     "write delete k a=1,b=x; delete k a=1,b=x; link\nrefuse diverged no row with a=1, b='x'"},
    {"a keyless before-image holds NULL, json or 5.99",
     "write table k(j json, n numeric(5,2), r real, z int); row k j={},n=5.99,r=5.99; "
     "row k j=[],n=5.99,r=5.99; full; delete k j={},n=5.99,r=5.99,z=NULL; link\nfollow\n"
     "rebuilt k []|5.99|5.99|NULL\nwrite delete k j=[],n=5.99,r=5.99,z=NULL; link\nfollow\nrows k"},
    {"update, delete and insert of one key in a batch", KEYED
     "write update t id=1 -> v=b; delete t id=1; insert t id=1,v=c; update t id=1 -> v=d; link\n"
     "follow\nrows t 1|d"},
    {"insert, delete, and insert the unique value again", SEATS
     "write begin; insert t id=3,u=7,big=c; delete t id=3; insert t id=4,u=7,big=d; commit; link\n"
     "with small\nfollow\nrows t 1|1|a;2|2|b;4|7|d"},
    {"two rows swap a unique value through a spare value",
     SEATS "write update t id=1 -> u=9,big=a; update t id=2 -> u=1,big=b; update t id=1 -> "
           "u=2,big=a; link\n"
           "follow\nrows t 1|2|a;2|1|b\n"
           "write update t id=1 -> u=9; update t id=2 -> u=2; update t id=1 -> u=1; link\n"
           "follow\nrows t 1|1|a;2|2|b"},
    {"two rows swap their keys, and leave out a TOASTed column", SEATS
     "write update t id=1 -> id=9,u=1; update t id=2 -> id=1,u=2; update t id=9 -> id=2,u=1; link\n"
     "follow\nrows t 1|2|b;2|1|a"},
    {"one statement swaps values under a DEFERRABLE unique",
     "write table t(id int pk, u int unique deferrable, big text); row t id=1,u=1,big=a; "
     "row t id=2,u=2,big=b; full; begin; update t id=1 -> u=2; update t id=2 -> u=1; commit; link\n"
     "with small\nfollow\nrows t 1|2|a;2|1|b"},
    {"rows share a DEFERRABLE primary key in passing, so a change may mean either",
     "write table t(id int, v text, pk(id) deferrable); row t id=1,v=a; row t id=2,v=b; full; "
     "begin; update t id=1 -> id=2,v=a; update t id=2 -> id=3,v=b; commit; link\n"
     "refuse diverged primary key is deferrable\nrows t 1|a;2|b"},
    {"insert 1, move it to 2, delete 2", KEYED
     "write insert t id=5,v=x; update t id=5 -> id=6; delete t id=6; link\nfollow\nrows t 1|a"},
    {"keys ('a,b','c') and ('a','b,c') in a batch",
     "write table t(a varchar(9), b varchar(9), pk(a, b)); full; insert t a='a,b',b=c; "
     "insert t a=a,b='b,c'; link\nfollow\nrows t a,b|c;a|b,c"},
    {"an update omits a TOASTed column after an insert", SEATS
     "write insert t id=3,u=3,big=kept; update t id=3 -> u=4; update t id=3 -> id=4,u=4; link\n"
     "follow\nrows t 1|1|a;2|2|b;4|4|kept"},
    {"a replica identity index that is not the primary key",
     "write table t(id int pk, u int not null unique, v text); row t id=1,u=1,v=a; full; "
     "insert t id=2,u=2,v=b; update t u=2 -> id=3,v=c; update t u=1 -> id=2,u=5,v=d; delete t u=2; "
     "link\n"
     "follow\nrows t 2|5|d"},
    {"parent and child rows, with a cascade that the chain records", FAMILY
     "write begin; delete p id=1; delete c id=10; delete g c=10,code=y; "
     "update g c=20,code=x -> code=NULL; commit; link\nfollow\nrows c 20|2\nrows g 20|NULL;20|y"},
    {"MySQL's cascades are made to happen",
     FAMILY "write delete p id=1; link\nfollow\nrows c 20|2\nrows g 20|NULL;20|y\n"
            "write insert c id=30,p=2; update p id=2 -> id=3,code=z; link\nfollow\n"
            "rows c 20|3;30|3\nrows g 20|NULL;20|z\nrebuilt g 20|NULL;20|z\n"
            "write begin; delete p id=3; link\nfollow\nrows c 20|3;30|3",
     SYNTH_MARIADB},
    {"a cascade finds the children that differ from their parent in case or padding",
     NAMED("utf8mb4_general_ci") "row p k=Ann; row p k=Ζωή; row p k=bo; row p k=very_long; "
                                 "row c id=1,k=Ann; row c id=2,k=ann; row c id=3,k=ANN; row c "
                                 "id=4,k='aNn '; row c id=5,k=ΖΩΉ; "
                                 "row c id=6,k=bo; full\nfollow\n"
                                 "write delete p k=Ann; delete p k=very_long; insert c id=7,k=bO; "
                                 "update p k=bo -> k=cy; link\nfollow\n"
                                 "rows c 5|ΖΩΉ;6|cy;7|cy\n"
                                 "write insert c id=8,k=Cy; delete p k=Ζωή; delete p k=cy; "
                                 "link\nwith small\nfollow\nrows c",
     SYNTH_MARIADB},
    {"a child that differs by an accent goes with its parent, unless it has another",
     NAMED("utf8mb4_swedish_ci") "row p k=cafe; row p k=ar; row p k=år; "
                                 "row c id=1,k=CAFÉ; row c id=2,k=ÅR; row c id=3,k=Ar; full; "
                                 "delete p k=cafe; delete p k=ar; link\nfollow\nrows c 2|ÅR",
     SYNTH_MARIADB},
    {"a binary collation tells case apart, and still pads",
     NAMED("utf8mb4_bin") "row p k=a; row p k=A; row c id=1,k='a '; row c id=2,k=A; full; "
                          "delete p k=a; link\nfollow\nrows c 2|A",
     SYNTH_MARIADB},
    {"a cascade finds a child that an abandoned transaction had deleted",
     NAMED("utf8mb4_general_ci") "row p k=ab; row p k=cd; row c id=1,k=aB; full; "
                                 "begin; delete c id=1; delete p k=cd; abandon; delete p k=ab; "
                                 "link\nfollow\nrows c\nrows p cd",
     SYNTH_MARIADB},
    {"a CHAR key cascades into a VARCHAR with its padding",
     "write table p(k char(4) pk); table c(k varchar(9) references p(k) on update cascade); "
     "row p k=a; row c k=a; full; update p k=a -> k=é; link\nfollow\nrows c é  ",
     SYNTH_MARIADB},
    {"smart compaction hides the order that MySQL's cascades depend on",
     FAMILY "write insert p id=3,code=z; insert c id=30,p=3; delete p id=3; link; smart\n"
            "refuse gap cascades\nrows c 10|1;20|2",
     SYNTH_MARIADB},
    {"a MySQL child cannot be followed without its parent",
     FAMILY "with table=c\nrefuse usage cascade", SYNTH_MARIADB},
    {"nor can the parent be left out later, and asking for that changes nothing",
     FAMILY
     "follow\nwith exclude=p\nrefuse usage cascade\nwrite delete p id=1; link\nfollow\nrows c 20|2",
     SYNTH_MARIADB},
    {"a mistyped filter is refused, and the target goes on with every table",
     KEYED "with table=tt\nrefuse usage takes none\nwith exclude=*\nrefuse usage takes none\n"
           "write insert t id=2,v=b; link\nfollow\nrows t 1|a;2|b"},
    {"insert, truncate, insert in one transaction",
     KEYED "write begin; insert t id=2,v=b; truncate t; insert t id=2,v=c; commit; "
           "link\nfollow\nrows t 2|c"},
    {"a record names a table that the target lacks",
     KEYED "write insert t id=2,v=b; insert pets id=1; link\nrefuse refused pets\nrows t 1|a\n"
           "sql CREATE TABLE pets (id integer PRIMARY KEY)\nfollow\nrows pets 1\n"
           "with reseed\nfollow\nrows pets 1\nrows t 1|a;2|b"},
    {"such a table can be excluded",
     KEYED "write insert pets id=1; insert t id=2,v=b; link\nwith exclude=pets\nfollow\n"
           "write insert pets id=2; link\nfollow\nrows t 1|a;2|b"},
    {"a record names a column that the target lacks",
     KEYED "write insert t id=2,v=b,extra=1; link\nrefuse refused column \"extra\"\nrows t 1|a"},
    {"a generated column is part of the key",
     "write table t(a int, b int, g int generated (b + 1), pk(a, g)); row t a=1,b=1; row t "
     "a=1,b=2; full; "
     "delete t a=1; link\nrefuse refused generated column",
     .not_on = "sqlite mysql"},
    {"the target already has rows",
     "write table t(id int pk); row t id=1; full\nsql CREATE TABLE mine (n integer)\n"
     "sql INSERT INTO mine VALUES (5)\nrefuse refused not empty\nlacks t\n"
     "with reseed\nfollow\nrows t 1\nrows mine 5"},
    {"a target that was restored some other way",
     BY_HAND "sql INSERT INTO t VALUES (1, 'a'), (2, 'b')\nsql INSERT INTO log VALUES (1)\n"
             "with at=#1\nfollow\nrows t 2|b;3|c\nrows log 1;2;3"},
    {"the operator gives the wrong starting id",
     BY_HAND "sql INSERT INTO t VALUES (1, 'a'), (2, 'b')\nwith at=#0\nrefuse diverged id=2"},
    {"adopting a sluice cursor after an unclean stop",
     BY_HAND "sql INSERT INTO t VALUES (2, 'b')\nsql INSERT INTO log VALUES (1), (1), (2)\n"
             "sluice #1\nfollow\nrows t 2|b;3|c\nrows log 1;2;3\n"
             "write delete t id=1; link\nrefuse diverged id=1"},
};

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
