"""Loopback servers that make a store slow and a database distant, and count what passes."""

import asyncio
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

HOST = "127.0.0.1"


class Delay:
    """A server that adds seconds to each exchange, and counts them in count."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.count = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        raise NotImplementedError

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            await self.serve(reader, writer)
        writer.close()

    @contextmanager
    def listening(self) -> Iterator[str]:
        """Serves on a thread of its own, and gives its address."""
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._connected, HOST, 0))
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield f"{HOST}:{server.sockets[0].getsockname()[1]}"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
            while tasks := asyncio.all_tasks(loop):
                for task in tasks:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(tasks))
            loop.close()


class SlowStore(Delay):
    """Serves a directory over HTTP, answers each request late, and counts requests."""

    def __init__(self, folder: Path, seconds: float) -> None:
        super().__init__(seconds)
        self.paths: list[str] = []  # all that were asked for
        files = (path for path in folder.rglob("*") if path.is_file())
        self.objects = {f"/{path.relative_to(folder)}": path.read_bytes() for path in files}

    def _answer(self, request: str) -> bytes:
        method, path, _ = request.split(" ", 2)
        self.paths.append(path)
        body = self.objects.get(unquote(path))
        if body is None:
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        etag = f'"{zlib.crc32(body):032x}"'
        if f"If-None-Match: {etag}" in request:
            return f"HTTP/1.1 304 Not Modified\r\nETag: {etag}\r\n\r\n".encode()
        head = f"HTTP/1.1 200 OK\r\nETag: {etag}\r\nContent-Length: {len(body)}\r\n\r\n"
        return head.encode() + (b"" if method == "HEAD" else body)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while True:
            request = await reader.readuntil(b"\r\n\r\n")
            self.count += 1
            await asyncio.sleep(self.seconds)
            writer.write(self._answer(request.decode()))


class FarTarget(Delay):
    """Holds back all that a client sends to a loopback port, and counts round trips.

    A round trip is a send that comes after an answer, with nothing else on its way. So a pipeline
    counts once, however long it is.
    """

    def __init__(self, port: int, seconds: float) -> None:
        super().__init__(seconds)
        self.port = port

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        loop = asyncio.get_running_loop()
        answers, onward = await asyncio.open_connection(HOST, self.port)
        line: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        answered, last_due = True, 0.0

        async def deliver() -> None:
            while True:
                due, data = await line.get()
                await asyncio.sleep(max(0, due - loop.time()))
                onward.write(data)

        async def answer() -> None:
            nonlocal answered
            while data := await answers.read(2**20):
                answered = answered or loop.time() >= last_due
                writer.write(data)

        helpers = [asyncio.create_task(deliver()), asyncio.create_task(answer())]
        try:
            while data := await reader.read(2**20):
                self.count += answered
                answered, last_due = False, loop.time() + self.seconds
                line.put_nowait((last_due, data))
        finally:
            for helper in helpers:
                helper.cancel()
            onward.close()
