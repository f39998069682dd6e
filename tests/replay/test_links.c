/* Where replay stands in a chain, through repeats, growth and maintenance. */
#include "base/mem.h"
#include "tests/support/story.h"

#define KEYED "write table t(id int pk, v varchar(20)); row t id=1,v=a; full\n"
#define LOG "write table log(n int); full\n"
#define BOTH "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; full\n"

/* clang-format off */
static const Story stories[] = {
    {"a link opens with its parent's last transaction",
     LOG
     "write insert log n=1; link; repeat; insert log n=2; link\n"
     "follow\n"
     "rows log 1;2\n"
     "write repeat; link\n"
     "follow\n"
     "write repeat; insert log n=3; link\n"
     "follow\n"
     "rows log 1;2;3"},
    {"that repeated transaction moves key 1 to 2, then inserts 1",
     KEYED
     "write begin; update t id=1 -> id=2,v=a; insert t id=1,v=b; commit; link\n"
     "follow\n"
     "write repeat; link\n"
     "follow\n"
     "rows t 1|b;2|a"},
    {"positions 0/FFFFFF then 0/1000000 are compared as numbers",
     "write seek 4096; table log(n int); full; seek 16777215; insert log n=1; link\n"
     "follow\n"
     "write repeat; seek 16777216; insert log n=2; link\n"
     "follow\n"
     "rows log 1;2"},
    {"a newer writer's commit shares its LSN with the next begin",
     LOG
     "write seek 16777472; insert log n=1; link; seek 16777520; begin; commit; link\n"
     "follow\n"
     "write seek 16777520; insert log n=2; link; repeat; link\n"
     "follow\n"
     "rows log 1;2",
     .engine = SYNTH_POSTGRES_138},
    {"a link that ends inside a transaction shows none of it",
     LOG
     "write insert log n=1; begin; insert log n=2; link\n"
     "follow\n"
     "rows log 1\n"
     "rebuilt log 1\n"
     "follow\n"
     "fetched 0\n"
     "write insert log n=3; commit; link\n"
     "follow\n"
     "fetched 2\n"
     "rows log 1;2;3"},
    {"a second begin with no commit before it",
     LOG
     "write begin; insert log n=1; abandon; insert log n=2; link\n"
     "follow\n"
     "rows log 2"},
    {"a fragment larger than memory is taken back",
     LOG
     "write insert log n=1; begin; insert log n=2; insert log n=3; abandon; insert log n=4; "
     "begin; insert log n=5; link\n"
     "with small\n"
     "follow\n"
     "rows log 1;4"},
    {"with file positions, a link that ends inside a transaction is a possible gap",
     LOG
     "write insert log n=1; begin; insert log n=2; link\n"
     "follow\n"
     "rows log 1\n"
     "follow\n"
     "fetched 0\n"
     "write insert log n=3; link\n"
     "follow\n"
     "rows log 1\n"
     "write table log(n int, m int); insert log n=4,m=4; commit; link\n"
     "refuse gap ends inside a transaction\n"
     "with gap=#2 gap=#3\n"
     "follow\n"
     "rows log 1|NULL;2|NULL;3|NULL;4|4",
     .engine = SYNTH_MYSQL_FILE_POS},
    {"a transaction spans chunks and the later one is bad",
     LOG
     "write insert log n=1; link; begin; insert log n=2; insert log n=3; insert log n=4; "
     "commit; link\n"
     "break #2 1\n"
     "with small\n"
     "refuse unsettled checksum\n"
     "rows log 1\n"
     "unbreak\n"
     "follow\n"
     "rows log 1;2;3;4",
     .chunk_lines = 3},
    {"an empty link is ready before an earlier one",
     LOG
     "write insert log n=1; link; begin; commit; link\n"
     "break #1 0\n"
     "refuse unsettled checksum\n"
     "rows log\n"
     "unbreak\n"
     "follow\n"
     "rows log 1"},
    {"the tail grows in place",
     LOG
     "write insert log n=1; link\n"
     "follow\n"
     "write insert log n=2; grow\n"
     "follow\n"
     "fetched 1\n"
     "write insert log n=3; grow; insert log n=4; link\n"
     "follow\n"
     "fetched 2\n"
     "rows log 1;2;3;4"},
    {"the tail grows by the rest of its transaction",
     LOG
     "write insert log n=1; begin; insert log n=2; link\n"
     "follow\n"
     "rows log 1\n"
     "write insert log n=3; commit; grow\n"
     "follow\n"
     "rows log 1;2;3"},
    {"a manifest is in progress",
     LOG
     "write insert log n=1; link in_progress\n"
     "follow\n"
     "rows log\n"
     "write insert log n=2; grow\n"
     "follow\n"
     "rows log 1;2"},
    {"change_chunks is emptied, its end position unchanged",
     LOG
     "write insert log n=1; link\n"
     "tamper \"change_chunks\" => \"other\"\n"
     "refuse damaged changes are missing\n"
     "rows log"},
    {"an unknown kind of record",
     LOG
     "write begin; insert log n=1; raw {\"_t\":\"merge\",\"position\":$P}; commit; link\n"
     "refuse damaged merge\n"
     "rows log"},
    {"rotation under load, and a new segment with no link yet",
     LOG
     "write insert log n=1; link\n"
     "follow\n"
     "write insert log n=2; row log n=1; row log n=2; full\n"
     "follow\n"
     "fetched 0\n"
     "rows log 1\n"
     "write insert log n=3; link\n"
     "follow\n"
     "fetched 1\n"
     "rows log 1;2;3"},
    {"seed from a rotated full whose first link starts before the full's end",
     LOG
     "write insert log n=1; link; insert log n=2; row log n=1; row log n=2; full; "
     "insert log n=3; link\n"
     "follow\n"
     "fetched 2\n"
     "rows log 1;2;3\n"
     "rebuilt log 1;2;3"},
    {"only a rotated full holds the changes before its first link",
     LOG
     "write insert log n=1; link\n"
     "follow\n"
     "write insert log n=2; row log n=1; row log n=2; full no_overlap; insert log n=3; link\n"
     "refuse gap --reseed\n"
     "rows log 1\n"
     "with reseed\n"
     "follow\n"
     "rows log 1;2;3"},
    {"compaction moves chunks to seg-merged mid-replay",
     LOG
     "follow\n"
     "write insert log n=1; link; insert log n=2; link; row log n=1; row log n=2; full; "
     "insert log n=3; link\n"
     "race compact\n"
     "follow\n"
     "rows log 1;2;3"},
    {"the cursor names a rotated full that compaction removed",
     LOG
     "write insert log n=1; link; insert log n=2; row log n=1; row log n=2; full\n"
     "follow\n"
     "write insert log n=3; link; compact\n"
     "rebuilt log 1;2\n"
     "follow\n"
     "rows log 1;2;3"},
    {"prune removes the cursor's link, and the next starts at its end",
     LOG
     "write insert log n=1; link\n"
     "follow\n"
     "write insert log n=2; row log n=1; row log n=2; full; insert log n=3; link; prune 1\n"
     "follow\n"
     "rows log 1;2;3"},
    {"prune removes links not yet applied",
     LOG
     "write insert log n=1; link\n"
     "follow\n"
     "write insert log n=2; link; row log n=1; row log n=2; full; insert log n=3; link; "
     "prune 1\n"
     "refuse gap target is at 0/1000100\n"
     "refuse gap starts at 0/1000200\n"
     "rows log 1\n"
     "with reseed\n"
     "follow\n"
     "rows log 1;2;3"},
    {"prune removes the link that sends an unfinished transaction again",
     LOG
     "write begin; insert log n=1; link\n"
     "follow\n"
     "write commit; link; row log n=1; full; insert log n=2; link; prune 1\n"
     "refuse gap oldest kept link\n"
     "rows log"},
    {"prune removes the first transaction after a Vitess full",
     LOG
     "follow\n"
     "write insert log n=1; link; row log n=1; full; insert log n=2; link; prune 1\n"
     "refuse gap oldest kept link\n"
     "rows log",
     .engine = SYNTH_VITESS},
    {"prune removes a transaction that committed at the full's own position",
     "write seek 16777472; table log(n int); full\n"
     "follow\n"
     "write seek 16777472; insert log n=1; link; row log n=1; full; insert log n=2; link; "
     "prune 1\n"
     "refuse gap target is at 0/1000100\n"
     "rows log"},
    {"prune leaves only a later full",
     LOG
     "follow\n"
     "write insert log n=1; link; row log n=1; full; prune 1\n"
     "refuse gap oldest kept link"},
    {"a reset is asked for and the chain is bad",
     LOG
     "write insert log n=1; link\n"
     "follow\n"
     "write row log n=1; full; insert log n=2; link\n"
     "break #3 0\n"
     "with reseed\n"
     "refuse unsettled checksum\n"
     "rows log 1\n"
     "unbreak\n"
     "break #2 0\n"
     "with reseed\n"
     "refuse unsettled checksum\n"
     "rows log 1"},
    {"an empty start is a possible gap",
     LOG
     "write insert log n=1; link; link empty_end; insert log n=2; link\n"
     "refuse gap --accept-gap\n"
     "rows log 1\n"
     "with gap=#2\n"
     "refuse gap possible gap\n"
     "with gap=#3\n"
     "follow\n"
     "rows log 1;2\n"
     "rebuilt log 1;2"},
    {"lineage.json goes back to before the cursor",
     LOG
     "write insert log n=1; link\n"
     "keep\n"
     "write insert log n=2; link\n"
     "follow\n"
     "rewind\n"
     "follow rewound\n"
     "rows log 1;2\n"
     "return\n"
     "write insert log n=3; link\n"
     "follow\n"
     "rows log 1;2;3"},
    {"another chain replaces the store's contents",
     LOG
     "write insert log n=1; link\n"
     "follow\n"
     "another table log(n int); full; insert log n=7; link\n"
     "refuse refused another chain\n"
     "rows log 1"},
    {"systemid changes",
     LOG
     "write system 11; insert log n=1; link\n"
     "follow\n"
     "write system 22; insert log n=2; link\n"
     "refuse refused server 11\n"
     "refuse refused server 22\n"
     "rows log 1"},
    {"until a link, a position and a time",
     LOG
     "write insert log n=1; link; insert log n=2; insert log n=3; link; insert log n=4; link; "
     "insert log n=5; link\n"
     "with until=#1\n"
     "follow reached\n"
     "rows log 1\n"
     "with until=0/1000200\n"
     "follow reached\n"
     "rows log 1;2\n"
     "rebuilt log 1;2\n"
     "with until=#1\n"
     "refuse refused already past\n"
     "with until=#2\n"
     "follow reached\n"
     "rows log 1;2;3\n"
     "with time=4\n"
     "follow reached\n"
     "rows log 1;2;3;4\n"
     "follow\n"
     "rows log 1;2;3;4;5"},
    {"until seeds from the newest full before it",
     LOG
     "write insert log n=1; link; insert log n=2; insert log n=3; row log n=1; row log n=2; "
     "row log n=3; full; insert log n=4; link\n"
     "with until=0/1000200\n"
     "follow reached\n"
     "rows log 1;2"},
    {"until keeps what the link's DDL drops",
     BOTH
     "write insert log n=1; insert log n=2; drop log; link\n"
     "with until=0/1000100\n"
     "follow reached\n"
     "rows log 1\n"
     "follow\n"
     "lacks log"},
    {"until cannot stop inside a smart-compacted link",
     KEYED
     "write insert t id=2,v=x; insert t id=3,v=x; link; smart\n"
     "with until=0/1000100\n"
     "refuse refused smart-compacted\n"
     "rows t 1|a"},
    {"a delay holds back the links that closed too lately",
     LOG
     "write insert log n=1; link; insert log n=2; link; insert log n=3; link\n"
     "with delay=58\n"
     "follow delayed\n"
     "rows log 1\n"
     "with delay=57\n"
     "follow delayed\n"
     "rows log 1;2"},
    {"a filter is kept, and covers later tables",
     BOTH
     "with table=t*\n"
     "follow\n"
     "lacks log\n"
     "write table t2(id int pk); table u(id int pk); insert t2 id=1; insert u id=1; "
     "insert log n=1; link\n"
     "follow\n"
     "rows t2 1\n"
     "lacks u\n"
     "with table=log\n"
     "follow\n"
     "rows log 1"},
    {"a filter may take only a table that a later link adds",
     KEYED
     "write table u(id int pk); insert u id=1; link\n"
     "with table=u\n"
     "follow\n"
     "rows u 1\n"
     "lacks t"},
    {"a source with no markers is applied a link at a time",
     LOG
     "write insert log n=1; link; insert log n=2; insert log n=3; link\n"
     "break #2 1\n"
     "with gap=#1\n"
     "refuse unsettled checksum\n"
     "rows log 1\n"
     "unbreak\n"
     "follow\n"
     "rows log 1;2;3",
     .engine = SYNTH_POSTGRES_TRIGGER,
     .chunk_lines = 1},
    {"Vitess sends its last transaction again",
     KEYED
     "write insert t id=2,v=x; link\n"
     "follow\n"
     "write repeat; insert t id=3,v=y; link\n"
     "follow\n"
     "rows t 1|a;2|x;3|y",
     .engine = SYNTH_VITESS},
    {"GTID sets drop the overlap of a rotation, and a truncate in it",
     LOG
     "write insert log n=1; link; truncate log; insert log n=2; row log n=2; full; "
     "insert log n=3; link\n"
     "follow\n"
     "rows log 2;3",
     .engine = SYNTH_MYSQL_GTID},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
