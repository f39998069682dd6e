"""Getting rows back out: export and undo."""

import hashlib
import json
from collections.abc import Callable

import chains
from chains import Chain, Workload
from contenders import TAILRACE
from parts import SMALL_BUDGET_MIB, Bench
from processes import SCRATCH, BenchError, Cost, measure, run
from report import at_least, at_most, seconds

# Each transaction changes a few rows of one large table.
LARGE = Workload("large-table", rows=1_000_000, changes=100_000)
SMALL = Workload("large-table", rows=10_000, changes=100_000)


def largest_table(chain: Chain) -> str:
    return max(chain.tables, key=lambda name: int(chain.tables[name]["rows"]))


def restore_into_sqlite(chain: Chain, table: str) -> Cost:
    for old in SCRATCH.glob("export.db*"):
        old.unlink()
    return measure(TAILRACE, "restore", chain.store, SCRATCH / "export.db", "--table", table)


def check_export(chain: Chain, table: str) -> None:
    """pgbench's values need no quotes, so its CSV is its COPY text but for commas and order."""
    header, *lines = next((SCRATCH / "export").glob("*.csv")).read_bytes().splitlines()
    names = header.split(b",")
    order = sorted(range(len(names)), key=names.__getitem__)
    fields = (line.split(b",") for line in lines)
    rows = sorted(b"\t".join(row[i] or b"\\N" for i in order) for row in fields)
    if hashlib.sha256(b"\n".join([*rows, b""])).hexdigest() != chain.tables[table]["sha256"]:
        raise BenchError(f"the export of {table} is not what the source held")


def export(bench: Bench) -> None:
    chain = chains.pgbench(bench.scale)
    table = largest_table(chain)
    flags = ("--table", table, "--output", SCRATCH / "export")
    ours = bench.repeat(lambda: measure(TAILRACE, "export", chain.store, *flags))
    check_export(chain, table)
    theirs = bench.repeat(lambda: restore_into_sqlite(chain, table))
    figure = at_least(theirs.seconds / ours.seconds, "× as fast", must=1)
    measured = f"{seconds(ours)}; restoring it into SQLite {seconds(theirs)}"
    bench.report.add("Exporting pgbench's largest table", measured, figure)


def undo_last(bench: Bench, load: Workload) -> Cost:
    chain = bench.chain(load)
    since = f"id:{chain.tail_id}"
    lines = run(TAILRACE, "changes", chain.store, "--since", since, "--summary", "--json")
    position = json.loads(lines.splitlines()[-1])["position"]
    command = (TAILRACE, "undo", chain.store, position, "--memory", f"{SMALL_BUDGET_MIB}MiB")
    if b'"public".' not in run(*command):
        raise BenchError(f"the undo of {position} has no statement")
    return bench.repeat(lambda: measure(*command))


def undo(bench: Bench) -> None:
    """A hundred times the rows must cost no memory beyond the chunks that are fetched ahead."""
    small, large = undo_last(bench, SMALL), undo_last(bench, LARGE)
    rows = LARGE.scaled(bench.scale).rows
    measured = f"{seconds(large)}; peak memory, {small.peak_mib:.1f} MiB with a hundredth of them"
    figure = at_most(large.peak_mib, " MiB", must=round(small.peak_mib) + 16)
    bench.report.add(f"Undoing a small transaction among {rows:,} rows", measured, figure)


PARTS: dict[str, Callable[[Bench], None]] = {"export": export, "undo": undo}
