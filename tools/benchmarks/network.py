"""The part about a store that fails now and then."""

import asyncio
import random
from collections.abc import Callable
from pathlib import Path

import chains
import contenders
import databases
from chains import Chain, Workload
from delays import SlowStore
from parts import Bench
from report import at_most

FAILING = 0.05
MANY_CHUNKS = Workload("large-table", rows=200_000, changes=100, links=1, chunk_lines=100)


class FailingStore(SlowStore):
    """Fails a share of the requests: by a status, by hanging up, or half-way through the answer."""

    def __init__(self, folder: Path, share: float) -> None:
        super().__init__(folder, seconds=0)
        self.share = share
        self.random = random.Random(1)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while True:
            answer = self._answer((await reader.readuntil(b"\r\n\r\n")).decode())
            self.count += 1
            if self.random.random() >= self.share:
                writer.write(answer)
            elif status := self.random.choice([500, 503, 429, None, None]):
                writer.write(f"HTTP/1.1 {status} Failed\r\nContent-Length: 0\r\n\r\n".encode())
            else:
                head_size = answer.index(b"\r\n\r\n") + 4
                writer.write(answer[: self.random.choice([0, (head_size + len(answer)) // 2])])
                return


def count_requests(chain: Chain, share: float) -> int:
    server = FailingStore(chain.store, share)
    with databases.postgres() as target, server.listening() as address:
        contenders.follow(f"http://{address}", target.url)
        target.check(chain)
    return server.count


def bad_network(bench: Bench) -> None:
    jobs = {"Seeding": bench.chain(MANY_CHUNKS), "Catching up on week": chains.week(bench.scale)}
    for work, chain in jobs.items():
        clean, failing = count_requests(chain, 0), count_requests(chain, FAILING)
        bench.report.add(
            f"{work}, {FAILING:.0%} of requests failing",
            f"{failing:,} requests; a clean run {clean:,}",
            at_most(failing / clean, "× the requests", must=1.1),
        )


PARTS: dict[str, Callable[[Bench], None]] = {"bad-network": bad_network}
