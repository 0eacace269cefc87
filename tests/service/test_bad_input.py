"""Every bad input gets an error that names the cause, and changes nothing."""

import math
import socket

import numpy as np
import pytest

from dmo_client import (
    Choice,
    Equality,
    Integer,
    InvalidArgument,
    Kalman,
    Minimize,
    Problem,
    Real,
    Unavailable,
    connect,
)
from tests.service.support import LINE, PLANT, follow, reading, simulate

GOAL = [Minimize("f")]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Real("a", 2, 1), "'a' has its lower bound 2.0 above its upper bound 1.0"),
        (lambda: Real("a", 0, math.inf), "'a' needs finite bounds"),
        (lambda: Real("a", math.nan, 1), "'a' needs finite bounds"),
        (lambda: Real("", 0, 1), "is empty"),
        (lambda: Real("a\nb", 0, 1), "not printable"),
        (lambda: Integer("a", 0.5, 3), "fractional"),
        (lambda: Choice("a", []), "options of 'a': expected 1"),
        (lambda: Choice("a", ["x", "x"]), "duplicate option"),
        (lambda: Choice("a", "xy"), "'str' instances are not allowed"),
        (lambda: Equality("e", tolerance=-1), "finite tolerance"),
        (lambda: Problem([], GOAL), "variables: expected 1"),
        (lambda: Problem([Real("a", 0, 1)], []), "objectives: expected 1"),
        (lambda: Problem([Real("a", 0, 1), Real("a", 0, 2)], GOAL), "duplicate name 'a'"),
        (lambda: Problem([Real("a", 0, 1)], GOAL, context=["f"]), "duplicate name 'f'"),
        (lambda: Kalman(order=4), "order"),
    ],
)
def test_a_bad_declaration(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"optimizer": "best"}, "optimizer: 'best' is unknown; choose from auto"),
        ({"optimizer": Kalman()}, "optimizer: 'kalman' is unknown"),
        ({"predictor": 3}, "predictor = 3"),
        ({"population": 1}, "population is 1"),
        ({"population": 10**6}, "population is 1000000"),
        ({"population": 2.5}, "population = 2.5"),
        ({"batch_size": 0}, "batch_size is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"retention": -1}, "retention is -1"),
    ],
)
def test_bad_settings(client, name, settings, cause):
    with pytest.raises(InvalidArgument, match=cause):
        client.open(name, LINE, **settings)
    assert name not in [info.name for info in client.list()]


@pytest.mark.parametrize("bad_name", ["", " ", "a/b", "x" * 129, "a\0", "\ud800", None])
def test_a_bad_tracker_name(local, bad_name):
    with pytest.raises(InvalidArgument, match="name"):
        local.open(bad_name, LINE)


def test_bad_requests_change_nothing(client, name):
    untouched, tracker = (client.open(name + suffix, PLANT, population=10, seed=1) for suffix in "ab")
    untouched.change(reading(0), {"flow": (0, 40)}, time=-1)
    batch = tracker.change(reading(0), {"flow": (0, 40)}, time=-1)
    f, g = simulate(batch)

    def change(context=None, time=0, **arguments):
        return tracker.change(reading(1) if context is None else context, time=time, **arguments)

    attempts = {
        "context: missing 'demand'": lambda: change({}),
        "context: 'wind' is unknown": lambda: change({"demand": 1, "wind": 2}),
        r"context\['demand'\] is nan": lambda: change({"demand": math.nan}),
        r"context\['demand'\] = None": lambda: change({"demand": None}),
        "context must map names": lambda: change([30]),
        "'speed' is not a variable": lambda: change(bounds={"heat": (6, 7), "speed": (0, 1)}),
        r"\(9.0, 8.0\): the lower bound is above": lambda: change(bounds={"flow": (9, 8)}),
        r"within the declared bounds \(5.0, 60.0\)": lambda: change(bounds={"heat": (0, 0)}),
        r"\(nan, 8.0\)": lambda: change(bounds={"flow": (math.nan, 8)}),
        "holds no whole number": lambda: change(bounds={"pumps": (2.2, 2.8)}),
        r"bounds\['flow'\] = 3: give \(low, high\)": lambda: change(bounds={"flow": 3}),
        r"\('12', '12'\) pins": lambda: change(bounds={"flow": "12"}),
        "time is -1.0; it must be later": lambda: change(time=-1),
        "always or never": lambda: change(time=None),
        "time is inf": lambda: change(time=math.inf),
        "event_id: name": lambda: change(event_id="x" * 200),
        r"objectives: expected shape \(10, 2\), got \(2, 10\)": lambda: tracker.tell(batch, f.T, g),
        r"objectives: expected shape \(10, 2\), got \(9, 2\)": lambda: tracker.tell(batch, f[:9], g[:9]),
        r"objectives: expected shape \(10, 2\), got \(20,\)": lambda: tracker.tell(batch, f.ravel(), g),
        "objectives: could not convert": lambda: tracker.tell(batch, [["a", "b"]] * 10, g),
        "objectives: holds complex": lambda: tracker.tell(batch, f * 1j, g),
        "constraints: missing": lambda: tracker.tell(batch, f),
        r"constraints: expected shape \(10, 1\)": lambda: tracker.tell(batch, f, f),
        "row 1 is given more than once": lambda: tracker.tell(batch[[1, 1]], f[:2], g[:2]),
        "'flow' = 45.0, outside the bounds in force": lambda: tracker.report([45, 6, 1, 0], f[0], g[0]),
        "'pumps' = 1.5, not a whole number": lambda: tracker.tell(batch[0], f[0], g[0], x=[1, 6, 1.5, 0]),
        "environment is 4": lambda: tracker.report(batch.x, f, g, environment=4),
        "run needs a budget": lambda: tracker.run(simulate),
        "evaluations = -1": lambda: tracker.run(simulate, -1),
        "'price' is not an objective": lambda: tracker.recommend(weights={"price": 1}),
        "none may be negative": lambda: tracker.recommend(weights={"cost": -1}),
        r"limits\['cost'\] is nan": lambda: tracker.recommend(limits={"cost": math.nan}),
        "near: missing 'heat'": lambda: tracker.recommend(near={"flow": 1}),
    }
    for cause, attempt in attempts.items():
        with pytest.raises(InvalidArgument, match=cause):
            attempt()
    assert tracker.status() == untouched.status()
    np.testing.assert_array_equal(follow(tracker, range(2)), follow(untouched, range(2)))


def test_no_server_at_the_address():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(Unavailable, match=f"no answer from a dmo server at {address}"):
            connect(address, timeout=0.5)
