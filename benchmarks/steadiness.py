"""How far the recommended point moves per step, against the same choice on the exact front.

python -m benchmarks.steadiness [SERIES.csv]
"""

import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

import dmo_service
from dmo_client import Client, Recommendation
from dmo_service.problems.dispatch import Dispatch, dispatch_contexts

STEPS, EVALUATIONS, FIRST_EVALUATIONS, SEEDS = 192, 600, 5_000, (101, 102, 103)
PREFERENCES: dict[str, dict[str, Any]] = {
    "knee": {},
    "cost 2, emission 1": {"weights": {"cost": 2, "emission": 1}},
    "cheapest under 0.225 t/h": {"limits": {"emission": 0.225}},
}

plant = Dispatch()


def exact_choices(client: Client, contexts: list[dict[str, float]]) -> dict[str, list[Recommendation]]:
    """The same rule, applied to the whole exact front and with no regard for the last point."""
    tracker = client.open("exact", plant.problem, optimizer="nsga2", predictor="keep", population=1_000)
    choices: dict[str, list[Recommendation]] = {label: [] for label in PREFERENCES}
    for context in contexts:
        tracker.change(context)
        x = plant.pareto_set(context)
        tracker.report(x, plant.evaluate(x, context)[0], np.zeros((len(x), 2)))
        for label, preference in PREFERENCES.items():
            choices[label].append(tracker.recommend(**preference))
    return choices


def tracked_choices(
    client: Client, contexts: list[dict[str, float]], seed: int
) -> dict[tuple[str, bool], list[Recommendation]]:
    tracker = client.open(f"seed-{seed}", plant.problem, seed=seed)
    choices: dict[tuple[str, bool], list[Recommendation]] = {
        (label, uses_near): [] for label in PREFERENCES for uses_near in (True, False)
    }
    for step, context in enumerate(contexts):
        tracker.change(context)
        tracker.run(partial(plant.evaluate, context=context), EVALUATIONS if step else FIRST_EVALUATIONS)
        for (label, uses_near), points in choices.items():
            near = points[-1] if uses_near and points else None
            points.append(tracker.recommend(**PREFERENCES[label], near=near))
    return choices


def summary(points: list[Recommendation], contexts: list[Mapping[str, float]]) -> list[float]:
    """MW moved per step by all six units together, then mean cost and emission."""
    outputs = np.vstack([plant.outputs(p.x[None], c) for p, c in zip(points, contexts, strict=True)])
    return [
        np.abs(np.diff(outputs, axis=0)).sum(axis=1).mean(),
        *plant.fleet.objectives(outputs).mean(axis=0),
    ]


def main(series: str | None = None) -> None:
    contexts = dispatch_contexts(path=series)[:STEPS]
    with dmo_service.local() as client:
        exact = exact_choices(client, contexts)
        runs = [tracked_choices(client, contexts, seed) for seed in SEEDS]
    print(
        "| Preference | Exact front, MW | With `near` | Without | Cost, emission with `near` against exact |"
    )
    print("|---|---|---|---|---|")
    for label in PREFERENCES:
        best = np.array(summary(exact[label], contexts))
        near, free = (
            np.mean([summary(run[label, uses_near], contexts) for run in runs], axis=0) / best
            for uses_near in (True, False)
        )
        print(
            f"| {label} | {best[0]:.2f} | {near[0]:.2f} x | {free[0]:.2f} x "
            f"| {near[1] - 1:+.2%}, {near[2] - 1:+.2%} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
