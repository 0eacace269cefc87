"""The TypeScript client against Python's asyncio one: ms per generation, on the same server and in turns.

cd clients/typescript && npm install && cd ../.. && python -m benchmarks.speed.typescript
"""

import asyncio
import json
import subprocess
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.speed.workload import Size, print_heading, print_row
from dmo_client import aio
from tests.servers import Server

PACKAGE = Path(__file__).parents[2] / "clients/typescript"
ROUNDS = 5
# A request may wait behind those of a thousand other trackers.
TIMEOUT = 600
CASES = (
    (Size(20, 2, 2, 300), 1, False),
    (Size(100, 20, 2, 300), 1, False),
    (Size(100, 20, 2, 300), 1, True),
    (Size(200, 100, 10, 50), 1, False),
    (Size(2_000, 1_000, 3, 4), 1, False),
    (Size(2_000, 1_000, 3, 4), 1, True),
    (Size(100, 20, 2, 20), 32, False),
    (Size(100, 20, 2, 2), 1_000, False),
)
"""A size, how many trackers run at once, and whether each batch is also read by name."""


async def python(address: str, size: Size, count: int, by_name: bool) -> list[float]:
    """The client's CPU ms, and wall-clock ms."""

    async def work(tracker: aio.Tracker) -> None:
        batch = await tracker.change()
        for _ in range(size.generations):
            if by_name:
                batch.records()
            batch = await tracker.tell(batch, size.evaluate(batch.x))

    async with aio.connect(address, timeout=TIMEOUT) as client:
        problem, settings = size.problem, size.settings("nsga2")
        trackers = [await client.open(f"python-{number}", problem, **settings) for number in range(count)]
        cpu_before, started = time.process_time(), time.perf_counter()
        await asyncio.gather(*map(work, trackers))
        taken = [1e3 * (time.process_time() - cpu_before), 1e3 * (time.perf_counter() - started)]
        for tracker in trackers:
            await client.delete(tracker.name)
    return taken


def typescript(node: subprocess.Popen[str], size: Size, count: int, by_name: bool) -> list[float]:
    job = {"size": asdict(size), "settings": size.settings("nsga2"), "count": count, "byName": by_name}
    print(json.dumps(job), file=node.stdin, flush=True)
    assert node.stdout
    return json.loads(node.stdout.readline())


def report(address: str, node: subprocess.Popen[str]) -> None:
    print_heading(
        "size", "trackers", "CPU: TypeScript", "Python", "ratio", "wall: TypeScript", "Python", "ratio"
    )
    for case in CASES:
        size, count, by_name = case
        rounds = [(typescript(node, *case), asyncio.run(python(address, *case))) for _ in range(ROUNDS)]
        cpu, wall = np.median(rounds, axis=0).T / (count * (size.generations + 1))
        title = f"{size}, with `records()`" if by_name else size
        print_row(title, f"{count:,}", *cpu, cpu[0] / cpu[1], *wall, wall[0] / wall[1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--log-level", "warning") as server:
        command = ["node", "--import", "tsx", "test/speed.ts", server.address, str(TIMEOUT)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=PACKAGE, stdin=pipe, stdout=pipe, text=True) as node:
            report(server.address, node)
