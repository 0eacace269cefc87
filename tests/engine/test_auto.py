"""How well the default tracks, on short seeded runs. benchmarks/tracking has the full checks.

Another processor takes another path, as another seed does, so each limit lies well above five seeds' scores.
"""

import moocore
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.tracking.plants import Rippled, Switchboard
from dmo_client import Choice, Integer, Minimize, Problem, Real
from dmo_service.bench import Run, run
from dmo_service.engine.directions import match_to_directions, reference_directions
from dmo_service.engine.thinning import thin
from tests.engine.support import Bowls, Drifting, assert_same, assert_valid, follow, restored, start

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize(
    ("problem", "protocol", "limit"),
    [
        ("DF1", {}, 0.0046),
        ("DF3:rotated,rescaled", {"score_from": 4}, 0.03),
        ("DF5:walk", {}, 0.0048),
        ("DF5:noise=0.01", {}, 0.016),
        ("DF6", {}, 0.5),
        ("DF11", {}, 0.056),
        ("DCF3", {}, 0.008),
        ("dispatch6", {"evaluations": 100, "changes": 40, "score_from": 25}, 0.0065),
        ("dispatch6", {"evaluations": 30, "changes": 40, "score_from": 25}, 0.025),
        ("dispatch6:equality", {"evaluations": 600}, 0.02),
        ("DF5", {"evaluations": 50, "changes": 20}, 1.3),
        ("DF1", {"evaluations": 100, "changes": 20}, 0.2),
        # Half of the front lies below x = 1e-30 by the last change.
        ("FDA3:n_t=5", {"changes": 15, "score_from": 11, "tau_t": 20, "n": 10}, 0.01),
    ],
)
def test_tracks(problem, protocol, limit):
    assert run(Run(problem=problem, seed=1, **{"changes": 8, **protocol})).mean() < limit


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    sizes=st.tuples(st.integers(1, 4), st.integers(1, 4), st.integers(0, 2), st.booleans()),
    population=st.integers(2, 30),
    batch_size=st.integers(1, 40),
    batches=st.integers(1, 8),
)
def test_any_shape_stays_in_bounds_and_restores(sizes, population, batch_size, batches):
    case, options = Bowls(*sizes), {"population": population, "batch_size": batch_size}
    tracker = start(case, **options)
    assert_valid(np.concatenate(follow(tracker, case, range(4), batches)), case.problem)
    twin = restored(tracker, case, **options)
    assert_same(follow(tracker, case, [4], batches), follow(twin, case, [4], batches))


def test_restores_in_the_middle_of_a_sweep():
    case, options = Drifting(), {"population": 50}
    tracker = start(case, **options)
    follow(tracker, case, [0], batches=10)
    batch = tracker.change()
    for _ in range(5):
        twin, results = restored(tracker, case, **options), case.evaluate(batch.x, 4)
        expected, batch = twin.tell(batch.id, *results), tracker.tell(batch.id, *results)
        assert_same([expected.x], [batch.x])


@pytest.mark.parametrize(("objectives", "limit"), [(1, 0.005), (5, 0.06), (10, 0.06)])
def test_finds_the_hull_of_the_centres(objectives, limit):
    case = Bowls(12, objectives)
    tracker = start(case, population=50)
    follow(tracker, case, range(6), batches=12)
    centres = case.centres(5)
    offsets, edges = (tracker.front().x - centres[0]).T, (centres - centres[0]).T
    assert np.median(np.linalg.norm(offsets - edges @ np.linalg.lstsq(edges, offsets)[0], axis=0)) < limit


class Switching:
    """The best mode and the best number of pumps both change."""

    problem = Problem(
        [Real("share", 0, 1), Real("heat", 0, 1), Integer("pumps", 0, 20), Choice("mode", list("abcde"))],
        [Minimize("cost"), Minimize("delay")],
    )

    def context(self, change):
        return {}

    def best(self, change):
        return [3 + 2 * change, 3 * change % 5]

    def evaluate(self, x, change):
        pumps, mode = self.best(change)
        waste = (x[:, 1] - 0.3) ** 2 + 0.1 * (x[:, 2] - pumps) ** 2 + 0.3 * (x[:, 3] != mode)
        return np.column_stack([x[:, 0] + waste, 1 - x[:, 0] + waste]), None


def test_follows_discrete_optima():
    case, shares = Switching(), []
    tracker = start(case, population=40)
    for change in range(8):
        follow(tracker, case, [change], batches=10)
        shares.append((tracker.front().x[:, 2:] == case.best(change)).all(axis=1).mean())
    assert np.mean(shares) > 0.9 and min(shares) > 0.5


def test_uses_a_context_that_tells_and_drops_one_that_does_not():
    changes = np.random.default_rng(0).uniform(-5, 5, 30)
    telling = Bowls(4, 2, has_context=True)
    tracker = start(telling, population=40)
    follow(tracker, telling, changes)
    assert tracker.predictor.leading_forecast == "model"

    tracker = start(telling, population=40)
    leaders = []
    for change, noise in enumerate(changes):
        batch = tracker.change({"load": noise})
        leaders.append(tracker.predictor.leading_forecast)
        for _ in range(5):
            batch = tracker.tell(batch.id, *telling.evaluate(batch.x, change))
    assert leaders[10:].count("model") < 5


@pytest.mark.parametrize(("rows", "limit"), [(50, 0.02), (100, 0.012)])
def test_keeps_a_good_front_when_only_predicted_points_are_evaluated(rows, limit):
    def sharp(x):
        waste = 1 + np.abs(x[:, 1:] - 0.5) @ np.logspace(-1, 2, 5)
        return np.column_stack([x[:, 0], (1 - x[:, 0]) ** 2]) * waste[:, None]

    tracker = start(Drifting(), population=100)
    batch = tracker.change()
    for _ in range(60):
        batch = tracker.tell(batch.id, sharp(batch.x))
    for _ in range(15):
        batch = tracker.change()
        tracker.tell(batch.id, sharp(batch.x[:rows]), rows=np.arange(rows))
    front = tracker.front().objectives
    assert len(front) > 0.75 * rows
    assert moocore.igd(front, sharp(np.linspace([0] + [0.5] * 5, [1] + [0.5] * 5))) < limit


def test_follows_a_system_that_stood_still_and_then_moves():
    case = Drifting()
    tracker = start(case, population=100)
    follow(tracker, case, [0], batches=30)
    follow(tracker, case, [0] * 15 + list(range(1, 11)) + [10] * 5, batches=1)
    assert np.median(case.distance(tracker.front().x, 10)) < 0.06  # it has moved by 0.35


def test_catches_up_with_a_system_that_steps_once_and_rests():
    case = Drifting(10, 2)
    tracker = start(case, population=100)
    follow(tracker, case, [0], batches=50)
    for change in [0] * 10 + [4] * 40:
        batch = tracker.change()
        tracker.tell(batch.id, case.evaluate(batch.x[:50], change)[0], rows=np.arange(50))
    best = np.full((200, 10), case.optimum(4))
    best[:, 0] = np.linspace(0, 1, 200)
    assert moocore.igd(tracker.front().objectives, case.evaluate(best, 4)[0]) < 0.03


def test_goes_on_improving_a_poor_front_that_stands_still():
    case = Drifting()
    tracker = start(case, population=100)
    follow(tracker, case, [10] * 40, batches=1)
    assert len(tracker.front().x) > 25 and np.median(case.distance(tracker.front().x, 10)) < 0.08


@pytest.mark.parametrize(("plant", "limit"), [(Rippled, 0.018), (Switchboard, 0.027)])
def test_tracks_a_rough_plant(plant, limit):
    assert run(Run(problem=plant.__name__, seed=1, changes=24, score_from=8), plant()).mean() < limit


def test_absurd_values_overflow_nothing():
    case, rng = Drifting(), np.random.default_rng(0)
    tracker = start(case)
    for change in range(8):
        batch = tracker.change()
        for _ in range(5):
            objectives = case.evaluate(batch.x, change)[0]
            batch = tracker.tell(batch.id, objectives * 10 ** rng.uniform(-300, 300, objectives.shape))
            assert_valid(batch.x, case.problem)


def test_a_penalty_value_does_not_set_the_units():
    case = Drifting()
    tracker = start(case, population=50)
    for change in range(4):
        batch = tracker.change()
        for _ in range(20):
            objectives = case.evaluate(batch.x, change)[0]
            batch = tracker.tell(batch.id, np.where(batch.x[:, 1:2] < 0.3, 1e30, objectives))
    assert len(tracker.front().x) > 40 and np.median(case.distance(tracker.front().x, 3)) < 0.02


@pytest.mark.parametrize("spoil", [lambda f: 0 * f + 1e20, lambda f: f * [1, 0]], ids=["outage", "stuck"])
def test_health_recovers_from_one_wild_environment(spoil):
    case, flags = Drifting(), []
    tracker = start(case, population=40)
    for change in range(9):
        batch = tracker.change()
        for _ in range(10):
            objectives = case.evaluate(batch.x, change)[0]
            batch = tracker.tell(batch.id, spoil(objectives) if change == 3 else objectives)
        flags.append(tracker.health.is_lost)
    assert flags[3] and not any(flags[5:])


def test_allows_for_uneven_time():
    case = Drifting()
    case.optimum = lambda time: 0.2 + 0.08 * time
    tracker = start(case, population=40)
    for time in [0, 1, 2, 2.5, 4, 5]:
        follow(tracker, case, [time], batches=12, time=time)
    missed = np.median(case.distance(tracker.change(time=7.5).x, 7.5))
    assert missed < 0.07  # a forecast for the usual step would miss by 0.12


def test_health_says_when_the_front_is_lost_and_found():
    case = Drifting()
    tracker = start(case, population=40)
    for change in range(6):
        follow(tracker, case, [change], batches=10)
        assert not tracker.health.is_lost
    assert 0 < tracker.health.prediction_error < 0.05
    batch = tracker.change()
    for _ in range(6):  # everything but one end of the front is spoilt
        objectives, _ = case.evaluate(batch.x, 6)
        batch = tracker.tell(batch.id, objectives + 100 * batch.x[:, :1])
    assert tracker.health.is_lost
    x = np.column_stack([np.linspace(0, 1, 40), np.full((40, 5), case.optimum(6))])
    tracker.report(x, *case.evaluate(x, 6), environment=6)
    assert not tracker.health.is_lost


@pytest.mark.parametrize("rows", [300, 1000, 1500])
def test_a_large_population_is_matched_to_nearby_directions(rows):
    directions = reference_directions(1000, 3)
    places = np.random.default_rng(0).dirichlet(np.ones(3), rows)
    matched = match_to_directions(places, directions)
    assert len(set(matched)) == min(rows, 1000)
    assert np.linalg.norm(places[matched] - directions, axis=1).mean() < 0.08


def test_thinning_spends_no_points_on_a_gap():
    along = np.concatenate([np.linspace(0, 0.1, 500), np.linspace(0.7, 1, 500)])
    kept = np.sort(along[thin(np.column_stack([along, 1 - along]), 42)])
    assert len(kept) == 42 and (kept[0], kept[-1]) == (0, 1)
    np.testing.assert_allclose(np.sort(np.diff(kept))[:-1], 0.01, rtol=0.15)
