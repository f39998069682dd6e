/* Schema changes: those that are applied, and those that the chain cannot tell. */
#include "base/mem.h"
#include "tests/support/story.h"

#define START "write table t(id int pk, v int); row t id=1,v=1; full\nfollow\n"

/* clang-format off */
static const Story stories[] = {
    {"a column is added, and the same link uses it",
     START
     "write insert t id=2,v=2; table t(id int pk, v int, w text); insert t id=3,v=3,w=x; link\n"
     "break #1 0\n"
     "refuse unsettled checksum\n"
     "unbreak\n"
     "follow\n"
     "rows t 1|1|NULL;2|2|NULL;3|3|x"},
    {"a column is added with a constant default",
     START
     "write insert t id=2,v=2; table t(id int pk, v int, w int not null default 8); link\n"
     "follow\n"
     "rows t 1|1|8;2|2|8\n"
     "rebuilt t 1|1|8;2|2|8"},
    {"a column is added with a volatile default",
     START
     "write table t(id int pk, v int, seen timestamp default (CURRENT_TIMESTAMP)); "
     "update t id=1 -> v=2,seen=NULL; link\n"
     "refuse refused t.seen\n"
     "rows t 1|1\n"
     "with infer\n"
     "follow\n"
     "rows t 1|2|NULL\n"
     "warns t.seen"},
    {"a volatile default is no doubt in an empty table, until a row lacks it",
     "write table t(id int pk); full; "
     "table t(id int pk, seen timestamp default (CURRENT_TIMESTAMP)); insert t id=1,seen=NULL; "
     "link\n"
     "follow\n"
     "rows t 1|NULL\n"
     "write insert t id=2; link\n"
     "refuse refused before column \"seen\" was added\n"
     "with infer\n"
     "follow\n"
     "warns before column \"seen\" was added"},
    {"a NOT NULL column is added, and its default dropped",
     START
     "write table t(id int pk, v int, w int not null); insert t id=2,v=2,w=2; link\n"
     "refuse refused NOT NULL column\n"
     "refuse refused NOT NULL column"},
    {"MySQL fills a NOT NULL column by itself",
     START
     "write table t(id int pk, v int, w int not null); insert t id=2,v=2,w=2; link\n"
     "follow\n"
     "rows t 1|1|0;2|2|2",
     .engine = SYNTH_MARIADB},
    {"numeric(10,2) widens to (20,8) within a link",
     "write table t(id int pk, n numeric(10,2)); row t id=1,n=1.50; full; insert t id=2,n=2.25; "
     "table t(id int pk, n numeric(20,8)); insert t id=3,n=0.12345678; link\n"
     "follow\n"
     "rows t 1|1.50000000;2|2.25000000;3|0.12345678"},
    {"a conversion that can alter values",
     "write table t(id int pk, n numeric(10,2)); row t id=1,n=1.55; full; "
     "table t(id int pk, n numeric(10,1)); insert t id=2,n=2.0; link\n"
     "refuse refused numeric(10,2) to numeric(10,1)\n"
     "rows t 1|1.55"},
    {"an unsigned column widens while its values arrive negative",
     "write table t(id int pk, n tinyint unsigned); full; "
     "insert t id=1,n=`{\"_t\":\"i64\",\"v\":-1}`; table t(id int pk, n int unsigned); link\n"
     "refuse refused width\n"
     "with infer\n"
     "follow\n"
     "rows t 1|255\n"
     "warns t.n changed its width",
     .engine = SYNTH_MARIADB},
    {"a check and a unique index are added, and earlier rows in the link break them",
     START
     "write insert t id=2,v=1; insert t id=3,v=-3; update t id=2 -> v=2; update t id=3 -> v=3; "
     "table t(id int pk, v int not null unique check (v > 0)); link\n"
     "with small\n"
     "follow\n"
     "rows t 1|1;2|2;3|3\n"
     "relaxed 0\n"
     "rejects INSERT INTO t VALUES (4, 1)\n"
     "rejects INSERT INTO t VALUES (4, -1)\n"
     "rejects INSERT INTO t VALUES (4, NULL)"},
    {"a constraint comes a link before the rows that make it hold",
     START
     "write insert t id=2,v=1; table t(id int pk, v int unique); link\n"
     "follow\n"
     "relaxed 1\n"
     "write update t id=2 -> v=2; link\n"
     "follow\n"
     "relaxed 0\n"
     "rejects INSERT INTO t VALUES (4, 1)"},
    {"a constraint comes a link before the rows that break it",
     START
     "write insert t id=2,v=2; table t(id int pk, v int not null); link; insert t id=3,v=NULL; "
     "link\n"
     "follow\n"
     "relaxed 1\n"
     "write delete t id=3; link\n"
     "follow\n"
     "relaxed 0\n"
     "rows t 1|1;2|2"},
    {"a check that the source never validated, and old rows break",
     "write table t(id int pk, v int check (v > 0)); row t id=1,v=-1; full; insert t id=2,v=2; "
     "link\n"
     "follow\n"
     "rows t 1|-1;2|2\n"
     "write delete t id=1; link\n"
     "follow\n"
     "rows t 2|2"},
    {"a column is dropped, and late rows still name it",
     "write table t(id int pk, v int not null, w int); row t id=1,v=1,w=1; full; "
     "insert t id=2,v=2,w=2; table t(id int pk, w int); insert t id=3,w=3; link; "
     "insert t id=4,v=4,w=4; link\n"
     "follow\n"
     "rows t 1|1;2|2;3|3;4|4"},
    {"a delta drops one column and adds another",
     START
     "write table t(id int pk, w int); insert t id=2,w=2; link\n"
     "refuse refused may be a rename\n"
     "rows t 1|1"},
    {"a column is dropped and added again",
     "write table t(id int pk, v int, w int); row t id=1,v=1,w=1; full; "
     "table t(id int pk, w int, v int); insert t id=2,v=2,w=2; link\n"
     "refuse refused changed places"},
    {"the primary key changes",
     START
     "write table t(id int, v int pk); insert t id=1,v=2; link\n"
     "refuse refused primary key"},
    {"a table is added, or dropped and made again",
     START
     "write table u(id int pk, t int references t(id)); insert u id=1,t=1; link\n"
     "follow\n"
     "rejects INSERT INTO u VALUES (1, 1)\n"
     "write insert u id=2,t=1; drop u; link\n"
     "follow\n"
     "lacks u\n"
     "write table u(id int pk); insert u id=3; link\n"
     "follow\n"
     "rows u 3"},
    {"one table goes and its twin comes",
     START
     "write drop t; table u(id int pk, v int); insert u id=2,v=2; link\n"
     "refuse refused may be a rename\n"
     "rows t 1|1"},
    {"a new table finds its name taken",
     START
     "sql CREATE TABLE u (id integer)\n"
     "sql INSERT INTO u VALUES (7)\n"
     "write table u(id int pk); insert u id=1; link\n"
     "refuse refused rows under that name\n"
     "rows u 7"},
    {"one name in two schemas",
     "write table a.t(id int pk); table b.t(id int pk); row a.t id=1; full; insert b.t id=2; "
     "insert a.t id=3; link\n"
     "follow\n"
     "rows a.t 1;3\n"
     "rows b.t 2",
     .not_on = "sqlite mysql"},
    {"one name in two schemas, where names are bare",
     "write table a.t(id int pk); table b.t(id int pk); full\n"
     "refuse refused b.t\n"
     "lacks t",
     .not_on = "postgres owner"},
    {"an enum label is added and used",
     "write table t(id int pk, e enum size('s', 'm')); row t id=1,e=s; full; "
     "table t(id int pk, e enum size('s', 'm', 'l')); insert t id=2,e=l; link\n"
     "follow\n"
     "rows t 1|s;2|l"},
    {"an enum label is renamed",
     "write table t(id int pk, e enum size('s', 'm')); row t id=1,e=s; full; insert t id=3,e=s; "
     "table t(id int pk, e enum size('xs', 'm')); insert t id=2,e=xs; link\n"
     "follow\n"
     "rows t 1|xs;2|xs;3|xs\n"
     "rebuilt t 1|xs;2|xs;3|xs\n"
     "unproven public.t"},
    {"DDL falls inside a rotation, and so in no delta",
     START
     "write update t id=1 -> v=2; link; table t(id int pk, v int, w int); table u(id int pk); "
     "insert u id=1; update t id=1 -> v=2,w=5; row t id=1,v=2,w=5; row u id=1; full; "
     "insert u id=2; link\n"
     "follow\n"
     "rows t 1|2|5\n"
     "rows u 1;2"},
    {"a keyless table changes shape between its rows",
     "write table k(a int); row k a=1; row k a=1; full; delete k a=1; insert k a=2; "
     "table k(a int, b int default 7); delete k a=2,b=7; update k a=1,b=7 -> b=8; link\n"
     "follow\n"
     "rows k 1|8"},
    {"old rows get a binary default, and an awkward text one, unchanged",
     "write table k(a int); row k a=1; full\n"
     "follow\n"
     "write table k(a int, b bytea default '\\x00ff5c27', c text default 'é😀 \\n''s'); link\n"
     "follow\n"
     "write update k a=1,b=\\x00ff5c27,c='é😀 \\n''s' -> a=2,b=NULL,c=x; link\n"
     "follow\n"
     "rows k 2|NULL|x"},
    {"a change builds on a cascade into a table that its link drops",
     "write table p(id int pk); table c(p int references p(id) on update cascade); row p id=1; "
     "row c p=1; full\n"
     "follow\n"
     "write update p id=1 -> id=2; delete c p=2; drop c; link\n"
     "follow\n"
     "rows p 2\n"
     "lacks c",
     .engine = SYNTH_MARIADB},
    {"a newer writer supplies the old values of an added column",
     "write table t(id int pk); row t id=1; row t id=2; full; "
     "table t(id int pk, seen timestamp default (CURRENT_TIMESTAMP)); seek 16777472; begin; "
     "delete t id=2; commit; seek 16777472; begin; update t id=1 -> seen=2026-01-01 00:00:00; "
     "update t id=9 -> seen=NULL; commit; link\n"
     "tamper \"kind\":\"alter_table\" => "
     "\"add_column_fill\":{\"columns\":[\"seen\"],\"rows\":2},\"kind\":\"alter_table\"\n"
     "follow\n"
     "rebuilt t 1|2026-01-01 00:00:00",
     .chunk_lines = 3},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
