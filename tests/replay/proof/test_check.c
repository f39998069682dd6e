/* The check at each rotated full, and the tables that a wider filter adds. */
#include "base/mem.h"
#include "tests/support/story.h"

#define TWO_TABLES                                                                               \
    "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; row t id=2,v=b;" \
    "row log n=1; full\n"                                                                        \
    "follow\n"

/* clang-format off */
static const Story stories[] = {
    {"counts follow every kind of change, and no fragment",
     TWO_TABLES
     "proven #0\n"
     "write insert t id=3; delete t id=1; update t id=2 -> id=4; insert log n=1; link\n"
     "write truncate log; insert log n=2; begin; insert log n=3; insert t id=5; abandon; link\n"
     "write begin; insert log n=4; insert log n=5; link\n"
     "with small\n"
     "follow\n"
     "counted public.t 2\n"
     "counted public.log 1"},
    {"a full whose counts agree costs no chunk of its own, and none twice",
     TWO_TABLES
     "write insert t id=3; link; insert log n=2; rotate; delete t id=1; link\n"
     "follow\n"
     "fetched 2\n"
     "proven #2\n"
     "unproven"},
    {"rows that went with no record are found by the count, and only that table is fetched",
     TWO_TABLES
     "write unlogged delete t id=1; insert log n=2; rotate; insert t id=1,v=again; link\n"
     "follow\n"
     "fetched 3\n"
     "rows t 1|again;2|b\n"
     "counted public.t 2\n"
     "proven #1\n"
     "unproven"},
    {"a changed value takes --prove all",
     TWO_TABLES
     "write unlogged update t id=1 -> v=x; rotate; insert log n=2; link\n"
     "follow\n"
     "rows t 1|a;2|b\n"
     "write rotate; insert log n=3; link\n"
     "with prove=all\n"
     "follow\n"
     "rows t 1|x;2|b\n"
     "rows log 1;2;3"},
    {"--prove none tells of a count that differs, and leaves it to a later full",
     TWO_TABLES
     "write unlogged delete t id=1; rotate; insert log n=2; link\n"
     "with prove=none\n"
     "follow\n"
     "fetched 1\n"
     "unproven public.t\n"
     "write rotate; insert log n=3; link\n"
     "follow\n"
     "rows t 2|b\n"
     "unproven"},
    {"the snapshot lies some links after its full, with a restart between",
     TWO_TABLES
     "write unlogged delete t id=1; insert log n=2; rotate; link\n"
     "with small\n"
     "follow\n"
     "write insert log n=3; link\n"
     "with small\n"
     "follow\n"
     "rows t 2|b\n"
     "rows log 1;2;3\n"
     "proven #1"},
    {"nothing happened between the last link and the full",
     TWO_TABLES
     "write unlogged delete t id=1; insert log n=2; link; rotate\n"
     "follow\n"
     "rows t 2|b\n"
     "proven #2",
     .engine = SYNTH_MARIADB},
    {"the link that holds the snapshot changes another table's schema",
     TWO_TABLES
     "write unlogged delete t id=1; insert log n=2; rotate; insert t id=3,v=c;"
     "table more(id int pk); insert more id=1; link\n"
     "follow\n"
     "rows t 2|b;3|c\n"
     "counted public.t 2\n"
     "proven #1"},
    {"a view that only the full brings is made",
     TWO_TABLES
     "rejects SELECT id FROM ids\n"
     "write insert log n=2; rotate\n"
     "tamper \"Views\":null => \"Views\":[{\"Schema\":\"public\",\"Name\":\"ids\","
     "\"Definition\":\"SELECT id FROM t\"}]\n"
     "write insert log n=3; link\n"
     "tamper \"Views\":null => \"Views\":[{\"Schema\":\"public\",\"Name\":\"ids\","
     "\"Definition\":\"SELECT id FROM t\"}]\n"
     "follow\n"
     "sql SELECT id FROM ids\n"
     "fetched 1\n"
     "proven #1"},
    {"--until at the full gets its rows, and nothing after them",
     TWO_TABLES
     "write unlogged delete t id=1; insert log n=2; rotate; insert log n=3; link\n"
     "with until=#1\n"
     "follow reached\n"
     "rows t 2|b\n"
     "rows log 1;2"},
    {"a full past --until is not used",
     TWO_TABLES
     "write insert log n=2; link; unlogged delete t id=1; rotate; insert log n=3; link\n"
     "with until=#1\n"
     "follow reached\n"
     "rows t 1|a;2|b\n"
     "proven #0",
     .engine = SYNTH_MARIADB},
    {"a damaged full proves nothing, and does not stop replay",
     TWO_TABLES
     "write unlogged delete t id=1; unlogged insert log n=9; rotate; insert log n=2; link\n"
     "break #1 1\n"
     "follow\n"
     "rows log 1;2;9\n"
     "rows t 1|a;2|b\n"
     "unproven public.t\n"
     "proven #0\n"
     "write rotate; insert log n=3; link\n"
     "follow\n"
     "rows t 2|b\n"
     "unproven"},
    {"an adopted table is counted once, and fetched only if that count differs",
     TWO_TABLES
     "sql DROP TABLE tailrace_cursor\n"
     "sql DROP TABLE tailrace_schema\n"
     "with at=#0\n"
     "follow\n"
     "counted public.t unknown\n"
     "write unlogged delete t id=1; insert log n=2; rotate; insert log n=3; link\n"
     "follow\n"
     "fetched 3\n"
     "rows t 2|b\n"
     "counted public.log 3\n"
     "proven #1"},
    {"the next full has the very position of the one that the target stands on",
     TWO_TABLES
     "write unlogged delete t id=1; rotate\n"
     "follow\n"
     "rows t 2|b\n"
     "proven #1"},
    {"MySQL's cascades count",
     "write table p(id int pk); table c(id int pk, p int references p(id) on delete cascade);"
     "row p id=1; row p id=2; row c id=1,p=1; row c id=2,p=1; row c id=3,p=2; full\n"
     "follow\n"
     "write delete p id=1; link\n"
     "follow\n"
     "counted c 1",
     .engine = SYNTH_MARIADB},
    {"a table that is not followed is not checked",
     "write table t(id int pk); table log(n int); row t id=1; row log n=1; full\n"
     "with table=t\n"
     "follow\n"
     "write insert log n=2; rotate; insert t id=2; link\n"
     "with prove=all\n"
     "follow\n"
     "fetched 3\n"
     "lacks log\n"
     "proven #1"},
    {"a wider filter adds a table as it stood at the cursor",
     "write table t(id int pk); table c(id int pk, t int references t(id)); row t id=1;"
     "row c id=1,t=1; full; insert c id=2,t=1; insert t id=2; link\n"
     "with table=t\n"
     "follow\n"
     "write insert c id=3,t=2; link\n"
     "with table=* until=#1\n"
     "follow reached\n"
     "rows c 1|1;2|1\n"
     "counted public.c 2\n"
     "follow\n"
     "rows c 1|1;2|1;3|2"},
    {"a table that was left behind is brought up to date, in whatever shape it has by now",
     TWO_TABLES
     "with table=log\n"
     "follow\n"
     "write delete t id=1; link\n"
     "follow\n"
     "with table=*\n"
     "follow\n"
     "rows t 2|b\n"
     "with table=log\n"
     "follow\n"
     "write table t(id int pk, v varchar(20), n int); insert t id=3,n=3; link\n"
     "follow\n"
     "with table=*\n"
     "follow\n"
     "rows t 2|b|NULL;3|NULL|3"},
    {"a table that no manifest describes is added with its earlier rows, once it is made by hand",
     "write table t(id int pk); full; insert pets id=1,name=a; insert alien id=1; link\n"
     "with table=t\n"
     "follow\n"
     "write insert pets id=2,name=b; update pets id=1 -> name=c; link\n"
     "with table=*t*\n"
     "refuse refused earlier rows for table public.pets\n"
     "sql CREATE TABLE pets (id integer PRIMARY KEY, name text NOT NULL)\n"
     "with table=*t*\n"
     "follow\n"
     "rows pets 1|c;2|b",
     .not_on = "mysql"},
    {"somebody else's rows under that name are left alone",
     "write table t(id int pk); table log(n int); row log n=1; full\n"
     "with table=t\n"
     "follow\n"
     "sql CREATE TABLE log (n int)\n"
     "sql INSERT INTO log VALUES (7)\n"
     "with table=*\n"
     "refuse refused has rows under that name\n"
     "rows log 7"},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
