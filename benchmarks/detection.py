"""How often detection misses a change, and how often it raises a false alarm.

python -m benchmarks.detection [--optimizer NAME] [--predictor NAME] [--seeds N]
"""

import itertools
from dataclasses import dataclass

import typer

from dmo_client import Outcome
from dmo_service.engine.settings import Settings
from dmo_service.engine.tracker import Tracker
from dmo_service.problems import load

BATCHES, BATCHES_PER_CHANGE = 1_000, 10


@dataclass
class Tally:
    changes: int = 0
    at_once: int = 0
    within_two: int = 0
    missed: int = 0
    """Not found before the next change."""
    quiet_batches: int = 0
    """Those evaluated while the tracker was up to date, so that any alarm was false."""
    false_alarms: int = 0


def watch(problem: str, noise: float, settings: Settings, tally: Tally, batches: int = BATCHES) -> None:
    benchmark = load(problem, noise=noise, seed=settings.seed)
    tracker = Tracker(benchmark.problem, settings)
    batch, is_behind = tracker.ask(), False
    for number in range(batches):
        change, age = divmod(number, BATCHES_PER_CHANGE)
        if change and not age:
            tally.changes += 1
            tally.missed += is_behind
            is_behind = True
        batch = tracker.tell(batch.id, *benchmark.evaluate(batch.x, change))
        alarm = batch.outcome is Outcome.CHANGE_DETECTED
        if not is_behind:
            tally.quiet_batches += 1
            tally.false_alarms += alarm
        elif alarm:
            tally.at_once += age == 0
            tally.within_two += age < 2
            is_behind = False
    tally.missed += is_behind


def main(optimizer: str = "auto", predictor: str = "auto", seeds: int = 5) -> None:
    print("| problem | noise | changes | found at once | within two batches | missed | false alarms |")
    print("|---" * 7 + "|")
    for problem, noise in itertools.product(("DF1", "DCF1"), (1e-6, 1e-2)):
        tally = Tally()
        for seed in range(1, seeds + 1):
            settings = Settings(optimizer=optimizer, predictor=predictor, seed=seed, detect_changes=True)
            watch(problem, noise, settings, tally)
        print(
            f"| {problem} | {noise:g} | {tally.changes} | {tally.at_once / tally.changes:.1%} "
            f"| {tally.within_two / tally.changes:.1%} | {tally.missed} "
            f"| {tally.false_alarms} in {tally.quiet_batches:,} |"
        )


if __name__ == "__main__":
    typer.run(main)
