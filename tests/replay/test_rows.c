/* Every shape of change, drift, filters, and targets that something else filled. */
#include "base/mem.h"
#include "tests/support/story.h"

#define KEYED "write table t(id int pk, v varchar(20)); row t id=1,v=a; full\nfollow\n"
#define SEATS                                                                        \
    "write table t(id int pk, u int unique, big text); row t id=1,u=1,big=a; row t " \
    "id=2,u=2,big=b; full\nfollow\n"
#define LATIN1 "write table t(v varchar(9) collate latin1_swedish_ci); full; insert t v=é; link\n"
#define BY_HAND                                                                                \
    "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; full; "        \
    "begin; insert t id=2,v=b; insert log n=1; commit; link; repeat; "                         \
    "begin; delete t id=1; insert log n=2; commit; begin; insert t id=3,v=c; insert log n=3; " \
    "commit; link\n"                                                                           \
    "sql CREATE TABLE t (id integer PRIMARY KEY, v varchar(20))\nsql CREATE TABLE log (n "     \
    "integer)\n"

/* clang-format off */
static const Story stories[] = {
    {"an update finds no row",
     KEYED
     "write insert t id=2,v=b; link; update t id=1 -> v=x; link\n"
     "sql DELETE FROM t WHERE id = 1\n"
     "refuse diverged t finds no row with id=1\n"
     "rows t 2|b\n"
     "sql INSERT INTO t VALUES (1, 'a')\n"
     "follow\n"
     "rows t 1|x;2|b"},
    {"a delete finds no row",
     KEYED
     "write begin; insert t id=2,v=b; delete t id=1; commit; link\n"
     "sql DELETE FROM t\n"
     "refuse diverged no row with id=1\n"
     "rows t"},
    {"an insert finds a row, even one that is deleted again",
     KEYED
     "write insert t id=2,v=b; delete t id=2; link\n"
     "sql INSERT INTO t VALUES (2, 'mine')\n"
     "refuse diverged already there with id=2\n"
     "rows t 1|a;2|mine"},
    {"a foreign row holds a unique value",
     SEATS
     "write insert t id=3,u=3,big=c; link\n"
     "sql INSERT INTO t VALUES (9, 3, 'mine')\n"
     "refuse diverged (id=3) breaks a constraint\n"
     "rows t 1|1|a;2|2|b;9|3|mine\n"
     "relaxed 0"},
    {"three equal keyless rows, and one is deleted or updated",
     "write table k(a int, b text); row k a=1; row k a=1; row k a=1; full; delete k a=1,b=NULL; "
     "link\n"
     "follow\n"
     "rows k 1|NULL;1|NULL\n"
     "write update k a=1,b=NULL -> b=x; link\n"
     "follow\n"
     "rows k 1|NULL;1|x\n"
     "write delete k a=1,b=x; delete k a=1,b=x; link\n"
     "refuse diverged no row with a=1, b='x'"},
    {"a keyless before-image holds NULL, json or 5.99",
     "write table k(j json, n numeric(5,2), r real, z int); row k j={},n=5.99,r=5.99; "
     "row k j=[],n=5.99,r=5.99; full; delete k j={},n=5.99,r=5.99,z=NULL; link\n"
     "follow\n"
     "rebuilt k []|5.99|5.99|NULL\n"
     "write delete k j=[],n=5.99,r=5.99,z=NULL; link\n"
     "follow\n"
     "rows k"},
    {"update, delete and insert of one key in a batch",
     KEYED
     "write update t id=1 -> v=b; delete t id=1; insert t id=1,v=c; update t id=1 -> v=d; link\n"
     "follow\n"
     "rows t 1|d"},
    {"insert, delete, and insert the unique value again",
     SEATS
     "write begin; insert t id=3,u=7,big=c; delete t id=3; insert t id=4,u=7,big=d; commit; "
     "link\n"
     "with small\n"
     "follow\n"
     "rows t 1|1|a;2|2|b;4|7|d"},
    {"two rows swap a unique value through a spare value",
     SEATS
     "write update t id=1 -> u=9,big=a; update t id=2 -> u=1,big=b; update t id=1 -> u=2,big=a; "
     "link\n"
     "follow\n"
     "rows t 1|2|a;2|1|b\n"
     "write update t id=1 -> u=9; update t id=2 -> u=2; update t id=1 -> u=1; link\n"
     "follow\n"
     "rows t 1|1|a;2|2|b"},
    {"two rows swap their keys, and leave out a TOASTed column",
     SEATS
     "write update t id=1 -> id=9,u=1; update t id=2 -> id=1,u=2; update t id=9 -> id=2,u=1; "
     "link\n"
     "follow\n"
     "rows t 1|2|b;2|1|a"},
    {"one statement swaps values under a DEFERRABLE unique",
     "write table t(id int pk, u int unique deferrable, big text); row t id=1,u=1,big=a; "
     "row t id=2,u=2,big=b; full; begin; update t id=1 -> u=2; update t id=2 -> u=1; commit; "
     "link\n"
     "with small\n"
     "follow\n"
     "rows t 1|2|a;2|1|b"},
    {"rows share a DEFERRABLE primary key in passing, so a change may mean either",
     "write table t(id int, v text, pk(id) deferrable); row t id=1,v=a; row t id=2,v=b; full; "
     "begin; update t id=1 -> id=2,v=a; update t id=2 -> id=3,v=b; commit; link\n"
     "refuse diverged primary key is deferrable\n"
     "rows t 1|a;2|b"},
    {"insert 1, move it to 2, delete 2",
     KEYED
     "write insert t id=5,v=x; update t id=5 -> id=6; delete t id=6; link\n"
     "follow\n"
     "rows t 1|a"},
    {"keys ('a,b','c') and ('a','b,c') in a batch",
     "write table t(a varchar(9), b varchar(9), pk(a, b)); full; insert t a='a,b',b=c; "
     "insert t a=a,b='b,c'; link\n"
     "follow\n"
     "rows t a,b|c;a|b,c"},
    {"an update omits a TOASTed column after an insert",
     SEATS
     "write insert t id=3,u=3,big=kept; update t id=3 -> u=4; update t id=3 -> id=4,u=4; link\n"
     "follow\n"
     "rows t 1|1|a;2|2|b;4|4|kept"},
    {"a replica identity index that is not the primary key",
     "write table t(id int pk, u int not null unique, v text); row t id=1,u=1,v=a; full; "
     "insert t id=2,u=2,v=b; update t u=2 -> id=3,v=c; update t u=1 -> id=2,u=5,v=d; "
     "delete t u=2; link\n"
     "follow\n"
     "rows t 2|5|d"},
    {"a mistyped filter is refused, and the target goes on with every table",
     KEYED
     "with table=tt\n"
     "refuse usage takes no table\n"
     "with exclude=*\n"
     "refuse usage takes no table\n"
     "write insert t id=2,v=b; link\n"
     "follow\n"
     "rows t 1|a;2|b"},
    {"latin1 text from a writer that converts it",
     LATIN1
     "tamper \"dev\" => \"0.156.3\"\n"
     "follow\n"
     "rows t é",
     .engine = SYNTH_MARIADB},
    {"latin1 text from a much later writer",
     LATIN1
     "tamper \"dev\" => \"v1.2.0-rc1\"\n"
     "follow\n"
     "rows t é",
     .engine = SYNTH_MARIADB},
    {"latin1 text from a writer that reads it as UTF-8",
     LATIN1
     "tamper \"dev\" => \"v0.156.2\"\n"
     "refuse damaged v0.156.3\n"
     "rows t",
     .engine = SYNTH_MARIADB},
    {"latin1 text from an unnumbered build needs the operator's word",
     LATIN1
     "tamper \"dev\" => \"5e70c28\"\n"
     "refuse damaged --accept-inferred\n"
     "with infer\n"
     "follow\n"
     "rows t é\n"
     "warns latin1 text of t.v\n"
     "write insert t v=`\"\\ufffd\"`; link\n"
     "with infer\n"
     "refuse damaged which damaged it",
     .engine = SYNTH_MARIADB},
    {"insert, truncate, insert in one transaction",
     KEYED
     "write begin; insert t id=2,v=b; truncate t; insert t id=2,v=c; commit; link\n"
     "follow\n"
     "rows t 2|c"},
    {"a record names a table that the target lacks",
     KEYED
     "write insert t id=2,v=b; insert pets id=1; link\n"
     "refuse refused pets\n"
     "rows t 1|a\n"
     "sql CREATE TABLE pets (id integer PRIMARY KEY)\n"
     "follow\n"
     "rows pets 1\n"
     "with reseed\n"
     "follow\n"
     "rows pets 1\n"
     "rows t 1|a;2|b"},
    {"such a table can be excluded",
     KEYED
     "write insert pets id=1; insert t id=2,v=b; link\n"
     "with exclude=pets\n"
     "follow\n"
     "write insert pets id=2; link\n"
     "follow\n"
     "rows t 1|a;2|b"},
    {"a record names a column that the target lacks",
     KEYED
     "write insert t id=2,v=b,extra=1; link\n"
     "refuse refused column \"extra\"\n"
     "rows t 1|a"},
    {"a generated column is part of the key",
     "write table t(a int, b int, g int generated (b + 1), pk(a, g)); row t a=1,b=1; "
     "row t a=1,b=2; full; delete t a=1; link\n"
     "refuse refused generated column",
     .not_on = "sqlite mysql"},
    {"the target already has rows",
     "write table t(id int pk); row t id=1; full\n"
     "sql CREATE TABLE mine (n integer)\n"
     "sql INSERT INTO mine VALUES (5)\n"
     "refuse refused not empty\n"
     "lacks t\n"
     "with reseed\n"
     "follow\n"
     "rows t 1\n"
     "rows mine 5"},
    {"a target that was restored some other way",
     BY_HAND
     "sql INSERT INTO t VALUES (1, 'a'), (2, 'b')\n"
     "sql INSERT INTO log VALUES (1)\n"
     "with at=#1\n"
     "follow\n"
     "rows t 2|b;3|c\n"
     "rows log 1;2;3"},
    {"the operator gives the wrong starting id",
     BY_HAND
     "sql INSERT INTO t VALUES (1, 'a'), (2, 'b')\n"
     "with at=#0\n"
     "refuse diverged id=2"},
    {"adopting a sluice cursor after an unclean stop",
     BY_HAND
     "sql INSERT INTO t VALUES (2, 'b')\n"
     "sql INSERT INTO log VALUES (1), (1), (2)\n"
     "sluice #1\n"
     "follow\n"
     "rows t 2|b;3|c\n"
     "rows log 1;2;3\n"
     "write delete t id=1; link\n"
     "refuse diverged id=1"},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
