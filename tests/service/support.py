"""A small plant, as a client sees it."""

import numpy as np

from dmo_client import Choice, Inequality, Integer, Maximize, Minimize, Problem, Real

PLANT = Problem(
    variables=[
        Real("flow", 0, 50),
        Real("heat", 5, 60),
        Integer("pumps", 1, 6),
        Choice("mode", ["eco", "boost"]),
    ],
    objectives=[Minimize("cost"), Maximize("output")],
    constraints=[Inequality("pressure")],
    context=["demand"],
)
LINE = Problem([Real("a", 0, 1), Real("b", 0, 1)], [Minimize("left"), Minimize("right")])


def simulate(batch):
    flow, heat, pumps, mode = batch.x.T
    demand = batch.context["demand"]
    waste = 0.05 * (heat - demand) ** 2 + (pumps - 3) ** 2 + mode
    return np.column_stack([flow**2 + 40 * waste, flow - waste]), (flow - demand - 15)[:, None]


def line(x):
    return np.column_stack([x[:, 0] ** 2, (1 - x[:, 0]) ** 2]) + (x[:, 1:] - 0.5) ** 2


def reading(change):
    return {"demand": 25 + 8 * np.sin(0.3 * change)}


def follow(tracker, changes, batches=3):
    """Tells `batches` batches in each of those environments. Returns the points of every batch."""
    seen = []
    for change in changes:
        batch = tracker.change(reading(change), time=60.0 * change)
        for _ in range(batches):
            seen.append(batch.x)
            batch = tracker.tell(batch, *simulate(batch))
    return np.concatenate(seen)
