"""What is measured, and what each figure must reach."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import chains
import contenders
import databases
from chains import TINY_LINKS, Chain, Workload
from databases import Database, Postgres
from delays import FarTarget, SlowStore
from processes import SCRATCH, BenchError, Cost, daemon, measure, median, run
from report import Race, Report, at_least, at_most, seconds

COPY_ROWS = 400_000
DEFAULT_BUDGET_MIB = 256
SMALL_BUDGET_MIB = 64

UUID = Workload("uuid", rows=50_000, changes=200_000)
KEYLESS = Workload("keyless", rows=20_000, changes=100_000)
TINY_WORK = "2,000 tiny links"
OTHER_RACES = {
    "Nothing to fold": Workload("distinct", rows=100_000, changes=200_000),
    "Wide rows with TOAST": Workload("wide", rows=5000, changes=30_000),
    "Keyless tables": KEYLESS,
    "500 tables": Workload("many-tables", rows=50_000, changes=100_000, tables=500),
    TINY_WORK: TINY_LINKS,
}
MIXED = Workload("large-table", rows=100_000, changes=100_000)


@dataclass
class Bench:
    scale: float
    runs: int
    report: Report = field(default_factory=Report)

    def chain(self, load: Workload, *, with_script: bool = False) -> Chain:
        return chains.synthetic(load.scaled(self.scale), with_script=with_script)

    def repeat(self, once: Callable[[], Cost]) -> Cost:
        return median([once() for _ in range(self.runs)])

    @cached_property
    def copy(self) -> Cost:
        return self.repeat(lambda: contenders.copy(round(COPY_ROWS * self.scale)))

    def beside_copy(self, work: str, ours: Cost, must: float, aim: float) -> None:
        measured = f"{seconds(ours)}; COPY {seconds(self.copy)}"
        ratio = ours.seconds / self.copy.seconds
        self.report.add(work, measured, at_most(ratio, "× COPY's time", must, aim))

    def beside(
        self, work: str, ours: Cost, peer: str, theirs: Cost, must: float | None, aim: float | None
    ) -> None:
        figure = at_least(theirs.seconds / ours.seconds, f"× {peer}", must, aim)
        measured = f"{seconds(ours)}; {peer} {seconds(theirs)}"
        self.report.add(work, measured, replace(figure, is_bound=theirs.cut_off))


def replay_into_clone(chain: Chain, template: Postgres) -> Cost:
    with databases.postgres(template) as target:
        return contenders.tailrace(chain, target)


def replay_once(chain: Chain, *flags: str) -> Cost:
    with contenders.seeded(chain) as target:
        return contenders.tailrace(chain, target, *flags)


def race(bench: Bench, work: str, chain: Chain, must: float, aim: float | None) -> Cost:
    """Into PostgreSQL, against both peers. The goals are in times sluice's speed."""
    with contenders.seeded(chain) as template:
        ours = bench.repeat(lambda: replay_into_clone(chain, template))
        entry = Race(work, chain.changes, {"tailrace": ours})
        bench.report.races.append(entry)
        logical = contenders.logical_replication(chain, template)
        entry.costs["logical replication"] = logical
        is_tiny = work == TINY_WORK
        bench.beside(work, ours, "logical replication", logical, must=1 if is_tiny else None, aim=1)
        if contenders.SLUICE:
            with databases.postgres(template) as target:
                entry.costs["sluice"] = contenders.sluice(chain, target, ours)
            bench.beside(work, ours, "sluice", entry.costs["sluice"], must, aim)
    return ours


def pgbench(bench: Bench) -> None:
    ours = race(bench, "pgbench", chains.pgbench(bench.scale), must=12, aim=20)
    bench.beside_copy("pgbench", ours, must=2.1, aim=1.2)
    bench.report.add("pgbench", "peak memory", at_most(ours.peak_mib, " MiB", must=96, aim=48))


def uuid(bench: Bench) -> None:
    race(bench, "uuid keys and JSON", bench.chain(UUID, with_script=True), must=5, aim=10)


def other_race(work: str, load: Workload, bench: Bench) -> None:
    race(bench, work, bench.chain(load, with_script=True), must=3, aim=None)


def replay_into(chain: Chain, new_target: Callable[[], AbstractContextManager[Database]]) -> Cost:
    with new_target() as target:
        contenders.seed(chain, target)
        return contenders.tailrace(chain, target)


def sqlite(bench: Bench) -> None:
    ours = bench.repeat(lambda: replay_into(chains.pgbench(bench.scale), databases.sqlite))
    bench.beside_copy("pgbench into SQLite", ours, must=2.1, aim=1.2)


def mysql(bench: Bench) -> None:
    work, chain = "pgbench into MariaDB", chains.pgbench(bench.scale)
    ours = replay_into(chain, databases.mariadb)
    if not contenders.SLUICE:
        bench.report.add(work, seconds(ours), at_least(chain.changes / ours.seconds, " changes/s"))
        return
    with databases.mariadb() as target:
        contenders.seed(chain, target)
        theirs = contenders.sluice(chain, target, ours)
    bench.beside(work, ours, "sluice", theirs, must=7, aim=12)


def seed_once(chain: Chain) -> Cost:
    """The seed is checked by what replaying the rest of the chain makes of it."""
    with databases.postgres() as target:
        cost = contenders.seed(chain, target)
        contenders.tailrace(chain, target)
    return cost


def seed(bench: Bench) -> None:
    chain, dump = chains.pgbench(bench.scale), SCRATCH / "seed.dump"
    ours = bench.repeat(lambda: seed_once(chain))
    with contenders.seeded(chain) as source:
        run("pg_dump", "-Fc", "--exclude-table=tailrace_*", "-f", dump, source.url)
        wanted = source.contents(chain.tables)
    theirs = bench.repeat(lambda: contenders.pg_restore(dump, wanted))
    bench.beside("Seeding pgbench", ours, "pg_restore -j2", theirs, must=1, aim=1.2)


def decode(bench: Bench) -> None:
    store = chains.pgbench(bench.scale).store
    passes = [json.loads(run("build/tools/benchmarks/decode", store)) for _ in range(bench.runs)]
    ours, theirs = (median([Cost(p[key]) for p in passes]) for key in ("scanner", "jansson"))
    bench.beside("Decoding pgbench", ours, "jansson", theirs, must=10, aim=20)


def slow_store(bench: Bench) -> None:
    chain = chains.week(bench.scale)
    server = SlowStore(chain.store, seconds=0.02)
    with contenders.seeded(chain) as target, server.listening() as address:
        target.settle()
        ours = contenders.follow(f"http://{address}", target.url)
        target.check(chain)
    in_turn = Cost(server.count * server.seconds)
    bench.report.add(
        "week, 20 ms a request",
        f"{seconds(ours)}; its {server.count:,} requests one by one {seconds(in_turn)}",
        at_least(in_turn.seconds / ours.seconds, "× as fast", must=10, aim=25),
    )


def round_trips(chain: Chain) -> int:
    with contenders.seeded(chain) as target:
        proxy = FarTarget(target.port, seconds=0.005)
        with proxy.listening() as address:
            contenders.follow(chain.store, f"postgres://postgres@{address}/{target.name}")
        target.check(chain)
    return proxy.count


def far_target(bench: Bench) -> None:
    for work, load in (("uuid keys", UUID), ("keyless", KEYLESS)):
        few, many = (bench.chain(replace(load, changes=count)) for count in (5000, 50_000))
        before, after = round_trips(few), round_trips(many)
        bench.report.add(
            f"Target 5 ms away, {work}",
            f"{before} round trips for {few.changes:,} changes; {after} for {many.changes:,}",
            at_most(after / before, "× the round trips", must=1.5),
        )


def idle(bench: Bench) -> None:
    chain = chains.week(bench.scale)
    server = SlowStore(chain.store, seconds=0)
    with databases.postgres() as target, server.listening() as address:
        command = ("follow", f"http://{address}", target.url, "--interval", "100ms")
        with daemon(contenders.TAILRACE, *command) as follower:
            if follower.wait_for(["caught up"], limit_seconds=300).cut_off:
                raise BenchError("the follower did not catch up")
            time.sleep(2)
            resident = follower.resident_mib()
        target.check(chain)
    figure = at_most(resident, " MiB", must=20, aim=10)
    bench.report.add("Idle after week", "resident memory", figure)


def growth(bench: Bench) -> None:
    def replay(load: Workload) -> Cost:
        chain = bench.chain(load)
        with contenders.seeded(chain) as template:
            return bench.repeat(lambda: replay_into_clone(chain, template))

    def seeding(load: Workload) -> Cost:
        chain = bench.chain(load)
        return bench.repeat(lambda: seed_once(chain))

    one_link = replace(MIXED, changes=100, links=1)
    large = replace(one_link, rows=10 * MIXED.rows)
    long = replace(TINY_LINKS, links=10 * TINY_LINKS.links, changes=10 * TINY_LINKS.changes)
    peaks = []
    # The limits leave a fifth, or for the shortest runs a half, for the noise between two runs.
    for work, cost_of, base, grown, must in (
        ("Ten times the changes", replay, MIXED, replace(MIXED, changes=10 * MIXED.changes), 12),
        ("Ten times the links", replay, TINY_LINKS, long, 12),
        ("Ten times the rows, seeding", seeding, one_link, large, 12),
        ("Ten times the rows, one small link", replay, one_link, large, 1.5),
    ):
        before, after = cost_of(base), cost_of(grown)
        peaks.append(after.peak_mib)
        figure = at_most(after.seconds / before.seconds, "× the time", must)
        bench.report.add(work, f"{seconds(before)}, then {seconds(after)}", figure)
    figure = at_most(max(peaks), " MiB", DEFAULT_BUDGET_MIB)
    bench.report.add("Ten times anything", "highest peak memory", figure)


def huge_transaction(bench: Bench) -> None:
    chain = bench.chain(Workload("huge-transaction", rows=100_000, changes=1_000_000, links=1))
    small = ("--memory", f"{SMALL_BUDGET_MIB}MiB")
    for budget, flags in ((DEFAULT_BUDGET_MIB, ()), (SMALL_BUDGET_MIB, small)):
        cost = replay_once(chain, *flags)
        bench.report.add(
            f"One transaction of {chain.changes:,} changes",
            f"{seconds(cost)}; peak memory with a budget of {budget} MiB",
            at_most(cost.peak_mib, " MiB", budget),
        )


def migrations(bench: Bench) -> None:
    load = Workload("migrations", rows=1000, changes=800, links=80, tables=500, scales_links=True)
    chain = bench.chain(load)
    with contenders.seeded(chain) as target:
        status = measure(contenders.TAILRACE, "status", chain.store, target.url)
        follow = contenders.tailrace(chain, target, "--memory", f"{SMALL_BUDGET_MIB}MiB")
    for command, cost in (("follow", follow), ("status", status)):
        bench.report.add(
            f"{load.scaled(bench.scale).links} pending schema changes on {load.tables} tables",
            f"{seconds(cost)}; peak memory of `{command}`",
            at_most(cost.peak_mib, " MiB", SMALL_BUDGET_MIB),
        )


PARTS: dict[str, Callable[[Bench], None]] = {
    "pgbench": pgbench,
    "uuid": uuid,
    **{load.name: partial(other_race, work, load) for work, load in OTHER_RACES.items()},
    "sqlite": sqlite,
    "mysql": mysql,
    "seed": seed,
    "decode": decode,
    "slow-store": slow_store,
    "far-target": far_target,
    "idle": idle,
    "growth": growth,
    "huge-transaction": huge_transaction,
    "migrations": migrations,
}
