/* Healing from a later full: doubts, drift and gaps. */
#include "base/mem.h"
#include "tests/support/story.h"

#define SEEDED                                                                                   \
    "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; row t id=2,v=b;" \
    "row log n=1; full\n"                                                                        \
    "follow\n"
/* No link holds what the values became. */
#define RETYPE                                                                        \
    "write insert log n=2; table t(id int pk, v int); unlogged update t id=1 -> v=7;" \
    "unlogged update t id=2 -> v=8; link\n"

/* clang-format off */
static const Story stories[] = {
    {"a table in doubt stops replay until a later full heals it",
     SEEDED RETYPE
     "refuse refused changed from\n"
     "blocked changed from\n"
     "rows log 1\n"
     "write insert t id=3,v=9; insert log n=3; rotate; delete t id=1; insert log n=4; link\n"
     "follow\n"
     "blocked\n"
     "rows t 2|8;3|9\n"
     "rows log 1;2;3;4\n"
     "unproven\n"
     "proven #2"},
    {"only the table in doubt is taken from the full",
     SEEDED RETYPE
     "write insert log n=3; rotate; insert log n=4; link\n"
     "break #2 0\n"
     "follow\n"
     "rows t 1|7;2|8\n"
     "rows log 1;2;3;4",
     .not_on = "mysql"},
    {"a full with no link after it yet heals too",
     SEEDED RETYPE
     "write insert log n=3; rotate\n"
     "follow\n"
     "rows t 1|7;2|8\n"
     "rows log 1;2;3\n"
     "write insert log n=4; link\n"
     "follow\n"
     "rows log 1;2;3;4"},
    {"a column with a default that only the source can compute",
     SEEDED
     "write table t(id int pk, v varchar(20), token varchar(40) not null default (md5(random()::text)));"
     "unlogged update t -> token=x; insert log n=2; link; rotate; insert log n=3; link\n"
     "follow\n"
     "rows t 1|a|x;2|b|x"},
    {"a late value of the old type is healed",
     "write table t(id int pk, v varchar(20)); full\n"
     "follow\n"
     "write table t(id int pk, v int); link; table t(id int pk, v varchar(20)); insert t id=1,v=a; "
     "table t(id int pk, v int); unlogged update t id=1 -> v=7; link\n"
     "refuse damaged does not fit\n"
     "blocked does not fit\n"
     "write rotate; insert t id=2,v=8; link\n"
     "follow\n"
     "rows t 1|7;2|8"},
    {"a keyless table that was swapped on the way is compared, though its count agrees",
     SEEDED RETYPE
     "write table work(n int); insert work n=5; insert work n=6; drop log; rename work log; link; "
     "rotate; insert t id=3,v=9; link\n"
     "follow\n"
     "rows log 5;6"},
    {"a check that only our own wrong rows broke comes back with the right ones",
     "write table t(id int pk, n int); row t id=1,n=-1; full\n"
     "follow\n"
     "write unlogged update t -> n=1; table t(id int pk, n int, check positive (n > 0)); link; "
     "insert t id=2,n=2; link\n"
     "follow\n"
     "write rotate; insert t id=3,n=3; link\n"
     "follow\n"
     "write insert t id=4,n=4; link\n"
     "follow\n"
     "rows t 1|1;2|2;3|3;4|4\n"
     "rejects INSERT INTO t VALUES (9, -9)"},
    {"the operator's index and view outlast it",
     SEEDED
     "sql CREATE UNIQUE INDEX mine ON t (v)\n"
     "sql CREATE VIEW my_view AS SELECT id, v FROM t\n"
     RETYPE
     "write rotate; insert log n=3; link\n"
     "follow\n"
     "sql SELECT id, v FROM my_view\n"
     "rejects INSERT INTO t VALUES (3, 7)"},
    {"a reseed does not take an index that MySQL has dropped for the operator's",
     "write table t(id int pk, n int unique); row t id=1,n=1; full\n"
     "follow\n"
     "write table t(id int pk, n int); link; rotate; insert t id=2,n=1; link\n"
     "with reseed\n"
     "follow\n"
     "rows t 1|1;2|1",
     .engine = SYNTH_MARIADB},
    {"a damaged full is not used, and the next one is",
     SEEDED RETYPE
     "write rotate; insert log n=3; link\n"
     "break #2 1\n"
     "refuse unsettled healing from full\n"
     "rows t 1|a;2|b\n"
     "rows log 1\n"
     "write rotate; insert log n=4; link\n"
     "follow\n"
     "rows t 1|7;2|8\n"
     "rows log 1;2;3;4"},
    {"healing never passes --until",
     SEEDED RETYPE
     "write insert log n=3; rotate; insert log n=4; link\n"
     "with until=#1\n"
     "refuse refused changed from\n"
     "with until=#2\n"
     "follow reached\n"
     "rows t 1|7;2|8\n"
     "rows log 1;2;3"},
    {"healing never passes --apply-delay",
     SEEDED RETYPE
     "write insert log n=3; link; rotate; insert log n=4; link\n"
     "with delay=57\n"
     "refuse refused changed from\n"
     "rows log 1"},
    {"with --heal a follower waits, and reads no chunk meanwhile",
     SEEDED RETYPE
     "heals\n"
     "follow blocked\n"
     "write insert log n=3; link\n"
     "follow blocked\n"
     "fetched 0\n"
     "blocked changed from\n"
     "write rotate; insert log n=4; link\n"
     "follow\n"
     "blocked\n"
     "rows t 1|7;2|8\n"
     "rows log 1;2;3;4"},
    {"a table that is not followed is left alone",
     "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; row t id=2,v=b; full\n"
     "with exclude=log\n"
     "follow\n"
     RETYPE
     "write rotate; insert t id=3,v=9; link\n"
     "follow\n"
     "rows t 1|7;2|8;3|9\n"
     "lacks log"},
    {"other changes on the way come with it",
     SEEDED RETYPE
     "write rename log journal; link; table extra(id int pk); insert extra id=5; insert journal n=3; link\n"
     "write rotate; insert journal n=4; link\n"
     "follow\n"
     "rows journal 1;2;3;4\n"
     "rows extra 5\n"
     "lacks log\n"
     "unproven"},
    {"a replayed table that lost rows on the way is repaired too",
     SEEDED RETYPE
     "write unlogged delete log n=1; rotate; insert log n=3; link\n"
     "follow\n"
     "rows log 2;3"},
    {"a replayed table that has drifted is taken from the full",
     SEEDED
     "sql DELETE FROM log\n"
     RETYPE
     "write delete log n=1; link; rotate; insert log n=3; link\n"
     "follow\n"
     "rows log 2;3"},
    {"drift is repaired with --heal, and no later full",
     SEEDED
     "sql DELETE FROM t WHERE id = 1\n"
     "write update t id=1 -> v=x; link\n"
     "refuse diverged drift\n"
     "heals\n"
     "follow\n"
     "rows t 1|x;2|b"},
    {"drift that the chain has too waits for the next full",
     SEEDED
     "write unlogged insert t id=3,v=c; update t id=3 -> v=x; link\n"
     "heals\n"
     "follow blocked\n"
     "follow blocked\n"
     "fetched 0\n"
     "write rotate; delete t id=1; link\n"
     "follow\n"
     "rows t 2|b;3|x"},
    {"a gap is crossed only with --heal",
     SEEDED
     "write insert t id=3,v=c; link; rotate; insert log n=2; link; rotate; delete t id=1; link; prune 2\n"
     "refuse gap oldest kept link\n"
     "heals\n"
     "follow\n"
     "rows t 2|b;3|c\n"
     "rows log 1;2"},
    {"--heal never takes another chain",
     SEEDED
     "another table t(id int pk, v varchar(20)); row t id=9; full; insert t id=8; link; rotate; link\n"
     "heals\n"
     "refuse refused another\n"
     "rows t 1|a;2|b"},
    {"what MySQL cascades into a healed table's children comes with it",
     "write table t(id int pk, v varchar(20)); table child(id int pk, t int references t(id) on delete cascade);"
     "row t id=1,v=a; row t id=2,v=b; row child id=1,t=1; row child id=2,t=2; full\n"
     "follow\n"
     "write table t(id int pk, v int); unlogged update t -> v=7; delete t id=1; unlogged delete child id=1;"
     "unlogged insert child id=3,t=2; link\n"
     "write rotate; insert t id=4,v=4; link\n"
     "follow\n"
     "rows child 2|2;3|2",
     .engine = SYNTH_MARIADB},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories)) != 0;
}
