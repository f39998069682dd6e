"""The parts about what the check at a rotated full costs."""

import json
import time
from collections.abc import Callable

import contenders
import databases
from chains import Chain, Workload
from databases import Postgres
from delays import SlowStore
from parts import Bench
from processes import Cost, daemon, run
from report import at_most, seconds

LARGE = Workload("large-table", rows=1_000_000, changes=100, links=2, rotates=True)
WRONG_ROWS = 100


def before_rotation(chain: Chain) -> str:
    listing = run(contenders.TAILRACE, "inspect", chain.store, "--all", "--json")
    return str(json.loads(listing)["links"][-3]["id"])


def table_counter(target: Postgres, expression: str) -> int:
    # A session reports its statistics as it ends, which is a moment after its client has gone.
    time.sleep(1)
    where = "relname NOT LIKE 'tailrace%'"
    return int(target.sql(f"SELECT sum({expression}) FROM pg_stat_user_tables WHERE {where}"))


def passing(bench: Bench, chain: Chain, template: Postgres) -> None:
    server = SlowStore(chain.store, seconds=0)
    with databases.postgres(template) as target, server.listening() as address:
        command = ("follow", f"http://{address}", target.url, "--interval", "1h", "-v")
        contenders.follow(f"http://{address}", target.url)
        fetched = sum("/chunks/" in path and "/_changes/" not in path for path in server.paths)
        scanned = table_counter(target, "seq_tup_read")
        with daemon(contenders.TAILRACE, *command) as follower:
            follower.wait_for(["caught up"], limit_seconds=60)
            before = server.count
            follower.wake()
            follower.wait_for(["tick:"], limit_seconds=60)
            idle = server.count - before
        target.check(chain)
    work = "Passing a rotated full with no DDL"
    bench.report.add(work, "its chunks that are fetched", at_most(fetched, "", must=0))
    bench.report.add(work, "rows that are scanned", at_most(scanned, "", must=0))
    bench.report.add("An idle tick after it", "requests", at_most(idle, "", must=2))


def rows_written(chain: Chain, template: Postgres, wrong_rows: int) -> int:
    written = "n_tup_ins + n_tup_upd + n_tup_del"
    (table,) = chain.tables
    with databases.postgres(template) as target:
        some = f"SELECT id FROM {table} ORDER BY md5(id::text) LIMIT {wrong_rows}"
        target.sql(f"UPDATE {table} SET note = 'wrong' WHERE id IN ({some})")
        before = table_counter(target, written)
        contenders.tailrace(chain, target, "--prove", "all")
        return table_counter(target, written) - before


def proof(bench: Bench) -> None:
    chain = bench.chain(LARGE)
    rows = sum(table["rows"] for table in chain.tables.values())

    def seed() -> Cost:
        with databases.postgres() as target:
            return contenders.seed(chain, target)

    with contenders.seeded(chain) as template:
        contenders.follow(chain.store, template.url, "--until", before_rotation(chain))

        def prove() -> Cost:
            with databases.postgres(template) as target:
                return contenders.tailrace(chain, target, "--prove", "all")

        passing(bench, chain, template)
        proving, seeding = bench.repeat(prove), bench.repeat(seed)
        repaired = rows_written(chain, template, WRONG_ROWS) - rows_written(chain, template, 0)
    bench.report.add(
        f"Proving an equal table of {rows:,} rows",
        f"{seconds(proving)}; seeding it {seconds(seeding)}",
        at_most(proving.seconds / seeding.seconds, "× the seed's time", must=0.5),
    )
    figure = at_most(repaired, "", must=WRONG_ROWS)
    bench.report.add(f"Repairing {WRONG_ROWS} rows of it", "rows that are written", figure)


PARTS: dict[str, Callable[[Bench], None]] = {"proof": proof}
