"""The longest that each built-in method holds its actor, at 100 points of 20 variables, early and late.

python -m benchmarks.longest_request [--changes N] [--problem NAME] [--method OPTIMIZER+PREDICTOR]...

Times are the CPU time of whole requests to the host that an actor runs, its snapshots included.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import typer

import dmo_service
from dmo_client import Batch
from dmo_service.engine.arrays import Vector
from dmo_service.problems import load

# Between them they hold every optimizer and every predictor.
PAIRS = (
    *("moead+kalman", "moead+keep", "mopso+random", "nsga2+hypermutation"),
    *("rmmeda+pps", "nsga2+isvm", "moead+svr", "auto+auto"),
)
STRETCH = 50
# Between the first and the last stretch a tracker only has to age.
BATCHES_MEASURED, BATCHES_BETWEEN = 10, 2


def longest_requests(pair: str, problem: str, changes: int) -> Vector:
    """The seconds of the slowest request of each environment."""
    benchmark, longest = load(problem, n=20), np.zeros(changes + 1)

    def timed(change: int, call: Callable[..., Batch], *arguments: Any) -> Batch:
        started = time.process_time()
        batch = call(*arguments)
        longest[change] = max(longest[change], time.process_time() - started)
        return batch

    optimizer, predictor = pair.split("+")
    with dmo_service.local() as client:
        tracker = client.open("timed", benchmark.problem, optimizer=optimizer, predictor=predictor, seed=1)
        for change in range(changes + 1):
            batch = timed(change, tracker.change)
            for _ in range(BATCHES_BETWEEN if STRETCH < change <= changes - STRETCH else BATCHES_MEASURED):
                batch = timed(change, tracker.tell, batch, *benchmark.evaluate(batch.x, change))
    return longest


def main(changes: int = 5_000, problem: str = "FDA1", method: list[str] | None = None) -> None:
    print(f"| method | up to change {STRETCH} | the {STRETCH} up to change {changes:,} | whole run |")
    print("|---" * 4 + "|")
    for pair in method or PAIRS:
        longest = longest_requests(pair, problem, changes)
        parts = longest[: STRETCH + 1], longest[-STRETCH:], longest
        print(f"| `{pair}` |", *(f"{1000 * part.max():.0f} ms |" for part in parts), flush=True)


if __name__ == "__main__":
    typer.run(main)
