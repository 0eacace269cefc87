import numpy as np
import pytest

from benchmarks.detection import Tally, watch
from dmo_client import InvalidArgument, Outcome
from dmo_service.engine.settings import Settings
from tests.engine.support import Drifting, assert_same, restored, start

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

DETECTING = {"optimizer": "nsga2", "predictor": "keep", "population": 60, "detect_changes": True}
CASE = Drifting()


def alarms(tracker, evaluate, batches):
    """The numbers of the batches that reveal a change. `evaluate` takes the points and that number."""
    batch, found = tracker.ask(), []
    for number in range(batches):
        batch = tracker.tell(batch.id, evaluate(batch.x, number))
        found += [number] * (batch.outcome is Outcome.CHANGE_DETECTED)
    return found


def objectives(x, change):
    return CASE.evaluate(x, change)[0]


def rates(problem, noise):
    tally = Tally()
    watch(problem, noise, Settings(optimizer="moead", predictor="kalman", seed=1, detect_changes=True), tally)
    assert tally.changes == 99
    return tally


@pytest.mark.parametrize("problem", ["DF1", "DCF1"])
def test_faint_noise_hides_no_change_and_feigns_none(problem):
    tally = rates(problem, 1e-6)
    assert (tally.at_once, tally.false_alarms) == (tally.changes, 0)


@pytest.mark.parametrize("problem", ["DF1", "DCF1"])
def test_under_noise_of_a_hundredth_nine_changes_in_ten_are_found_within_two_batches(problem):
    tally = rates(problem, 1e-2)
    assert tally.within_two >= 0.9 * tally.changes
    assert tally.false_alarms < 0.01 * tally.quiet_batches


@pytest.mark.parametrize("batch_size", [3, 12, 60])
def test_without_noise_the_least_change_is_found_at_once(batch_size):
    tracker = start(CASE, **DETECTING, batch_size=batch_size)
    assert alarms(tracker, lambda x, number: objectives(x, 1e-6 * (number // 25)), 100) == [25, 50, 75]


def test_the_batch_that_reveals_a_change_enters_neither_front():
    tracker = start(CASE, **DETECTING)
    assert alarms(tracker, lambda x, number: objectives(x, 0) - (number == 5), 6) == [5]
    ended = tracker.finished.front
    np.testing.assert_array_equal(ended.objectives, objectives(ended.x, 0))
    assert (tracker.environment.number, len(tracker.front().x)) == (1, 0)


def test_an_announced_change_is_not_found_a_second_time():
    tracker = start(CASE, **DETECTING)
    for change in range(5):
        tracker.change(bounds={"x1": (0.1 * change, 1)})
        assert alarms(tracker, lambda x, _, change=change: objectives(x, change), 4) == []


DISTURBANCES = {
    "normal": lambda f, rng: f + 0.05 * rng.standard_normal(f.shape),
    "heavy tails": lambda f, rng: f + 0.01 * rng.standard_t(2, f.shape),
    "skewed": lambda f, rng: f * rng.lognormal(0, 0.3, f.shape),
    "spikes": lambda f, rng: f + 1e-3 * rng.standard_normal(f.shape) + 100 * (rng.random(f.shape) < 0.005),
    "coarse sensor": lambda f, rng: np.round(f + 0.003 * rng.standard_normal(f.shape), 2),
    "rounding": lambda f, rng: f * (1 + 4e-16 * rng.integers(-2, 3)),
    "failures": lambda f, rng: np.where(rng.random(f.shape) < 0.2, np.nan, f + rng.normal(0, 0.01, f.shape)),
}


@pytest.mark.parametrize("disturb", DISTURBANCES.values(), ids=DISTURBANCES)
def test_noise_of_any_kind_is_told_from_a_change(disturb):
    tracker, rng = start(CASE, **DETECTING), np.random.default_rng(1)
    found = alarms(tracker, lambda x, number: disturb(objectives(x, 0) * (1 + 4 * (number >= 400)), rng), 403)
    assert len([number for number in found if number < 400]) <= 2
    assert found[-1] >= 400


def test_a_drift_far_below_the_noise_adds_up_to_a_change():
    tracker, rng = start(CASE, **DETECTING), np.random.default_rng(1)
    found = alarms(
        tracker, lambda x, number: objectives(x, 0) + rng.normal(5e-4 * number, 0.01, (60, 2)), 200
    )
    assert len(found) >= 3 and np.diff([0, *found]).max() < 60


def test_sentinels_that_cannot_be_evaluated_are_replaced():
    def evaluate(x, number):
        return np.where(x[:, 1:2] > 0.1, np.nan, objectives(x, number >= 30))

    assert [
        alarms(start(CASE, **DETECTING | {"seed": seed}, batch_size=12), evaluate, 31) for seed in range(5)
    ] == [[30]] * 5


def test_a_late_result_for_a_replaced_sentinel_is_no_change():
    tracker = start(CASE, **DETECTING)
    held = [tracker.ask() for _ in range(4)]
    first = held[0].x[:10]
    for _ in range(80):
        batch = held.pop(0)
        held.append(tracker.tell(batch.id, objectives(batch.x, 0)))
    assert (held[-1].x[:10] != first).any()
    assert tracker.environment.number == 0


def test_the_two_copies_of_a_sentinel_may_be_told_apart():
    tracker = start(CASE, **DETECTING)
    batch, found = tracker.ask(), []
    for number in range(20):
        told = batch
        for rows in (np.arange(0, 60, 2), np.arange(1, 60, 2)):
            batch = tracker.tell(told.id, objectives(told.x[rows], number >= 12), rows=rows)
            found += [number] * (batch.outcome is Outcome.CHANGE_DETECTED)
    assert found == [12]


def test_evidence_survives_a_restore_at_any_batch():
    tracker, rng = start(CASE, **DETECTING), np.random.default_rng(1)
    batch = tracker.ask()
    for number in range(60):
        twin = restored(tracker, CASE, **DETECTING)
        results = objectives(batch.x, 0) + rng.normal(0.015 * (number // 20), 0.01, (60, 2))
        expected, batch = twin.tell(batch.id, results), tracker.tell(batch.id, results)
        assert_same([batch.x], [expected.x])
    assert tracker.environment.number == 2


@pytest.mark.parametrize("unit", [2.0**-60, 2.0**60])
def test_units_make_no_difference(unit):
    def found(unit):
        rng = np.random.default_rng(1)
        return alarms(
            start(CASE, **DETECTING),
            lambda x, number: unit * (objectives(x, 0) + rng.normal(0.012 * (number // 20), 0.01, (60, 2))),
            100,
        )

    assert found(unit) == found(1.0) != []


def test_a_batch_too_small_for_sentinels_is_refused():
    with pytest.raises(InvalidArgument, match="batch_size is 2; it must be from 3"):
        start(CASE, **DETECTING, batch_size=2)
