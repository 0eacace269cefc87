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
BATCHES_PER_CHANGE = 10


def longest_requests(pair: str, problem: str, changes: int) -> Vector:
    """The seconds of the slowest request of each environment."""
    benchmark, longest = load(problem, n=20), np.zeros(changes + 1)

    # In between a tracker only has to age, which is quicker with few variables free and one batch per change.
    # It gets them back a stretch before the last, so that every window is full of all 20 again.
    ageing = range(STRETCH + 1, changes - 2 * STRETCH)
    pinned = {variable.name: (variable.low, variable.low) for variable in benchmark.problem.variables[2:]}

    def timed(change: int, call: Callable[..., Batch], *arguments: Any) -> Batch:
        started = time.process_time()
        batch = call(*arguments)
        longest[change] = max(longest[change], time.process_time() - started)
        return batch

    optimizer, predictor = pair.split("+")
    with dmo_service.local() as client:
        tracker = client.open("timed", benchmark.problem, optimizer=optimizer, predictor=predictor, seed=1)
        for change in range(changes + 1):
            batch = timed(change, tracker.change, None, pinned if change in ageing else dict.fromkeys(pinned))
            for _ in range(1 if change in ageing else BATCHES_PER_CHANGE):
                batch = timed(change, tracker.tell, batch, *benchmark.evaluate(batch.x, change))
    return longest


def main(changes: int = 5_000, problem: str = "FDA1", method: list[str] | None = None) -> None:
    print(f"| method | up to change {STRETCH} | the {STRETCH} up to change {changes:,} |")
    print("|---" * 3 + "|")
    for pair in method or PAIRS:
        longest = longest_requests(pair, problem, changes)
        parts = longest[: STRETCH + 1], longest[-STRETCH:]
        print(f"| `{pair}` |", *(f"{1000 * part.max():.0f} ms |" for part in parts), flush=True)


if __name__ == "__main__":
    typer.run(main)
