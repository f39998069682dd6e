"""The chains that are replayed: two real ones, and the synthetic writer's."""

import json
import os
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from processes import SCRATCH, run

SYNTH = Path("build/tailrace-synth")
REAL = Path(os.environ["REAL_CHAINS"])

Tables = dict[str, dict[str, Any]]  # "public.name" to its rows and sha256


@dataclass(frozen=True)
class Workload:
    """See `tailrace-synth --help`."""

    name: str
    rows: int
    changes: int
    links: int = 4
    tables: int = 1
    chunk_lines: int = 100_000
    scales_links: bool = False  # whether --scale also changes the number of links
    rotates: bool = False

    def scaled(self, factor: float) -> "Workload":
        links = max(2, round(self.links * factor)) if self.scales_links else self.links
        rows = max(self.tables, round(self.rows * factor))
        changes = max(4 * links, round(self.changes * factor))
        return replace(self, rows=rows, changes=changes, links=links, scales_links=False)


HOT = Workload("hot", rows=500_000, changes=400_000, links=6)
TINY_LINKS = Workload("tiny-links", rows=1000, changes=8000, links=2000, scales_links=True)


@dataclass(frozen=True)
class Chain:
    folder: Path  # holds store/ and expected.json
    changes: int
    script: Path  # SQL that makes as many changes of the same kind

    @property
    def store(self) -> Path:
        return self.folder / "store"

    @property
    def full_id(self) -> str:
        return str(json.loads((self.store / "manifest.json").read_text())["backup_id"])

    @property
    def full_chunks(self) -> list[str]:
        tables = json.loads((self.store / "manifest.json").read_text())["tables"]
        return [chunk["file"] for table in tables for chunk in table.get("chunks") or []]

    @property
    def tail_id(self) -> str:
        return str(self._end()["backup_id"])

    @property
    def tables(self) -> Tables:
        return dict(self._end()["tables"])

    def _end(self) -> Any:
        return json.loads((self.folder / "expected.json").read_text())[-1]


@cache
def synthetic(load: Workload, *, with_script: bool) -> Chain:
    sizes = {
        "rows": load.rows,
        "changes": load.changes,
        "links": load.links,
        "tables": load.tables,
        "chunk-lines": load.chunk_lines,
    }
    folder = SCRATCH / "-".join(map(str, (load.name, *sizes.values(), with_script)))
    flags = [word for name, size in sizes.items() for word in (f"--{name}", str(size))]
    if with_script:
        flags.append("--sql")
    if load.rotates:
        folder = folder.with_name(f"{folder.name}-rotated")
        flags.append("--rotate")
    run(SYNTH, "write", folder, "--workload", load.name, *flags)
    return Chain(folder, load.changes, folder / "changes.sql")


def uses_real(scale: float) -> bool:
    return scale == 1 and REAL.is_dir()


def _copy_real(name: str) -> Path:
    # sluice's broker writes to the store that it follows.
    folder = SCRATCH / name
    shutil.copytree(REAL / name, folder)
    run("chmod", "-R", "u+w", folder)
    return folder


@cache
def pgbench(scale: float) -> Chain:
    if not uses_real(scale):
        return synthetic(HOT.scaled(scale), with_script=True)
    return Chain(_copy_real("pgbench"), HOT.changes, Path(__file__).with_name("pgbench.sql"))


@cache
def week(scale: float) -> Chain:
    if not uses_real(scale):
        return synthetic(TINY_LINKS.scaled(scale), with_script=True)
    folder = _copy_real("week")
    run("tar", "--zstd", "-xf", folder / "store.tar.zst", "-C", folder)
    return Chain(folder, changes=0, script=Path("/dev/null"))  # it is never raced
