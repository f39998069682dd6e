"""Targets that are made for one measurement, checked, and dropped."""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from chains import SYNTH, Chain, Tables
from processes import SCRATCH, BenchError, run

PSQL = ("psql", "-XqAt", "-v", "ON_ERROR_STOP=1")
_names = (f"bench_{number}" for number in itertools.count())


@dataclass(frozen=True)
class Database:
    """What any target can do."""

    url: str

    def settle(self) -> None:
        """Finishes earlier work, so that it does not fall within the next measurement."""
        os.sync()

    def check(self, chain: Chain) -> None:
        run(SYNTH, "check", chain.folder, self.url)

    def sluice_flags(self) -> list[str]:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def port(self) -> int:
        return urlsplit(self.url).port or 0


class Postgres(Database):
    def sql(self, *statements: str) -> bytes:
        return run(*PSQL, self.url, *(word for text in statements for word in ("-c", text)))

    def settle(self) -> None:
        self.sql("CHECKPOINT")

    def contents(self, names: Iterable[str]) -> Tables:
        """Each table's hash, as expected.json defines it, taken without tailrace's code."""
        listing = self.sql(
            "SELECT table_schema || '.' || table_name, string_agg(quote_ident(column_name), ','"
            ' ORDER BY column_name COLLATE "C") FROM information_schema.columns GROUP BY 1'
        )
        columns = dict(line.split("|") for line in listing.decode().splitlines())
        names = list(names)
        if missing := [name for name in names if name not in columns]:
            raise BenchError(f"the target lacks {missing[0]}")
        steps = [
            (f"COPY (SELECT {columns[name]} FROM {name}) TO STDOUT", "SELECT '\\.'")
            for name in names
        ]
        output = self.sql("SET timezone = 'UTC'", *itertools.chain(*steps))
        lines = iter(output.splitlines(keepends=True))
        tables: Tables = {}
        for name in names:
            rows = sorted(itertools.takewhile(lambda line: line != b"\\.\n", lines))
            tables[name] = {"rows": len(rows), "sha256": hashlib.sha256(b"".join(rows)).hexdigest()}
        return tables

    def require(self, wanted: Tables) -> None:
        found = self.contents(wanted)
        if wrong := [name for name in wanted if found[name] != wanted[name]]:
            raise BenchError(f"the target ended wrong in {', '.join(wrong[:5])}")

    def check(self, chain: Chain) -> None:
        self.require(chain.tables)

    def sluice_flags(self) -> list[str]:
        return ["--target-driver", "postgres", "--target", f"{self.url}?sslmode=disable"]


class MariaDB(Database):
    def sql(self, statement: str) -> bytes:
        address = ("-h", "127.0.0.1", "-P", str(self.port), "-u", "root")
        return run("mariadb", "--no-defaults", "-N", *address, "-e", statement)

    def sluice_flags(self) -> list[str]:
        dsn = f"root@tcp(127.0.0.1:{self.port})/{self.name}"
        return ["--target-driver", "mariadb", "--target", dsn]


def _beside(server: Database) -> str:
    return f"{server.url.rpartition('/')[0]}/{next(_names)}"


def postgres_server() -> Postgres:
    return Postgres(os.environ["TEST_POSTGRES_URL"])


@contextmanager
def postgres(like: Postgres | None = None) -> Iterator[Postgres]:
    server = postgres_server()
    database = Postgres(_beside(server))
    server.sql(f"CREATE DATABASE {database.name} TEMPLATE {like.name if like else 'template1'}")
    try:
        yield database
    finally:
        server.sql(f"DROP DATABASE {database.name} WITH (FORCE)")


@contextmanager
def mariadb() -> Iterator[MariaDB]:
    server = MariaDB(os.environ["TEST_MYSQL_URL"])
    database = MariaDB(_beside(server))
    server.sql(f"CREATE DATABASE {database.name} CHARACTER SET utf8mb4")
    try:
        yield database
    finally:
        server.sql(f"DROP DATABASE {database.name}")


@contextmanager
def sqlite() -> Iterator[Database]:
    path = SCRATCH / f"{next(_names)}.db"
    try:
        yield Database(str(path))
    finally:
        for file in SCRATCH.glob(f"{path.name}*"):
            file.unlink()
