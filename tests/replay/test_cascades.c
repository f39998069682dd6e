/* Foreign keys that act: PostgreSQL's chain records what they do, and MySQL's does not. */
#include "base/mem.h"
#include "tests/support/story.h"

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

/* clang-format off */
static const Story stories[] = {
    {"parent and child rows, with a cascade that the chain records",
     FAMILY
     "write begin; delete p id=1; delete c id=10; delete g c=10,code=y; "
     "update g c=20,code=x -> code=NULL; commit; link\n"
     "follow\n"
     "rows c 20|2\n"
     "rows g 20|NULL;20|y"},
    {"MySQL's cascades are made to happen",
     FAMILY
     "write delete p id=1; link\n"
     "follow\n"
     "rows c 20|2\n"
     "rows g 20|NULL;20|y\n"
     "write insert c id=30,p=2; update p id=2 -> id=3,code=z; link\n"
     "follow\n"
     "rows c 20|3;30|3\n"
     "rows g 20|NULL;20|z\n"
     "rebuilt g 20|NULL;20|z\n"
     "write begin; delete p id=3; link\n"
     "follow\n"
     "rows c 20|3;30|3",
     .engine = SYNTH_MARIADB},
    {"a cascade finds the children that differ from their parent in case or padding",
     NAMED("utf8mb4_general_ci")
     "row p k=Ann; row p k=Ζωή; row p k=bo; row p k=very_long; row c id=1,k=Ann; "
     "row c id=2,k=ann; row c id=3,k=ANN; row c id=4,k='aNn '; row c id=5,k=ΖΩΉ; "
     "row c id=6,k=bo; full\n"
     "follow\n"
     "write delete p k=Ann; delete p k=very_long; insert c id=7,k=bO; update p k=bo -> k=cy; "
     "link\n"
     "follow\n"
     "rows c 5|ΖΩΉ;6|cy;7|cy\n"
     "write insert c id=8,k=Cy; delete p k=Ζωή; delete p k=cy; link\n"
     "with small\n"
     "follow\n"
     "rows c",
     .engine = SYNTH_MARIADB},
    {"a child that differs by an accent goes with its parent, unless it has another",
     NAMED("utf8mb4_swedish_ci")
     "row p k=cafe; row p k=ar; row p k=år; row c id=1,k=CAFÉ; row c id=2,k=ÅR; "
     "row c id=3,k=Ar; full; delete p k=cafe; delete p k=ar; link\n"
     "follow\n"
     "rows c 2|ÅR",
     .engine = SYNTH_MARIADB},
    {"a parent that only loses its accent is no other parent",
     NAMED("utf8mb4_general_ci")
     "row p k=é; row c id=1,k=E; full; update p k=é -> k=e; link\n"
     "follow\n"
     "rows c 1|e",
     .engine = SYNTH_MARIADB},
    {"a child differs by accents from two parents",
     NAMED("utf8mb4_swedish_ci")
     "row p k=ae; row p k=åe; row c id=1,k=åé; full; delete p k=ae; link\n"
     "refuse refused only by accents\n"
     "rows c 1|åé",
     .engine = SYNTH_MARIADB},
    {"a key between enums with other labels cascades by number",
     "write table p(e enum('a', 'b') pk); "
     "table c(e enum('x', 'y') references p(e) on delete cascade); "
     "row p e=a; row c e=x; full; delete p e=a; link\n"
     "refuse refused by their numbers\n"
     "rows c x",
     .engine = SYNTH_MARIADB},
    {"a key from a CHAR to a VARCHAR under NO PAD is sure only for values that fill it",
     "write table p(k char(2) collate utf8mb4_nopad_bin pk); "
     "table c(k varchar(2) collate utf8mb4_nopad_bin references p(k) on delete cascade); "
     "row p k=ab; row p k=c; row c k=ab; row c k=c; full; delete p k=ab; link; delete p k=c; link\n"
     "refuse refused under NO PAD\n"
     "rows c c",
     .engine = SYNTH_MARIADB},
    {"a binary collation tells case apart, and still pads",
     NAMED("utf8mb4_bin")
     "row p k=a; row p k=A; row c id=1,k='a '; row c id=2,k=A; full; delete p k=a; link\n"
     "follow\n"
     "rows c 2|A",
     .engine = SYNTH_MARIADB},
    {"a cascade finds a child that an abandoned transaction had deleted",
     NAMED("utf8mb4_general_ci")
     "row p k=ab; row p k=cd; row c id=1,k=aB; full; begin; delete c id=1; delete p k=cd; "
     "abandon; delete p k=ab; link\n"
     "follow\n"
     "rows c\n"
     "rows p cd",
     .engine = SYNTH_MARIADB},
    {"a CHAR key cascades into a VARCHAR with its padding",
     "write table p(k char(4) pk); table c(k varchar(9) references p(k) on update cascade); "
     "row p k=a; row c k=a; full; update p k=a -> k=é; link\n"
     "follow\n"
     "rows c é  ",
     .engine = SYNTH_MARIADB},
    {"a VARCHAR key cascades into a CHAR without its trailing spaces",
     "write table p(k varchar(6) pk); table c(k char(6) references p(k) on update cascade); "
     "row p k='a '; row c k=a; full; update p k='a ' -> k='zz  '; link\n"
     "follow\n"
     "rebuilt c zz",
     .engine = SYNTH_MARIADB},
    {"smart compaction hides the order that MySQL's cascades depend on",
     FAMILY
     "write insert p id=3,code=z; insert c id=30,p=3; delete p id=3; link; smart\n"
     "refuse gap cascades\n"
     "rows c 10|1;20|2",
     .engine = SYNTH_MARIADB},
    {"a link drops the foreign key, before or after a parent's delete",
     "write table p(id int pk); table c(p int references p(id) on delete cascade); row p id=1; "
     "row c p=1; full; delete p id=1; table c(p int); link\n"
     "refuse refused still cascaded\n"
     "rows c 1\n"
     "with infer\n"
     "follow\n"
     "rows c\n"
     "warns still cascaded",
     .engine = SYNTH_MARIADB},
    {"a MySQL child cannot be followed without its parent",
     FAMILY
     "with table=c\n"
     "refuse usage cascade",
     .engine = SYNTH_MARIADB},
    {"nor can the parent be left out later, and asking for that changes nothing",
     FAMILY
     "follow\n"
     "with exclude=p\n"
     "refuse usage cascade\n"
     "write delete p id=1; link\n"
     "follow\n"
     "rows c 20|2",
     .engine = SYNTH_MARIADB},
};
/* clang-format on */

int main(void)
{
    return stories_run(stories, ARRAY_LEN(stories));
}
