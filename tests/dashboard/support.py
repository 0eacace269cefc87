import numpy as np

from dmo_client import Inequality, Minimize, Problem, Real

SMALL = {"population": 20, "seed": 1, "optimizer": "nsga2", "predictor": "keep"}


def problem(objectives=2, variables=3):
    return Problem(
        [Real(f"x{column}", 0, 10) for column in range(variables)],
        [Minimize(f"f{column}") for column in range(objectives)],
        [Inequality("limit")],
        ["demand"],
    )


def step(tracker, demand, violation=-1.0, **change):
    """One environment, in which each objective pulls one variable towards the demand and the rest to 0."""
    count = len(tracker.problem.objectives)

    def evaluate(x):
        pulled = x[:, np.arange(count) % x.shape[1]]
        return (x**2).sum(axis=1, keepdims=True) - 2 * demand * pulled, np.full((len(x), 1), violation)

    tracker.change(dict.fromkeys(tracker.problem.context, demand), **change)
    return tracker.run(evaluate, 60)


def followed(client, name, changes, objectives=2, variables=3, **settings):
    tracker = client.open(name, problem(objectives, variables), **SMALL | settings)
    for change in range(changes):
        step(tracker, 3 + change / 4)
    return tracker
