"""Small moving problems, and a loop that drives the engine through them."""

import copy
import dataclasses

import numpy as np

from dmo_client import Choice, Equality, Inequality, Integer, Maximize, Minimize, Problem, Real
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.predictors.base import Lesson
from dmo_service.engine.settings import Settings
from dmo_service.engine.setup import Setup
from dmo_service.engine.tracker import Tracker


class Drifting:
    """A convex front whose Pareto set is x[1:] = optimum(change)."""

    def __init__(self, variables=6, objectives=2):
        self.size = objectives
        self.problem = Problem(
            [Real(f"x{i}", 0, 1) for i in range(variables)], [Minimize(f"f{i}") for i in range(objectives)]
        )

    def context(self, change):
        return {}

    def optimum(self, change):
        return 0.5 + 0.35 * np.sin(0.15 * change)

    def distance(self, x, change):
        return np.sqrt(((x[:, self.size - 1 :] - self.optimum(change)) ** 2).mean(axis=1))

    def evaluate(self, x, change):
        head = x[:, : self.size - 1]
        shape = np.column_stack([head, (1 - np.sqrt(head)).sum(axis=1)])
        return shape + 5 * self.distance(x, change)[:, None] ** 2, None


class Bowls:
    """Of any size. Each objective is the squared distance from a centre of its own, and all centres move."""

    def __init__(self, variables, objectives, constraints=0, has_context=False):
        self.problem = Problem(
            [Real(f"x{i}", 0, 1) for i in range(variables)],
            [Minimize(f"f{i}") for i in range(objectives)],
            [Inequality(f"c{i}") for i in range(constraints)],
            ["load"] if has_context else [],
        )
        self._centres = np.random.default_rng(0).uniform(0.3, 0.7, (objectives, variables))

    def context(self, change):
        return dict.fromkeys(self.problem.context, np.sin(0.3 * change))

    def centres(self, change):
        return self._centres + 0.2 * np.sin(0.3 * change)

    def evaluate(self, x, change):
        limits = x[:, :1] - 0.8 - 0.01 * np.arange(len(self.problem.constraints))
        return np.square(x[:, None] - self.centres(change)).sum(axis=2), limits


class Mixed:
    """Every kind of variable, objective and constraint. `unit` rescales all that can be rescaled."""

    def __init__(self, unit=1.0):
        self.unit = unit
        self.problem = Problem(
            variables=[
                Real("flow", -10 * unit, 30 * unit),
                Real("heat", 0.1 / unit, 0.7 / unit),
                Integer("pumps", -2, 9),
                Choice("mode", ["eco", "normal", "boost"]),
                Real("fixed", 3 * unit, 3 * unit),
            ],
            objectives=[Minimize("cost"), Maximize("output")],
            constraints=[Inequality("pressure"), Equality("balance", tolerance=0.2 * unit)],
            context=["demand"],
        )

    def context(self, change):
        return {"demand": (10 + 5 * np.sin(0.3 * change)) * self.unit}

    def evaluate(self, x, change):
        flow, heat, pumps, mode = x[:, 0] / self.unit, x[:, 1] * self.unit, x[:, 2], x[:, 3]
        demand = self.context(change)["demand"] / self.unit
        waste = (pumps - 4) ** 2 + np.array([3.0, 6.0, 0.0])[mode.astype(int)] + 20 * (heat - 0.4) ** 2
        objectives = np.column_stack([(flow**2 + 30 * waste) * self.unit, (flow - waste) / self.unit])
        constraints = np.column_stack([(flow - demand - 8) / self.unit, (heat - demand / 30) * self.unit])
        return objectives, constraints


def start(case, **settings):
    return Tracker(case.problem, Settings(**{"population": 20, "seed": 1, **settings}))


def follow(tracker, case, changes, batches=3, **change_arguments):
    """Tells `batches` batches in each of those environments. Returns the points of every batch."""
    seen = []
    for change in changes:
        batch = tracker.change(case.context(change), **change_arguments)
        for _ in range(batches):
            seen.append(batch.x)
            batch = tracker.tell(batch.id, *case.evaluate(batch.x, change))
    return seen


def restored(tracker, case, **settings):
    twin = start(case, **settings)
    twin.restore(copy.deepcopy(tracker.save()))
    return twin


def saved_size(tree):
    if isinstance(tree, dict):
        return saved_size(list(tree.values()))
    return sum(map(saved_size, tree)) if isinstance(tree, list) else np.size(tree)


def assert_same(batches, others):
    for batch, other in zip(batches, others, strict=True):
        np.testing.assert_array_equal(batch, other)


def assert_valid(x, problem, bounds=None):
    for column, variable in zip(x.T, problem.variables, strict=True):
        low, high = (bounds or {}).get(variable.name, (variable.low, variable.high))
        assert ((low <= column) & (column <= high)).all(), variable.name
        assert isinstance(variable, Real) or (column == np.rint(column)).all(), variable.name


def setup_of(variables=3, objectives=2, population=20, constraints=()):
    problem = dataclasses.replace(Drifting(variables, objectives).problem, constraints=constraints)
    return Setup.of(problem, population, seed=1)


def environment_at(clock):
    return Environment(int(clock), np.empty(0), np.empty((2, 0)), None, float(clock))


def points_of(x, objectives, violation=None, slot=None):
    x, objectives = np.array(x, float), np.array(objectives, float)
    constraints = np.empty((len(x), 0)) if violation is None else np.array(violation, float)[:, None]
    violation = np.zeros(len(x)) if violation is None else np.array(violation, float)
    candidates = Candidates.of(x, None if slot is None else np.array(slot))
    return Points.evaluated(candidates, objectives, constraints, violation)


def taught(predictor, populations, clocks=None):
    """Has it live through one environment for each population. Returns its next prediction, by slot."""
    clocks = range(len(populations) + 1) if clocks is None else clocks
    for x, clock, next_clock in zip(populations, clocks, clocks[1:], strict=False):
        members = points_of(x, predictor.setup.directions)
        predictor.learn(Lesson(environment_at(clock), members.x, members, members))
        predicted = predictor.predict(environment_at(next_clock), members.x)
    return predicted.x[np.argsort(predicted.slot)]
