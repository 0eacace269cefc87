"""Whether a real server's CPU per request, memory and disk level off, with `auto` over gRPC.

python -m benchmarks.cluster.soak changes|batches [COUNT]
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from dmo_client import Tracker, connect
from dmo_service import problems
from tests.servers import Server

BENCHMARK = problems.load("DF1")
SAMPLES = 400
COLUMNS = (
    "CPU per request, ms",
    "The same over the client's",
    "Memory, MB",
    "Of it, the actors'",
    "Disk, MB",
)


def changes(tracker: Tracker) -> Iterator[int]:
    """Environments of 200 evaluations. Yields how many requests each took."""
    for change in itertools.count():
        batch = tracker.change()
        for _ in range(2):
            batch = tracker.tell(batch, BENCHMARK.evaluate(batch.x, change)[0])
        yield 3


def batches(tracker: Tracker) -> Iterator[int]:
    batch = tracker.change()
    while True:
        batch = tracker.tell(batch, BENCHMARK.evaluate(batch.x, 0)[0])
        yield 1


class Meter:
    """Of the gateway, the actors and Ray's own processes."""

    def __init__(self, server: Server, data: Path) -> None:
        self._processes = [psutil.Process(server.process.pid), *server.children()]
        self._actors = [process for process in self._processes if process.name().startswith("ray::Optimizer")]
        self._folders = (data, Path(self._actors[0].environ()["RAY_TMPDIR"]))

    def _running(self) -> list[psutil.Process]:
        assert all(actor.is_running() for actor in self._actors), "an actor was restarted"
        return [process for process in self._processes if process.is_running()]

    def cpu_seconds(self) -> float:
        """Without Ray's own processes, whose work goes by the clock and not by the request."""
        return sum(sum(process.cpu_times()[:2]) for process in (self._processes[0], *self._actors))

    def megabytes(self) -> tuple[float, float]:
        """Resident in all, and in the actors. Pages that processes share count once for each."""
        groups = (self._running(), self._actors)
        everything, actors = (sum(process.memory_info().rss for process in group) / 1e6 for group in groups)
        return everything, actors

    def disk_megabytes(self) -> float:
        """The store and Ray's logs."""
        size = 0
        for file in itertools.chain.from_iterable(folder.rglob("*") for folder in self._folders):
            with suppress(FileNotFoundError):
                size += file.lstat().st_size
        return size / 1e6


def main(kind: str, count: int) -> None:
    samples = []
    with tempfile.TemporaryDirectory() as data, Server(data) as server, connect(server.address) as client:
        # The history is full halfway through the first tenth.
        tracker = client.open("soak", BENCHMARK.problem, seed=1, retention=count // 20)
        steps, meter = {"changes": changes, "batches": batches}[kind](tracker), Meter(server, Path(data))
        for number in range(SAMPLES):
            cpu, own = meter.cpu_seconds(), time.process_time()
            requests = sum(itertools.islice(steps, count // SAMPLES))
            # The client's work never changes, so it shows how fast the machine is just then.
            own, cpu = time.process_time() - own, meter.cpu_seconds() - cpu
            samples.append([1e3 * cpu / requests, cpu / own, *meter.megabytes(), meter.disk_megabytes()])
            print(number, *(f"{value:.2f}" for value in samples[-1]), file=sys.stderr)
    tenths = np.median(np.reshape(samples, (10, -1, len(COLUMNS))), axis=1)
    print("| Tenth |", " | ".join(COLUMNS), "|\n" + "|---" * (1 + len(COLUMNS)) + "|")
    for number, row in enumerate(tenths, 1):
        print(f"| {number} |", " | ".join(f"{value:.2f}" for value in row), "|")
    print("| Last over second |", " | ".join(f"{value:+.1%}" for value in tenths[9] / tenths[1] - 1), "|")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 20_000)
