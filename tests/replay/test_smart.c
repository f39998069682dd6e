/* Links that smart compaction has rewritten, or may have. */
#include "base/mem.h"
#include "tests/support/story.h"

#define KEYED "write table t(id int pk, v varchar(20)); row t id=1,v=a; full\n"
#define BOTH "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; full\n"

/* clang-format off */
static const Story stories[] = {
    {"smart compaction moves rows into a link's last transaction",
     BOTH
     "write update t id=1 -> v=b; link\n"
     "follow\n"
     "write update t id=1 -> v=c; insert log n=1; insert t id=2,v=x; update t id=2 -> v=y; "
     "link; smart\n"
     "follow\n"
     "rows t 1|c;2|y\n"
     "rows log 1"},
    {"smart compaction moves rows behind the lone truncate that ends a MySQL link",
     BOTH
     "write insert log n=1; insert t id=2,v=x; truncate log; link; "
     "begin; insert t id=3,v=x; update t id=3 -> id=4,v=y; update t id=1 -> v=b; commit; "
     "truncate log; link; smart\n"
     "with until=0-1-12\n"
     "refuse refused smart-compacted\n"
     "follow\n"
     "rows t 1|b;2|x;4|y\n"
     "rows log",
     .engine = SYNTH_MARIADB},
    {"smart compaction cancels a repeated insert at a key that a row moved through",
     KEYED
     "write begin; update t id=1 -> id=2,v=a; update t id=2 -> id=3,v=a; insert t id=2,v=x; "
     "commit; link\n"
     "follow\n"
     "write repeat; delete t id=2; link; smart\n"
     "follow\n"
     "rows t 3|a"},
    {"a key move in a repeat is no sign of smart compaction",
     KEYED
     "write begin; insert t id=2,v=x; update t id=2 -> id=3,v=x; commit; link\n"
     "follow\n"
     "write repeat; begin; insert t id=4,v=x; link; compact\n"
     "follow\n"
     "rows t 1|a;3|x"},
    {"smart compaction merges a repeated change with a new one",
     BOTH
     "write begin; insert t id=2,v=x; insert t id=3,v=x; insert t id=4,v=x; insert log n=1; "
     "commit; link\n"
     "follow\n"
     "write repeat; update t id=2 -> v=y; delete t id=3; insert log n=2; link; smart\n"
     "follow\n"
     "rows t 1|a;2|y;4|x\n"
     "rows log 1;2\n"
     "rebuilt t 1|a;2|y;4|x"},
    {"smart compaction leaves values that only fit at the link's end",
     "write table t(id int pk, u int unique, big text); row t id=1,u=1,big=a; "
     "row t id=2,u=2,big=b; full\n"
     "follow\n"
     "write update t id=1 -> u=9; update t id=2 -> u=1; update t id=1 -> u=2; link; smart\n"
     "follow\n"
     "rows t 1|2|a;2|1|b\n"
     "relaxed 0"},
    {"that rewrite happens while the cursor is inside the link",
     KEYED
     "write insert t id=2,v=x; link\n"
     "follow\n"
     "write delete t id=2; update t id=1 -> v=b; grow; smart\n"
     "refuse gap smart compaction\n"
     "rows t 1|a;2|x"},
    {"the same, where a cancelled row is all that it changes",
     BOTH
     "write begin; insert t id=2,v=x; insert log n=1; commit; link\n"
     "follow\n"
     "write begin; delete t id=2; insert log n=2; commit; grow; smart\n"
     "refuse gap smart compaction\n"
     "rows t 1|a;2|x"},
    {"a full's snapshot lies in the link whose unfinished transaction got the rows",
     BOTH
     "follow\n"
     "write link; update t id=1 -> v=b; row t id=1,v=b; full; begin; insert log n=1; link; "
     "smart 1 1; commit; link\n"
     "follow\n"
     "rows t 1|b\n"
     "rows log 1"},
    {"a right table is not repaired from a full that smart compaction overlaps",
     KEYED
     "follow\n"
     "write link; insert t id=2,v=x; insert t id=3,v=x; row t id=1,v=a; row t id=2,v=x; "
     "row t id=3,v=x; full; delete t id=2; delete t id=1; link; smart 1 1\n"
     "with prove=all\n"
     "follow\n"
     "rows t 3|x"},
    {"smart compaction merges rows into an unfinished transaction",
     BOTH
     "follow\n"
     "write insert t id=2,v=x; begin; insert log n=1; update t id=1 -> id=9,v=a; "
     "insert t id=3,v=x; insert t id=4,v=x; link; smart\n"
     "refuse unsettled unfinished\n"
     "rows t 1|a\n"
     "write insert log n=2; commit; delete t id=4; link\n"
     "follow\n"
     "rows t 2|x;3|x;9|a\n"
     "rows log 1;2\n"
     "write smart\n"
     "with reseed\n"
     "follow\n"
     "rows t 2|x;3|x;9|a\n"
     "rows log 1;2"},
    {"smart compaction merges a rotated full's overlap with later deletes",
     KEYED
     "write update t id=1 -> v=b; link; insert t id=2,v=x; row t id=1,v=b; row t id=2,v=x; "
     "full; delete t id=2; delete t id=1; insert t id=3,v=z; link; prune 1; smart\n"
     "refuse gap --accept-inferred\n"
     "rows t 1|b;2|x\n"
     "with infer\n"
     "follow\n"
     "warns smart compaction"},
    {"an empty transaction in a full's overlap, after plain compaction",
     KEYED
     "write link; begin; commit; row t id=1,v=a; full; delete t id=1; insert t id=3,v=z; link; "
     "prune 1; compact\n"
     "follow\n"
     "rows t 3|z"},
    {"smart compaction empties a full's overlap, and moves no row",
     KEYED
     "write link; insert t id=2,v=x; row t id=1,v=a; row t id=2,v=x; full; begin; "
     "delete t id=2; delete t id=1; commit; link; prune 1; smart\n"
     "refuse gap --accept-inferred\n"
     "rows t 1|a;2|x"},
    {"smart compaction cancels every change of a link with no markers",
     KEYED
     "follow\n"
     "write insert t id=2,v=x; delete t id=2,v=x; link; insert t id=3,v=y; link; smart\n"
     "follow\n"
     "rows t 1|a;3|y",
     .engine = SYNTH_VITESS},
    {"smart compaction rewrites a grown link that opens inside a transaction",
     KEYED
     "write begin; insert t id=2,v=x; link; insert t id=3,v=x; commit; link\n"
     "with gap=#2\n"
     "follow\n"
     "write update t id=1 -> v=b; delete t id=3; grow; smart\n"
     "refuse gap smart compaction\n"
     "rows t 1|a;2|x;3|x",
     .engine = SYNTH_MYSQL_FILE_POS},
    {"with no markers, a compacted overlap cannot be told from a rewritten one",
     KEYED
     "write update t id=1 -> v=b; link; insert t id=2,v=x; row t id=1,v=b; row t id=2,v=x; "
     "full; delete t id=2; insert t id=3,v=z; link; prune 1; smart\n"
     "refuse gap smart compaction\n"
     "rows t 1|b;2|x",
     .engine = SYNTH_VITESS},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
