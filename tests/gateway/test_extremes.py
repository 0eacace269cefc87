"""Values that are well-formed but absurd: each is refused by name, or the tracker goes on working."""

import math
from contextlib import suppress
from random import Random

import numpy as np
import pytest

from dmo_client import InvalidArgument, Minimize, Problem, Real
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
from tests.service.support import PLANT, reading, simulate

METHODS = [("optimizer", name) for name in OPTIMIZERS.names] + [
    ("predictor", name) for name in PREDICTORS.names
]
AWKWARD = [0.0, 5e-324, 1e-200, 1.0, -1.0, 1e15, 1e99, -1e99, 1e200, 1.7e308, -1.7e308, math.inf, math.nan]


def assert_in_bounds(batch, problem):
    for column, variable in zip(batch.x.T, problem.variables, strict=True):
        assert np.isfinite(column).all()
        if isinstance(variable, Real):
            assert (variable.low <= column).all() and (column <= variable.high).all()


def edges(options_type):
    """Options with one of them at the least or the most that it allows."""
    for option, schema in options_type.model_json_schema()["properties"].items():
        for key, bound in schema.get("anyOf", [schema])[0].items():
            if key in ("minimum", "maximum"):
                yield {option: bound}
            elif key in ("exclusiveMinimum", "exclusiveMaximum"):
                yield {option: math.nextafter(bound, math.inf if key == "exclusiveMinimum" else -math.inf)}


@pytest.mark.parametrize(("kind", "method"), METHODS)
def test_options_at_their_edges_work_with_the_least_population(local, kind, method):
    options_type = (OPTIMIZERS if kind == "optimizer" else PREDICTORS).load(method).options_type
    for number, options in enumerate([{}, *edges(options_type)]):
        try:
            methods = {"optimizer": "moead", "predictor": "keep", kind: options_type(**options)}
        except ValueError:
            continue  # at odds with another option's default
        tracker = local.open(f"edge-{number}", PLANT, population=2, seed=number, **methods)
        for change in range(6):
            batch = tracker.change(reading(change))
            for _ in range(2):
                assert_in_bounds(batch, PLANT)
                batch = tracker.tell(batch, *simulate(batch))


@pytest.mark.parametrize(("kind", "method"), METHODS)
@pytest.mark.parametrize("seed", range(2))
def test_absurd_numbers_leave_the_tracker_working(local, kind, method, seed):
    random = Random(f"{method}-{seed}")

    def spoiled(value):
        return random.choice(AWKWARD) if random.random() < 0.2 else value

    low, high = random.choice([(0, 1), (-1e99, 1e99), (0, 1e-200), (1e15, 1e15 + 1)])
    problem = Problem(
        [Real("a", low, high), Real("b", 0, 1)], [Minimize("f"), Minimize("g")], PLANT.constraints, ["demand"]
    )
    tracker = local.open("absurd", problem, population=8, seed=seed, **{kind: method})
    batch, time = tracker.change({"demand": 0}, time=0), 0.0
    for change in range(40):
        time += random.choice([1, 1, 1, 1e-9, 1e12])
        with suppress(InvalidArgument):
            batch = tracker.change({"demand": spoiled(change)}, time=time)
        for _ in range(2):
            assert_in_bounds(batch, problem)
            b = batch.x[:, 1]
            results = np.vectorize(spoiled)(np.column_stack([b, 1 - b + change, b - 0.9]))
            with suppress(InvalidArgument):
                batch = tracker.tell(batch, results[:, :2], results[:, 2:])
        assert np.isfinite(tracker.front().objectives).all()
        tracker.recommend()
    assert tracker.status().total_evaluations > 300
