"""Choosing one point from fronts that the test dictates."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dmo_service
from dmo_client import (
    Choice,
    FailedPrecondition,
    Integer,
    InvalidArgument,
    Maximize,
    Minimize,
    NoFeasiblePoint,
    Problem,
    Real,
)
from tests.service.support import LINE, PLANT, follow, line, reading

TRADE = Problem([Real("share", 0, 1)], [Minimize("cost"), Maximize("output")])
SHARES = np.linspace(0, 1, 51)


def told(client, name, cost, output):
    tracker = client.open(name, TRADE)
    tracker.report(SHARES, np.column_stack([cost, output]))
    return tracker


@pytest.fixture
def curved(client, name):
    return told(client, name, 1e6 * SHARES**2, 1e-3 * SHARES)


def test_weights_apply_to_the_range_of_each_objective(curved):
    # The least of w1 share^2 - w2 share is at w2 / 2 w1.
    assert curved.recommend({"cost": 5, "output": 2}).values == {"share": 0.2}
    assert curved.recommend({"output": 1}).objectives == {"cost": 1e6, "output": 1e-3}


def test_limits_leave_the_other_objectives_to_optimise(curved):
    assert curved.recommend(limits={"cost": 0.365e6}).values["share"] == pytest.approx(0.6)
    assert curved.recommend(limits={"output": 0.79e-3}).values["share"] == pytest.approx(0.8)
    point = curved.recommend(limits={"cost": 1e5, "output": 0.9e-3})
    assert point.status == "infeasible" and point.objectives is None
    with pytest.raises(NoFeasiblePoint, match="meets the limits"):
        point.values  # noqa: B018


def test_the_default_is_the_knee_or_else_the_even_compromise(local):
    kinked = np.interp(SHARES, [0, 0.8, 1], [0, 0.1, 1])
    assert told(local, "kinked", kinked, SHARES).recommend().values["share"] == pytest.approx(0.8)
    assert told(local, "straight", SHARES, SHARES).recommend().values["share"] == 0.5
    assert told(local, "concave", np.sqrt(SHARES), SHARES).recommend().values["share"] == pytest.approx(0.38)


def test_near_keeps_a_point_that_is_nearly_as_good_and_leaves_one_that_is_not(curved):
    assert curved.recommend().values["share"] == 0.5
    assert curved.recommend(near={"share": 0.54}).values["share"] == pytest.approx(0.54)
    assert 0.5 < curved.recommend(near=[1.0]).values["share"] < 0.7
    assert curved.recommend(limits={"cost": 0.25e6}, near=[0.52]).values["share"] == 0.5


def test_there_is_an_honest_answer_at_any_deadline(client, name):
    tracker = client.open(name, PLANT, seed=1)
    with pytest.raises(FailedPrecondition, match="before the first change"):
        tracker.recommend()
    follow(tracker, range(6), batches=6)
    last = tracker.recommend({"output": 1})
    batch = tracker.change(reading(6), bounds={"pumps": (2, 2)}, time=360)
    point = tracker.recommend({"output": 1})
    assert (point.status, point.environment, point.objectives) == ("predicted", 6, None)
    assert point.values["pumps"] == 2 and point.values["flow"] == pytest.approx(last.values["flow"], abs=8)

    tracker.tell(batch[:5], np.ones((5, 2)), np.ones((5, 1)))
    point = tracker.recommend(near=point)
    assert point.status == "infeasible" and "none of the 5 points" in point.reason
    tracker.tell(batch[5:6], [[3, 4]], [[0]])
    point = tracker.recommend(near=point)
    assert point.status == "evaluated" and point.values == batch.records()[5]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"weights": {"price": 1}}, "'price' is not an objective"),
        ({"weights": {"cost": -1}}, "negative"),
        ({"weights": {"cost": 0}}, "not all 0"),
        ({"limits": {"cost": np.nan}}, "is nan"),
        ({"near": {"other": 1}}, "missing 'share'"),
        ({"near": [np.inf]}, "finite"),
    ],
)
def test_a_bad_preference(local, arguments, cause):
    with pytest.raises(InvalidArgument, match=cause):
        told(local, "plant", SHARES, SHARES).recommend(**arguments)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.floats(0, 1), st.floats(0, 1))
def test_the_point_was_evaluated_and_is_within_the_limits_and_asking_changes_nothing(seed, weight, limit):
    rng = np.random.default_rng(seed)
    with dmo_service.local() as client:
        tracker, x = client.open("line", LINE, optimizer="moead", predictor="keep"), rng.random((40, 2))
        tracker.report(x, line(x))
        before, front = tracker.status(), tracker.front()
        point = tracker.recommend({"left": weight, "right": 1 - weight}, {"left": limit}, rng.random(2))
        allowed = front.x[front.objectives[:, 0] <= limit].tolist()
        assert (point.status == "evaluated") == bool(allowed)
        assert not allowed or (point.x.tolist() in x.tolist() and point.objectives["left"] <= limit)
        assert tracker.status() == before


def test_limits_that_only_a_point_between_the_rows_of_the_front_meets(local):
    tracker = local.open("thin", TRADE, population=5)
    tracker.report(SHARES, np.column_stack([SHARES, SHARES]))
    for share in SHARES:
        assert tracker.recommend(limits={"cost": share, "output": share}).values == {"share": share}


@pytest.mark.parametrize("objectives", [1, 2])
def test_near_keeps_a_point_that_ties_but_not_one_that_is_clearly_beaten(local, objectives):
    problem = Problem([Choice("pump", ["A", "B", "worn"]), Integer("n", 1, 5)], LINE.objectives[:objectives])
    tracker = local.open("twins", problem)
    x = np.array([(pump, n) for pump in range(3) for n in range(1, 6)])
    costs = np.column_stack([x[:, 1], 1 / x[:, 1]])[:, :objectives]
    costs[:, -1] += x[:, 0] == 2
    tracker.report(x, costs)
    for pump, kept in (("A", "A"), ("B", "B"), ("worn", "A")):
        assert tracker.recommend({"left": 1}, near={"pump": pump, "n": 1}).values == {"pump": kept, "n": 1}
    with pytest.raises(InvalidArgument, match="'C' is not one of"):
        tracker.recommend(near={"pump": "C", "n": 1})
