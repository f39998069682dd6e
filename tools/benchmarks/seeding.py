"""Seeds: of several indexed tables, of a prepared target, and after a kill."""

import subprocess
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager

import contenders
import databases
from chains import Chain, Workload
from databases import PSQL, Database, Postgres
from delays import SlowStore
from parts import Bench
from processes import LONGEST_SECONDS, SCRATCH, BenchError, Cost, median, run
from report import at_most, seconds

INDEXED = Workload("indexed", rows=1_000_000, changes=100, links=1, tables=4)
MANY_CHUNKS = Workload("large-table", rows=40_000, changes=100, links=1, chunk_lines=100)
KILLED_AT = 0.9


def _sums(target: Postgres, chain: Chain) -> bytes:
    """Tells two copies apart, much sooner than hashing their rows here would."""
    query = "SELECT count(*), sum(hashtext(t::text)) FROM {} t"
    return target.sql(*(query.format(name) for name in chain.tables))


def _seed(chain: Chain) -> Cost:
    with databases.postgres() as target:
        return contenders.seed(chain, target)


def seed_indexed(bench: Bench) -> None:
    chain, dump, schema = bench.chain(INDEXED), SCRATCH / "indexed.dump", SCRATCH / "indexed.sql"
    with databases.postgres() as source:
        seeds = [contenders.seed(chain, source)]
        run("pg_dump", "-Fc", "--exclude-table=tailrace_*", "-f", dump, source.url)
        wanted = _sums(source, chain)
        contenders.tailrace(chain, source)
    # They take turns, so that a slow minute hits both.
    restores = [contenders.pg_restore(dump, None)]
    for _ in range(bench.runs - 1):
        seeds.append(_seed(chain))
        restores.append(contenders.pg_restore(dump, None))
    run("pg_restore", "--schema-only", "-f", schema, dump)
    with databases.postgres() as target:
        run(*PSQL, target.url, "-f", schema)
        prepared = contenders.seed(chain, target)
        if _sums(target, chain) != wanted:
            raise BenchError("the prepared target ended wrong")
    ours, theirs = median(seeds), median(restores)
    work = "Seeding four tables with four indexes each"
    bench.beside(work, ours, "pg_restore -j2 and ANALYZE", theirs, must=1, aim=1.3)
    bench.report.add(
        "The same into a prepared target",
        f"{seconds(prepared)}; unprepared {seconds(ours)}",
        at_most(prepared.seconds / ours.seconds, "× the time", must=1.25, aim=1.1),
    )


class _CountingStore(SlowStore):
    """Counts the requests for each chunk of the full, and tells when most have been asked for."""

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain.store, seconds=0.002)
        self.chunks = {f"/{key}" for key in chain.full_chunks}
        self.asked: Counter[str] = Counter()
        self.nearly_done = threading.Event()

    def _answer(self, request: str) -> bytes:
        if (path := request.split(" ", 2)[1]) in self.chunks:
            self.asked[path] += 1
            if len(self.asked) >= KILLED_AT * len(self.chunks):
                self.nearly_done.set()
        return super()._answer(request)


def _kill_and_resume(bench: Bench, kind: str, new: AbstractContextManager[Database]) -> None:
    chain = bench.chain(MANY_CHUNKS)
    store = _CountingStore(chain)
    with new as target, store.listening() as address:
        command = (contenders.TAILRACE, "follow", f"http://{address}", target.url, "--once")
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
            got_there = store.nearly_done.wait(LONGEST_SECONDS)
            first.kill()
        if not got_there:
            raise BenchError("the seed never got that far")
        before = store.asked.total()
        contenders.follow(f"http://{address}", target.url)
        target.check(chain)
    total, again = len(store.chunks), store.asked.total() - len(store.asked)
    bench.report.add(
        f"A seed into {kind}, killed at {KILLED_AT:.0%}",
        f"the second run fetches {store.asked.total() - before} of {total} chunks",
        at_most(100 * again / total, "% fetched twice", must=25, aim=10),
    )


def killed_seed(bench: Bench) -> None:
    _kill_and_resume(bench, "PostgreSQL", databases.postgres())
    _kill_and_resume(bench, "SQLite", databases.sqlite())
    _kill_and_resume(bench, "MariaDB", databases.mariadb())


PARTS: dict[str, Callable[[Bench], None]] = {
    "seed-indexed": seed_indexed,
    "killed-seed": killed_seed,
}
