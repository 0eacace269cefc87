"""Wall-clock seconds for each command, from starting its process.

python -m benchmarks.speed.commands
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

from benchmarks.speed.workload import Run, Size, milliseconds, print_heading, print_row
from dmo_client import Client, connect
from tests.servers import DMO, Server

ROUNDS = 5


def fill(client: Client, name: str, size: Size, environments: int) -> None:
    tracker = client.open(name, size.problem, **size.settings("nsga2"))
    for _ in range(environments):
        tracker.change()
        tracker.run(size.evaluate, size.generations * size.population)


def report(server: Server, commands: dict[str, list[str]]) -> None:
    def prepare(command: list[str]) -> Run:
        environment = {**os.environ, "DMO_TARGET": server.address}
        return partial(subprocess.run, command, env=environment, stdout=subprocess.DEVNULL, check=True)

    contenders = {label: partial(prepare, command) for label, command in commands.items()}
    for label, taken in milliseconds(contenders, 1, ROUNDS, time.perf_counter).items():
        print_row(label, taken / 1e3)


if __name__ == "__main__":
    print_heading("command", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with Server(folder, "--log-level", "warning") as server, connect(server.address) as client:
            print_row("`dmo serve`, until it answers", time.perf_counter() - started)
            fill(client, "small", Size(generations=3), 1_000)
            fill(client, "large", Size(2_000, 1_000, 10, generations=1), 1)
            report(
                server,
                {
                    "`import dmo_client`": [sys.executable, "-c", "import dmo_client"],
                    "`import pymoo`'s NSGA-II": [sys.executable, "-c", "import pymoo.algorithms.moo.nsga2"],
                    "`dmo --help`": [*DMO, "--help"],
                    "`dmo list`, 2 trackers": [*DMO, "list"],
                    "`dmo show`, 100 x 20": [*DMO, "show", "small"],
                    "`dmo show`, 2,000 x 1,000": [*DMO, "show", "large"],
                    "`dmo export`, 1,000 fronts of 100 x 20": [*DMO, "export", "small"],
                    "`dmo export --json`, the same": [*DMO, "export", "small", "--json"],
                },
            )
            for number in range(998):
                fill(client, f"tracker-{number}", Size(), 0)
            report(server, {"`dmo list`, 1,000 trackers": [*DMO, "list"]})
