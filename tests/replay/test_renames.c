/* Renames and swaps that the chain shows, or that the operator names, and doubts that only rows
 * show. */
#include "base/mem.h"
#include "tests/support/story.h"

#define T "table t(id int pk, a text, n int); "
#define START "write " T "row t id=1,a=x,n=1; full\nfollow\n"
#define TWINS                                                                \
    "write " T "table t_new(id int pk, a text, n int); row t id=1,a=x,n=1; " \
    "row t_new id=2,a=y,n=2; full\nfollow\n"

/* clang-format off */
static const Story stories[] = {
    {"a scratch table that was passed over is no longer unproven after the next full",
     START "write insert work id=1; link\n"
     "with infer\n"
     "follow\n"
     "unproven public.work\n"
     "write rotate; insert t id=2,a=y,n=2; link\n"
     "follow\n"
     "unproven"},
    {"rows land under a table's old name and its new one, in that link and the next",
     START
     "write insert t id=2,a=y,n=2; rename t u; update u id=2 -> a=y,n=5; link\n"
     "follow\n"
     "rows u 1|x|1;2|y|5\n"
     "lacks t\n"
     "unproven public.u\n"
     "write " T "insert t id=3,a=z,n=3; drop t; link\n"
     "follow\n"
     "rows u 1|x|1;2|y|5;3|z|3\n"
     "rebuilt u 1|x|1;2|y|5;3|z|3"},
    {"a column is renamed twice, and late rows have its first name",
     START
     "write insert t id=2,a=y,n=2; rename t a b; insert t id=3,b=z,n=3; link; rename t b c; link; "
     "insert t id=4,a=w,n=4; link\n"
     "follow\n"
     "rows t 1|x|1;2|y|2;3|z|3;4|w|4\n"
     "sql SELECT c FROM t"},
    {"a keyless table is renamed with a column",
     "write table k(a int, b int); row k a=1,b=1; row k a=2,b=2; full\n"
     "follow\n"
     "write delete k a=1,b=1; rename k m; link; rename m a z; update m z=2,b=2 -> z=3,b=2; link\n"
     "follow\n"
     "rows m 3|2"},
    {"a staging table is swapped in",
     TWINS
     "write drop t; insert t_new id=3,a=z,n=3; rename t_new t; link\n"
     "follow\n"
     "rows t 2|y|2;3|z|3\n"
     "lacks t_new\n"
     "lacks tailrace_replaced_1\n"
     "unproven public.t"},
    {"the operator's index and view stay with the name when a table is swapped in",
     TWINS
     "sql CREATE UNIQUE INDEX mine ON t (n)\n"
     "sql CREATE VIEW seen AS SELECT n FROM t\n"
     "write drop t; rename t_new t; link\n"
     "follow\n"
     "rejects INSERT INTO t VALUES (7, 'z', 2)\n"
     "sql INSERT INTO t SELECT 7, 'z', n + 5 FROM seen\n"
     "rows t 2|y|2;7|z|7"},
    {"they also stay with the name when two tables trade names",
     TWINS
     "sql CREATE UNIQUE INDEX mine ON t (n)\n"
     "sql CREATE VIEW seen AS SELECT n FROM t\n"
     "sql CREATE VIEW seen_new AS SELECT n FROM t_new\n"
     "write rename t x; rename t_new t; rename x t_new; link\n"
     "follow\n"
     "rejects INSERT INTO t VALUES (7, 'z', 2)\n"
     "sql INSERT INTO t SELECT 7, 'z', 10 * seen.n + seen_new.n FROM seen, seen_new\n"
     "rows t 2|y|2;7|z|21"},
    {"a grant stays with the name, and so does the row security that limits it",
     TWINS
     "sql GRANT SELECT ON t TO PUBLIC\n"
     "sql ALTER TABLE t ENABLE ROW LEVEL SECURITY\n"
     "sql CREATE POLICY mine ON t USING (n > 1)\n"
     "write drop t; rename t_new t; link\n"
     "follow\n"
     "sql INSERT INTO t SELECT 7, polname, 7 FROM pg_class c JOIN pg_policy ON polrelid = c.oid"
     " WHERE relname = 't' AND relrowsecurity AND has_table_privilege('public', c.oid, 'SELECT')\n"
     "rows t 2|y|2;7|mine|7",
     .not_on = "sqlite mysql"},
    {"an index of the operator's that the swapped-in rows break is dropped",
     "write " T "table t_new(id int pk, a text, n int); row t id=1,a=x,n=1; "
     "row t_new id=2,a=y,n=2; row t_new id=3,a=y,n=2; full\nfollow\n"
     "sql CREATE UNIQUE INDEX mine ON t (n)\n"
     "write drop t; rename t_new t; link\n"
     "follow\n"
     "rows t 2|y|2;3|y|2"},
    {"a staging table that --until left behind goes once its link has grown",
     "write table k(n int); row k n=1; full\nfollow\n"
     "write table k_new(n int); seek 33554432; insert k_new n=2; insert k_new n=3; link\n"
     "with until=0/2000000\n"
     "follow reached\n"
     "write drop k_new; insert k n=4; grow\n"
     "with infer\n"
     "follow\n"
     "rows k 1;4\n"
     "lacks k_new"},
    {"two tables trade names",
     TWINS
     "write rename t x; rename t_new t; rename x t_new; link\n"
     "follow\n"
     "rows t 2|y|2\n"
     "rows t_new 1|x|1"},
    {"a rotation with rows that could be either table's",
     START
     "write rename t t_old; " T "insert t id=9,a=z,n=9; link\n"
     "refuse refused before or after\n"
     "rows t 1|x|1\n"
     "with rename=t=t_old\n"
     "follow\n"
     "rows t 9|z|9\n"
     "rows t_old 1|x|1\n"
     "rebuilt t_old 1|x|1"},
    {"a stop inside the link keeps what was there before a swap",
     TWINS
     "write insert t_new id=3,a=z,n=3; insert t_new id=4,a=z,n=4; drop t; rename t_new t; link\n"
     "with until=0/1000100\n"
     "follow reached\n"
     "rows t 1|x|1\n"
     "rows t_new 2|y|2;3|z|3\n"
     "follow\n"
     "rows t 2|y|2;3|z|3;4|z|4"},
    {"a stop inside the link, after a rename",
     START
     "write rename t u; insert u id=2,a=y,n=2; insert u id=3,a=z,n=3; link\n"
     "with until=0/1000100\n"
     "follow reached\n"
     "rows u 1|x|1;2|y|2\n"
     "follow\n"
     "rows u 1|x|1;2|y|2;3|z|3"},
    {"a filter follows a renamed table",
     "write " T "table o(id int pk); row t id=1,a=x,n=1; full\n"
     "with table=t\n"
     "follow\n"
     "write rename t u; link; insert u id=2,a=y,n=2; link\n"
     "with table=t\n"
     "follow\n"
     "rows u 1|x|1;2|y|2\n"
     "lacks o"},
    {"an excluded table stays out under its new name",
     "write " T "table o(id int pk); row t id=1,a=x,n=1; full\n"
     "with exclude=t\n"
     "follow\n"
     "write rename t u; link; update u id=1 -> a=y,n=2; link\n"
     "follow\n"
     "lacks u"},
    {"the new name is taken in the target",
     START
     "sql CREATE TABLE u (id integer)\n"
     "write rename t u; link\n"
     "refuse refused the target has one of that name\n"
     "sql DROP TABLE u\n"
     "follow\n"
     "rows u 1|x|1"},
    {"a filled column takes another's place",
     "write table t(id int pk, n int, a text, n2 bigint); row t id=1,n=1,a=x,n2=100; full\n"
     "follow\n"
     "write insert t id=2,n=2,a=y,n2=200; table t(id int pk, a text, n bigint); "
     "insert t id=3,a=z,n=300; link\n"
     "follow\n"
     "rebuilt t 1|x|100;2|y|200;3|z|300\n"
     "rows t 1|x|100;2|y|200;3|z|300"},
    {"a column that was never filled is dropped again",
     START
     "write table t(id int pk, a text, n int, n2 int); link; " T "link\n"
     "follow\n"
     "rows t 1|x|1"},
    {"a column is rewritten within one link",
     START
     "write insert t id=2,a=y,n=2; link; table t(id int pk, a text, n int, n2 int); "
     "update t id=1 -> a=x,n=1,n2=100; update t id=2 -> a=y,n=2,n2=200; " T "link\n"
     "refuse refused --rename t.n2=n\n"
     "rows t 1|x|1;2|y|2\n"
     "with rename=t.n2=n\n"
     "follow\n"
     "rows t 1|x|100;2|y|200\n"
     "rebuilt t 1|x|100;2|y|200"},
    {"MySQL swaps within one link, and excluding the copy does not hide it",
     START
     "write table t_new(id int pk, a text, n int); insert t_new id=2,a=y,n=2; drop t_new; link\n"
     "with exclude=t_new\n"
     "refuse refused replaced by t_new\n"
     "with infer\n"
     "follow\n"
     "unproven t",
     .engine = SYNTH_MARIADB},
    {"the loss of an unknown table's rows is accepted",
     START
     "write table w(id int pk); insert w id=1; drop w; link\n"
     "refuse refused --accept-inferred, which loses\n"
     "with infer\n"
     "follow\n"
     "unproven public.w\n"
     "write table w(id int pk); insert w id=2; drop w; insert t id=2,a=y,n=2; link\n"
     "follow\n"
     "rows t 1|x|1;2|y|2"},
    {"--fill gives old rows their value, and leaves no default",
     START
     "write insert t id=2,a=y,n=2; table t(id int pk, a text, n int, w text not null); "
     "insert t id=3,a=z,n=3,w=gold; link\n"
     "with fill=t.w=it's\n"
     "follow\n"
     "rows t 1|x|1|it's;2|y|2|it's;3|z|3|gold\n"
     "rebuilt t 1|x|1|it's;2|y|2|it's;3|z|3|gold\n"
     "rejects INSERT INTO t (id) VALUES (4)"},
    {"a NOT NULL column is filled by the link's own updates",
     START
     "write table t(id int pk, a text, n int, w int not null); update t id=1 -> a=x,n=1,w=7; link\n"
     "follow\n"
     "rows t 1|x|1|7"},
    {"rows that do not fit an unproven table are a doubt, and not drift",
     START
     "write table t(id int pk, a text, n int index); link; update t id=7 -> a=y,n=2; link\n"
     "refuse refused that table is unproven"},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
