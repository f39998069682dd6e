"""Runs and times other programs."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SCRATCH = Path(os.environ.get("SCRATCH", "."))
LONGEST_SECONDS = 900

Word = str | Path


class BenchError(Exception):
    """A part could not be measured, or its target ended wrong."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float = 0
    cut_off: bool = False  # it was stopped, and would have taken longer


def run(*command: Word) -> bytes:
    try:
        done = subprocess.run(command, capture_output=True, check=False, timeout=LONGEST_SECONDS)
    except subprocess.TimeoutExpired as late:
        raise BenchError(str(late)) from late
    if done.returncode != 0:
        said = (done.stdout + done.stderr).decode(errors="replace")[-1500:]
        raise BenchError(f"{Path(command[0]).name} exited {done.returncode}: {said}")
    return done.stdout


def measure(*command: Word) -> Cost:
    # A child of this process would count this process's memory in its own peak.
    report = SCRATCH / "peak"
    start = time.monotonic()
    run("time", "--format=%M", "--output", report, *command)
    return Cost(time.monotonic() - start, int(report.read_text()) / 1024)


def median(costs: Sequence[Cost]) -> Cost:
    """The middle time, with the highest peak."""
    times = sorted(cost.seconds for cost in costs)
    return Cost(times[len(times) // 2], max(cost.peak_mib for cost in costs))


class Daemon:
    """A program that runs until it is stopped, and whose log tells how far it is."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.start = time.monotonic()

    def wait_for(self, words: Sequence[str], limit_seconds: float) -> Cost:
        """Reads the log up to a line that has all the words, or kills the program at the limit."""
        assert self.process.stdout
        timer = threading.Timer(limit_seconds, self.process.kill)
        timer.start()
        line = ""
        try:
            for line in self.process.stdout:
                if all(word in line for word in words):
                    return Cost(time.monotonic() - self.start)
        finally:
            timer.cancel()
        if time.monotonic() - self.start < limit_seconds:
            raise BenchError(f"it exited early: {line.strip()}")
        return Cost(limit_seconds, cut_off=True)

    def wake(self) -> None:
        self.process.send_signal(signal.SIGUSR1)

    def resident_mib(self) -> float:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


@contextmanager
def daemon(*command: Word) -> Iterator[Daemon]:
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        try:
            yield Daemon(process)
        finally:
            process.kill()
