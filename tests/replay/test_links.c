/* Where replay stands in a chain, through repeats, growth and maintenance. */
#include "base/mem.h"
#include "tests/support/story.h"

#define KEYED "write table t(id int pk, v varchar(20)); row t id=1,v=a; full\n"
#define LOG "write table log(n int); full\n"
#define BOTH "write table t(id int pk, v varchar(20)); table log(n int); row t id=1,v=a; full\n"

static const Story stories[] = {
    {"a link opens with its parent's last transaction",
     LOG "write insert log n=1; link; repeat; insert log n=2; link\nfollow\nrows log 1;2\n"
         "write repeat; link\nfollow\nwrite repeat; insert log n=3; link\nfollow\nrows log 1;2;3"},
    {"that repeated transaction moves key 1 to 2, then inserts 1",
     KEYED "write begin; update t id=1 -> id=2,v=a; insert t id=1,v=b; commit; link\nfollow\n"
           "write repeat; link\nfollow\nrows t 1|b;2|a"},
    {"positions 0/FFFFFF then 0/1000000 are compared as numbers",
     "write seek 4096; table log(n int); full; seek 16777215; insert log n=1; link\nfollow\n"
     "write repeat; seek 16777216; insert log n=2; link\nfollow\nrows log 1;2"},
    {"a newer writer's commit shares its LSN with the next begin",
     LOG "write seek 16777472; insert log n=1; link; seek 16777520; begin; commit; link\nfollow\n"
         "write seek 16777520; insert log n=2; link; repeat; link\nfollow\nrows log 1;2",
     SYNTH_POSTGRES_138},
    {"a link that ends inside a transaction shows none of it", LOG
     "write insert log n=1; begin; insert log n=2; link\nfollow\nrows log 1\nrebuilt log 1\n"
     "follow\nfetched 0\nwrite insert log n=3; commit; link\nfollow\nfetched 2\nrows log 1;2;3"},
    {"a second begin with no commit before it",
     LOG "write begin; insert log n=1; abandon; insert log n=2; link\nfollow\nrows log 2"},
    {"a fragment larger than memory is taken back",
     LOG "write insert log n=1; begin; insert log n=2; insert log n=3; abandon; insert log n=4; "
         "begin; insert log n=5; link\nwith small\nfollow\nrows log 1;4"},
    {"with file positions, the next link goes on with the transaction",
     LOG
     "write insert log n=1; begin; insert log n=2; link\nfollow\nrows log 1\nfollow\nfetched 0\n"
     "write insert log n=3; link\nfollow\nrows log 1\n"
     "write table log(n int, m int); insert log n=4,m=4; commit; link\nfollow\n"
     "rows log 1|NULL;2|NULL;3|NULL;4|4",
     SYNTH_MYSQL_FILE_POS},
    {"a transaction spans chunks and the later one is bad",
     LOG "write insert log n=1; link; begin; insert log n=2; insert log n=3; insert log n=4; "
         "commit; link\n"
         "break #2 1\nwith small\nrefuse unsettled checksum\nrows log 1\nmend\nfollow\nrows log "
         "1;2;3;4",
     .chunk_lines = 3},
    {"an empty link is ready before an earlier one",
     LOG "write insert log n=1; link; begin; commit; link\nbreak #1 0\nrefuse unsettled checksum\n"
         "rows log\nmend\nfollow\nrows log 1"},
    {"the tail grows in place",
     LOG "write insert log n=1; link\nfollow\nwrite insert log n=2; grow\nfollow\nfetched 1\n"
         "write insert log n=3; grow; insert log n=4; link\nfollow\nfetched 2\nrows log 1;2;3;4"},
    {"the tail grows by the rest of its transaction",
     LOG "write insert log n=1; begin; insert log n=2; link\nfollow\nrows log 1\n"
         "write insert log n=3; commit; grow\nfollow\nrows log 1;2;3"},
    {"a manifest is in progress",
     LOG "write insert log n=1; link in_progress\nfollow\nrows log\nwrite insert log n=2; grow\n"
         "follow\nrows log 1;2"},
    {"change_chunks is emptied, its end position unchanged",
     LOG "write insert log n=1; link\ntamper \"change_chunks\" => \"other\"\n"
         "refuse damaged changes are missing\nrows log"},
    {"an unknown kind of record",
     LOG "write begin; insert log n=1; raw {\"_t\":\"merge\",\"position\":$P}; commit; link\n"
         "refuse damaged merge\nrows log"},
    {"rotation under load, and a new segment with no link yet", LOG
     "write insert log n=1; link\nfollow\nwrite insert log n=2; row log n=1; row log n=2; full\n"
     "follow\nfetched 0\nrows log 1\nwrite insert log n=3; link\nfollow\nfetched 1\nrows log "
     "1;2;3"},
    {"seed from a rotated full whose first link starts before the full's end",
     LOG "write insert log n=1; link; insert log n=2; row log n=1; row log n=2; full; "
         "insert log n=3; link\nfollow\nfetched 2\nrows log 1;2;3\nrebuilt log 1;2;3"},
    {"only a rotated full holds the changes before its first link",
     LOG "write insert log n=1; link\nfollow\n"
         "write insert log n=2; row log n=1; row log n=2; full no_overlap; insert log n=3; link\n"
         "refuse gap --reseed\nrows log 1\nwith reseed\nfollow\nrows log 1;2;3"},
    {"compaction moves chunks to seg-merged mid-replay",
     LOG "follow\nwrite insert log n=1; link; insert log n=2; link; row log n=1; row log n=2; "
         "full; insert log n=3; link\n"
         "race compact\nfollow\nrows log 1;2;3"},
    {"the cursor names a rotated full that compaction removed",
     LOG "write insert log n=1; link; insert log n=2; row log n=1; row log n=2; full\nfollow\n"
         "write insert log n=3; link; compact\nrebuilt log 1;2\nfollow\nrows log 1;2;3"},
    {"prune removes the cursor's link, and the next starts at its end",
     LOG "write insert log n=1; link\nfollow\n"
         "write insert log n=2; row log n=1; row log n=2; full; insert log n=3; link; prune 1\n"
         "follow\nrows log 1;2;3"},
    {"prune removes links not yet applied", LOG
     "write insert log n=1; link\nfollow\n"
     "write insert log n=2; link; row log n=1; row log n=2; full; insert log n=3; link; prune 1\n"
     "refuse gap target is at 0/1000100\nrefuse gap starts at 0/1000200\nrows log 1\n"
     "with reseed\nfollow\nrows log 1;2;3"},
    {"prune removes the link that sends an unfinished transaction again",
     LOG "write begin; insert log n=1; link\nfollow\n"
         "write commit; link; row log n=1; full; insert log n=2; link; prune 1\n"
         "refuse gap oldest kept link\nrows log"},
    {"prune removes the first transaction after a Vitess full",
     LOG "follow\nwrite insert log n=1; link; row log n=1; full; insert log n=2; link; prune 1\n"
         "refuse gap oldest kept link\nrows log",
     SYNTH_VITESS},
    {"prune leaves only a later full", LOG
     "follow\nwrite insert log n=1; link; row log n=1; full; prune 1\nrefuse gap oldest kept link"},
    {"a reset is asked for and the chain is bad",
     LOG "write insert log n=1; link\nfollow\nwrite row log n=1; full; insert log n=2; link\n"
         "break #3 0\nwith reseed\nrefuse unsettled checksum\nrows log 1\n"
         "mend\nbreak #2 0\nwith reseed\nrefuse unsettled checksum\nrows log 1"},
    {"an empty start is a possible gap",
     LOG "write insert log n=1; link; link empty_end; insert log n=2; link\n"
         "refuse gap --accept-gap\nrows log 1\nwith gap=#2\nrefuse gap possible gap\n"
         "with gap=#3\nfollow\nrows log 1;2\nrebuilt log 1;2"},
    {"lineage.json goes back to before the cursor", LOG
     "write insert log n=1; link\nkeep\nwrite insert log n=2; link\nfollow\nrewind\n"
     "follow rewound\nrows log 1;2\nreturn\nwrite insert log n=3; link\nfollow\nrows log 1;2;3"},
    {"another chain replaces the store's contents", LOG
     "write insert log n=1; link\nfollow\nanother table log(n int); full; insert log n=7; link\n"
     "refuse refused another chain\nrows log 1"},
    {"systemid changes",
     LOG "write system 11; insert log n=1; link\nfollow\nwrite system 22; insert log n=2; link\n"
         "refuse refused server 11\nrefuse refused server 22\nrows log 1"},
    {"smart compaction moves rows into a link's last transaction",
     BOTH "write update t id=1 -> v=b; link\nfollow\n"
          "write update t id=1 -> v=c; insert log n=1; insert t id=2,v=x; update t id=2 -> v=y; "
          "link; smart\n"
          "follow\nrows t 1|c;2|y\nrows log 1"},
    {"smart compaction cancels a repeated insert at a key that a row moved through",
     KEYED "write begin; update t id=1 -> id=2,v=a; update t id=2 -> id=3,v=a; insert t id=2,v=x; "
           "commit; link\nfollow\nwrite repeat; delete t id=2; link; smart\nfollow\nrows t 3|a"},
    {"a key move in a repeat is no sign of smart compaction",
     KEYED "write begin; insert t id=2,v=x; update t id=2 -> id=3,v=x; commit; link\nfollow\n"
           "write repeat; begin; insert t id=4,v=x; link; compact\nfollow\nrows t 1|a;3|x"},
    {"smart compaction merges a repeated change with a new one",
     BOTH "write begin; insert t id=2,v=x; insert t id=3,v=x; insert t id=4,v=x; insert log n=1; "
          "commit; link\n"
          "follow\nwrite repeat; update t id=2 -> v=y; delete t id=3; insert log n=2; link; smart\n"
          "follow\nrows t 1|a;2|y;4|x\nrows log 1;2\nrebuilt t 1|a;2|y;4|x"},
    {"smart compaction leaves values that only fit at the link's end",
     "write table t(id int pk, u int unique, big text); row t id=1,u=1,big=a; row t "
     "id=2,u=2,big=b; full\n"
     "follow\nwrite update t id=1 -> u=9; update t id=2 -> u=1; update t id=1 -> u=2; link; smart\n"
     "follow\nrows t 1|2|a;2|1|b\nrelaxed 0"},
    {"that rewrite happens while the cursor is inside the link",
     KEYED "write insert t id=2,v=x; link\nfollow\nwrite delete t id=2; update t id=1 -> v=b; "
           "grow; smart\n"
           "refuse gap smart compaction\nrows t 1|a;2|x"},
    {"smart compaction merges rows into an unfinished transaction", BOTH
     "follow\nwrite insert t id=2,v=x; begin; insert log n=1; update t id=1 -> id=9,v=a; insert t "
     "id=3,v=x; "
     "insert t id=4,v=x; link; smart\nrefuse unsettled unfinished\nrows t 1|a\n"
     "write insert log n=2; commit; delete t id=4; link\nfollow\nrows t 2|x;3|x;9|a\nrows log 1;2\n"
     "write smart\nwith reseed\nfollow\nrows t 2|x;3|x;9|a\nrows log 1;2"},
    {"smart compaction merges a rotated full's overlap with later deletes", KEYED
     "write update t id=1 -> v=b; link; insert t id=2,v=x; row t id=1,v=b; row t id=2,v=x; full; "
     "delete t id=2; delete t id=1; insert t id=3,v=z; link; prune 1; smart\n"
     "refuse gap --accept-inferred\nrows t 1|b;2|x\nwith infer\nfollow\nwarns smart compaction"},
    {"an empty transaction in a full's overlap, after plain compaction",
     KEYED "write link; begin; commit; row t id=1,v=a; full; delete t id=1; insert t id=3,v=z; "
           "link; prune 1; compact\nfollow\nrows t 3|z"},
    {"smart compaction empties a full's overlap, and moves no row",
     KEYED "write link; insert t id=2,v=x; row t id=1,v=a; row t id=2,v=x; full; begin; "
           "delete t id=2; delete t id=1; commit; link; prune 1; smart\n"
           "refuse gap --accept-inferred\nrows t 1|a;2|x"},
    {"smart compaction cancels every change of a link with no markers",
     KEYED
     "follow\nwrite insert t id=2,v=x; delete t id=2,v=x; link; insert t id=3,v=y; link; smart\n"
     "follow\nrows t 1|a;3|y",
     SYNTH_VITESS},
    {"smart compaction rewrites a grown link that opens inside a transaction",
     KEYED "write begin; insert t id=2,v=x; link; insert t id=3,v=x; commit; link\nfollow\n"
           "write update t id=1 -> v=b; delete t id=3; grow; smart\n"
           "refuse gap smart compaction\nrows t 1|a;2|x;3|x",
     SYNTH_MYSQL_FILE_POS},
    {"until a link, a position and a time", LOG
     "write insert log n=1; link; insert log n=2; insert log n=3; link; insert log n=4; link; "
     "insert log n=5; link\nwith until=#1\nfollow reached\nrows log 1\n"
     "with until=0/1000200\nfollow reached\nrows log 1;2\nrebuilt log 1;2\n"
     "with until=#1\nrefuse refused already past\nwith until=#2\nfollow reached\nrows log 1;2;3\n"
     "with time=4\nfollow reached\nrows log 1;2;3;4\nfollow\nrows log 1;2;3;4;5"},
    {"until seeds from the newest full before it", LOG
     "write insert log n=1; link; insert log n=2; insert log n=3; row log n=1; row log n=2; "
     "row log n=3; full; insert log n=4; link\nwith until=0/1000200\nfollow reached\nrows log 1;2"},
    {"until keeps what the link's DDL drops", BOTH
     "write insert log n=1; insert log n=2; drop log; link\nwith until=0/1000100\nfollow reached\n"
     "rows log 1\nfollow\nlacks log"},
    {"until cannot stop inside a smart-compacted link",
     KEYED "write insert t id=2,v=x; insert t id=3,v=x; link; smart\nwith until=0/1000100\n"
           "refuse refused smart-compacted\nrows t 1|a"},
    {"a delay holds back the links that closed too lately",
     LOG "write insert log n=1; link; insert log n=2; link; insert log n=3; link\n"
         "with delay=58\nfollow delayed\nrows log 1\nwith delay=57\nfollow delayed\nrows log 1;2"},
    {"a filter is kept, and covers later tables",
     BOTH "with table=t*\nfollow\nlacks log\n"
          "write table t2(id int pk); table u(id int pk); insert t2 id=1; insert u id=1; insert "
          "log n=1; link\n"
          "follow\nrows t2 1\nlacks u\nwith table=log\nrefuse refused earlier rows"},
    {"a filter may take only a table that a later link adds", KEYED
     "write table u(id int pk); insert u id=1; link\nwith table=u\nfollow\nrows u 1\nlacks t"},
    {"a source with no markers is applied a link at a time",
     LOG
     "write insert log n=1; link; insert log n=2; insert log n=3; link\nbreak #2 1\nwith gap=#1\n"
     "refuse unsettled checksum\nrows log 1\nmend\nfollow\nrows log 1;2;3",
     SYNTH_POSTGRES_TRIGGER, 1},
    {"with no markers, a compacted overlap cannot be told from a rewritten one",
     KEYED
     "write update t id=1 -> v=b; link; insert t id=2,v=x; row t id=1,v=b; row t id=2,v=x; full; "
     "delete t id=2; insert t id=3,v=z; link; prune 1; smart\n"
     "refuse gap smart compaction\nrows t 1|b;2|x",
     SYNTH_VITESS},
    {"Vitess sends its last transaction again",
     KEYED "write insert t id=2,v=x; link\nfollow\nwrite repeat; insert t id=3,v=y; link\nfollow\n"
           "rows t 1|a;2|x;3|y",
     SYNTH_VITESS},
    {"GTID sets drop the overlap of a rotation, and a truncate in it",
     LOG "write insert log n=1; link; truncate log; insert log n=2; row log n=2; full; "
         "insert log n=3; link\nfollow\nrows log 2;3",
     SYNTH_MYSQL_GTID},
};

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
