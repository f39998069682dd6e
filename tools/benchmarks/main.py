"""Runs the chosen parts. tools/bench builds the programs and starts the servers."""

import argparse
import os
import re
import sys
import time
from pathlib import Path

import chains
import chart
import contenders
import databases
import network
import parts
import proving
import queries
import seeding
import targets
from parts import Bench
from processes import BenchError

# A part is a function that adds figures to bench.report. Give a new one a row in the PARTS of the
# module that it fits, and its name in the help of tools/bench.
PARTS = parts.PARTS | targets.PARTS | queries.PARTS | proving.PARTS | seeding.PARTS
PARTS |= network.PARTS
PAGE = Path("docs/performance.md")
CHART = PAGE.with_suffix(".svg")
OPENING, CLOSING = "<!-- tools/bench --write -->\n", "<!-- end -->\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/bench", usage="see tools/bench --help", add_help=False)
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--check-arguments", action="store_true")  # before anything is built
    options = parser.parse_args()
    if unknown := [name for name in options.only if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    if not options.scale > 0 or options.runs < 1:
        parser.error("--scale and --runs must be above 0")
    if options.write and options.only != list(PARTS):
        parser.error("--write replaces the whole table, so it cannot go with --only")
    return options


def describe_setting(bench: Bench) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    version = databases.postgres_server().sql("SHOW server_version").decode().split()[0]
    real = "the real" if chains.uses_real(bench.scale) else "synthetic stand-ins for the"
    return (
        f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else os.uname().machine}),"
        f" {memory_gib:.0f} GiB, PostgreSQL {version}, {real} pgbench and week chains,"
        f" `--scale {bench.scale:g} --runs {bench.runs}`."
    )


def write_page(bench: Bench, setting: str) -> None:
    head, _, rest = PAGE.read_text().partition(OPENING)
    tail = rest.partition(CLOSING)[2]
    picture = f"![Changes replayed each second, by workload]({CHART.name})"
    body = "\n\n".join([picture, setting, bench.report.table()])
    CHART.write_text(chart.draw(bench.report.races))
    PAGE.write_text(f"{head}{OPENING}\n{body}\n\n{CLOSING}{tail}")
    print(f"wrote {PAGE} and {CHART}")


def main() -> int:
    options = parse_arguments()
    if options.check_arguments:
        return 0
    bench = Bench(options.scale, options.runs)
    setting, start, failed = describe_setting(bench), time.monotonic(), []
    print(setting, flush=True)
    if not contenders.SLUICE:
        print("SLUICE is not set, so sluice is left out.")
    for name in options.only:
        print(f"== {name}, at {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)
        try:
            PARTS[name](bench)
        except BenchError as error:
            failed.append(name)
            print(f"{name} FAILED: {error}", flush=True)
    print(f"{bench.report.summary()} The run took {time.monotonic() - start:.0f} s.")
    if failed:
        print(f"Failed: {', '.join(failed)}.{' Nothing was written.' if options.write else ''}")
    elif options.write:
        write_page(bench, setting)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
