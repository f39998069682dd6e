"""The parts about one kind of target, or about what each must bear."""

import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import chains
import contenders
import databases
from chains import Chain, Workload
from databases import Database
from parts import Bench
from processes import Cost, daemon
from report import at_most, seconds

LARGE_ROW_MIB = 30e6 / 2**20


def seed_and_replay(chain: Chain) -> Cost:
    with databases.sqlite() as target:
        return contenders.tailrace(chain, target)


def sqlite_tables(bench: Bench) -> None:
    def cost(tables: int) -> Cost:
        tables = max(2, round(tables * bench.scale))
        load = Workload("many-tables", rows=10 * tables, changes=10 * tables, tables=tables)
        chain = chains.synthetic(load, with_script=False)
        return bench.repeat(lambda: seed_and_replay(chain))

    before, after = cost(300), cost(3000)
    bench.report.add(
        "Ten times the tables, into SQLite",
        f"{seconds(before)}, then {seconds(after)}",
        at_most(after.seconds / before.seconds, "× the time", must=12),
    )


def large_row(bench: Bench) -> None:
    chain = chains.synthetic(Workload("large-row", rows=1, changes=2, links=2), with_script=False)
    kinds: dict[str, Callable[[], AbstractContextManager[Database]]] = {
        "PostgreSQL": databases.postgres,
        "SQLite": databases.sqlite,
        "MariaDB": databases.mariadb,
    }
    for name, new_target in kinds.items():
        with new_target() as target:
            peak = contenders.tailrace(chain, target).peak_mib
        bench.report.add(
            f"Rows of 30 MB into {name}",
            f"peak memory {peak:.0f} MiB",
            at_most(peak / LARGE_ROW_MIB, "× a row's size", must=4),
        )


def reader_wait(bench: Bench) -> None:
    """A report holds the table that the chain's next link adds a column to."""
    store = chains.REAL / "lives/application/store"
    if not store.is_dir():
        return
    with databases.postgres() as target:
        contenders.follow(store, target.url, "--until", "8152a21c")
        psql = (*databases.PSQL, target.url)
        with subprocess.Popen(psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as report:
            assert report.stdin and report.stdout
            report.stdin.write(b"BEGIN; SELECT count(*) FROM users;\n")
            report.stdin.flush()
            report.stdout.readline()
            with daemon(contenders.TAILRACE, "follow", store, target.url) as follower:
                follower.wait_for(["waits for a lock"], 60)
                longest, end = 0.0, time.monotonic() + 8
                while (start := time.monotonic()) < end:
                    target.sql("SET lock_timeout = '10s'", "SELECT count(*) FROM users")
                    longest = max(longest, time.monotonic() - start)
    bench.report.add(
        "A new reader, while a schema change waits for an old one",
        "the longest of 8 s of queries, with psql's start",
        at_most(longest, " s", must=1),
    )


PARTS: dict[str, Callable[[Bench], None]] = {
    "sqlite-tables": sqlite_tables,
    "large-row": large_row,
    "reader-wait": reader_wait,
}
