"""Each way to bring a database up to date, timed once. All of them check where they end."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from chains import Chain, Tables
from databases import PSQL, Database, Postgres, postgres
from processes import SCRATCH, Cost, Word, daemon, measure, run

TAILRACE = Path("build/tailrace")
SLUICE = os.environ.get("SLUICE", "")
# sluice is stopped once it has had this long, and also this many times tailrace's time.
PATIENCE_SECONDS = 45
PATIENCE_TIMES = 25


def follow(store: Word, url: str, *flags: str) -> Cost:
    return measure(TAILRACE, "follow", store, url, "--once", *flags)


def seed(chain: Chain, target: Database) -> Cost:
    target.settle()
    return follow(chain.store, target.url, "--until", chain.full_id)


@contextmanager
def seeded(chain: Chain) -> Iterator[Postgres]:
    """A database at the chain's full. Every contender starts from a copy of it."""
    with postgres() as template:
        seed(chain, template)
        template.sql("VACUUM ANALYZE")
        yield template


def tailrace(chain: Chain, target: Database, *flags: str) -> Cost:
    target.settle()
    cost = follow(chain.store, target.url, *flags)
    target.check(chain)
    return cost


def sluice(chain: Chain, target: Database, ours: Cost) -> Cost:
    place = ("--backup-dir", chain.store, "--stream-id", "bench", "--at-chain-id", chain.full_id)
    patience = max(PATIENCE_SECONDS, PATIENCE_TIMES * ours.seconds)
    target.settle()
    with daemon(SLUICE, "sync", "from-backup", "run", *place, *target.sluice_flags()) as broker:
        cost = broker.wait_for(["incremental applied", chain.tail_id], patience)
    if not cost.cut_off:
        target.check(chain)
    return cost


def _build_backlog(chain: Chain, source: Postgres) -> None:
    keyless = source.sql(
        "SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND NOT relhasindex"
        " AND relnamespace = 'public'::regnamespace"
    )
    source.sql(
        *(f"ALTER TABLE {name} REPLICA IDENTITY FULL" for name in keyless.decode().split()),
        f"CREATE PUBLICATION bench FOR TABLE finish, {', '.join(chain.tables)}",
        "SELECT pg_create_logical_replication_slot('bench', 'pgoutput')",
    )
    unhurried = "SET synchronous_commit = off"
    run(*PSQL, source.url, "-c", unhurried, "-f", chain.script)
    source.sql("INSERT INTO finish VALUES (true)", "VACUUM")


def logical_replication(chain: Chain, template: Postgres) -> Cost:
    """From enabling a subscription until the last transaction of its backlog shows."""
    wait = (
        "DO $$ BEGIN WHILE NOT EXISTS (TABLE finish) LOOP"
        " PERFORM pg_sleep(0.01); COMMIT; END LOOP; END $$"
    )
    with postgres(template) as source, postgres(template) as replica, ExitStack() as cleanup:
        for database in (source, replica):
            database.sql("CREATE TABLE finish (done boolean PRIMARY KEY)")
        _build_backlog(chain, source)
        replica.sql(
            f"CREATE SUBSCRIPTION bench CONNECTION '{source.url}' PUBLICATION bench"
            " WITH (create_slot = false, copy_data = false, enabled = false)"
        )
        cleanup.callback(replica.sql, "DROP SUBSCRIPTION bench")
        replica.settle()
        cost = measure(*PSQL, replica.url, "-c", "ALTER SUBSCRIPTION bench ENABLE", "-c", wait)
        replica.require(source.contents(chain.tables))
    return Cost(cost.seconds)


def copy(rows: int) -> Cost:
    """The yardstick: rows like pgbench's accounts, in key order, into a table with a key."""
    path = SCRATCH / "copy.tsv"
    path.write_text("".join(f"{n}\t{n // 100_000}\t0\t\n" for n in range(rows)))
    with postgres() as target:
        target.sql("CREATE TABLE t (aid int PRIMARY KEY, bid int, balance int, filler char(84))")
        target.settle()
        return measure(*PSQL, target.url, "-c", rf"\copy t FROM '{path}'")


def pg_restore(dump: Path, wanted: Tables | None) -> Cost:
    """With the ANALYZE that a seed includes."""
    with postgres() as target:
        target.settle()
        restored = measure("pg_restore", "-j2", "--exit-on-error", "-d", target.url, dump)
        tables = target.sql("SELECT string_agg(relname, ', ') FROM pg_stat_user_tables")
        analysed = measure(*PSQL, target.url, "-c", f"ANALYZE {tables.decode()}")
        if wanted:
            target.require(wanted)
    return Cost(restored.seconds + analysed.seconds)
