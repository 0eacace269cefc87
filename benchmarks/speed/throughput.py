"""The server's CPU per request, by process, as more trackers are served at once.

python -m benchmarks.speed.throughput
"""

import asyncio
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack

import numpy as np
import psutil

from benchmarks.speed.workload import CpuMeter, Size, print_heading, print_row
from dmo_client import Batch, aio
from tests.postgres import Postgres
from tests.servers import Server

SIZE, REQUESTS, ROUNDS = Size(), 1_500, 3
CASES = (("nsga2", 1), ("nsga2", 32), ("nsga2", 1_000), ("auto", 1), ("auto", 32))
GENERATIONS_PER_CHANGE = 10

Parts = Mapping[str, list[psutil.Process]]


async def work(tracker: aio.Tracker, batch: Batch, requests: int) -> None:
    for request in range(1, requests + 1):
        if request % GENERATIONS_PER_CHANGE:
            batch = await tracker.tell(batch, SIZE.evaluate(batch.x))
        else:
            batch = await tracker.change()


async def measure(address: str, parts: Parts, optimizer: str, count: int) -> list[float]:
    """CPU ms per request for each part, and requests a second."""
    async with aio.connect(address) as client:
        names = [f"tracker-{number}" for number in range(count)]
        trackers = [await client.open(name, SIZE.problem, **SIZE.settings(optimizer)) for name in names]
        batches = [await tracker.change() for tracker in trackers]
        each = max(REQUESTS // count, GENERATIONS_PER_CHANGE)
        meters, started = [CpuMeter(processes) for processes in parts.values()], time.perf_counter()
        with ExitStack() as stack:
            for meter in meters:
                stack.enter_context(meter)
            await asyncio.gather(*(work(*pair, each) for pair in zip(trackers, batches, strict=True)))
        rate = each * count / (time.perf_counter() - started)
        used = [1e3 * meter.seconds / (each * count) for meter in meters]
        for name in names:
            await client.delete(name)
    return [*used, rate]


def report(store: str, server: Server, database: list[psutil.Process]) -> None:
    actors = [child for child in server.children() if child.name().startswith("ray::Optimizer")]
    parts = {
        "gateway": [psutil.Process(server.process.pid)],
        "actors": actors,
        "database": database,
        "ray": [child for child in server.children() if child not in actors],
    }
    rounds = [[asyncio.run(measure(server.address, parts, *case)) for case in CASES] for _ in range(ROUNDS)]
    alone = {}
    for (optimizer, count), (*used, rate) in zip(CASES, np.median(rounds, axis=0), strict=True):
        alone.setdefault(optimizer, sum(used))
        print_row(store, optimizer, f"{count:,}", *used, sum(used), sum(used) / alone[optimizer], rate)


if __name__ == "__main__":
    print_heading(
        *("store", "optimizer", "trackers", "gateway", "actors", "database", "rest of Ray", "total"),
        *("against one tracker", "requests a second"),
    )
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        with Server(folder, "--log-level", "warning") as server:
            report("SQLite", server, [])
        with Server(folder, "--log-level", "warning", "--store", postgres.new_database()) as server:
            report("PostgreSQL", server, postgres.processes())
