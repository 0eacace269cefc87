"""The ask and tell loop, in process and over gRPC."""

import math
import threading

import numpy as np
import pytest

from dmo_client import (
    Equality,
    FailedPrecondition,
    InvalidArgument,
    Maximize,
    Minimize,
    Outcome,
    Problem,
    Real,
)
from tests.service.support import LINE, PLANT, follow, line, reading, simulate


@pytest.fixture
def plant(client, name):
    return client.open(name, PLANT, population=20, seed=1)


def test_a_batch_carries_all_that_an_evaluator_needs(plant):
    batch = plant.change({"demand": 30}, bounds={"flow": (10, 20)}, time=5.0)
    assert (batch.environment, batch.context, batch.time) == (0, {"demand": 30.0}, 5.0)
    assert batch.bounds == {"flow": (10, 20), "heat": (5, 60), "pumps": (1, 6), "mode": (0, 1)}
    assert batch.x.shape == (20, 4) and batch.x.dtype == np.float64 and batch.x.flags.writeable
    assert {record["mode"] for record in batch.records()} == {"eco", "boost"}
    assert all(type(record["pumps"]) is int for record in batch.records())


def test_the_front_holds_exactly_what_was_told(plant):
    batch = plant.change(reading(0))
    objectives, constraints = simulate(batch)
    told = np.hstack([batch.x, objectives, constraints]).tolist()
    batch.x[:] = -1  # the caller's own array
    plant.tell(batch, objectives, constraints)
    front = plant.front()
    assert all(row in told for row in np.hstack([front.x, front.objectives, front.constraints]).tolist())
    assert front.objectives[:, 1].max() == objectives[constraints[:, 0] <= 0, 1].max()
    assert list(front.records()[0]) == ["flow", "heat", "pumps", "mode", "cost", "output", "pressure"]


def test_failed_rows_never_reach_the_front(plant):
    rng = np.random.default_rng(0)
    batch, failures = plant.change(reading(0)), 0
    for _ in range(10):
        values = np.hstack(simulate(batch))
        failed = np.flatnonzero(rng.random(20) < 0.05)
        values[failed, rng.integers(3, size=len(failed))] = rng.choice([np.nan, np.inf, -np.inf], len(failed))
        batch, failures = plant.tell(batch, values[:, :2], values[:, 2:]), failures + len(failed)
    front, status = plant.front(), plant.status()
    assert len(front) > 3 and np.isfinite(front.objectives).all() and np.isfinite(front.constraints).all()
    assert (status.evaluations, status.failed) == (200, failures) and failures > 0


def test_a_wholly_failed_batch_is_offered_once_more(plant):
    first = plant.change(reading(0))
    second = plant.tell(first, np.full((20, 2), np.nan), np.zeros(20))
    assert plant.front().reason == "all 20 evaluations in this environment failed"
    np.testing.assert_array_equal(second.x, first.x)
    third = plant.tell(second, np.full((20, 2), np.nan), np.zeros(20))
    assert not np.array_equal(third.x, first.x)
    plant.tell(third, *simulate(third))
    assert len(plant.front()) > 0


def test_nothing_feasible_gives_an_empty_front_that_says_so(plant):
    assert (plant.front().environment, plant.front().reason) == (None, "there has been no change yet")
    batch = plant.change(reading(0))
    assert "nothing has been evaluated" in plant.front().reason
    plant.tell(batch, simulate(batch)[0], np.full(20, 5e-324))
    front = plant.front()
    assert (front.x.shape, front.objectives.shape, front.constraints.shape) == ((0, 4), (0, 2), (0, 1))
    assert front.reason == "none of the 20 points evaluated in this environment is feasible"


def test_a_constant_objective_leaves_the_best_point_of_the_other(client, name):
    tracker = client.open(name, LINE, population=20, seed=1)
    front = tracker.run(lambda x: line(x) * [0, 1], evaluations=600)
    assert len(front) == 1 and front.objectives[0, 1] < 1e-3


def test_a_single_objective(client, name):
    tracker = client.open(name, Problem([Real("a", -3, 7)], [Maximize("height")]), population=10, seed=1)
    front = tracker.run(lambda x: 4 - (x[:, 0] - 2) ** 2, evaluations=300)
    assert front.records() == [{"a": pytest.approx(2, abs=0.02), "height": pytest.approx(4, abs=1e-3)}]


def test_an_equality_is_met_within_its_tolerance(client, name):
    problem = Problem(LINE.variables, LINE.objectives, [Equality("sum", tolerance=0.02)])
    front = client.open(name, problem, seed=1).run(lambda x: (line(x), x.sum(axis=1) - 1), evaluations=1500)
    assert len(front) > 10 and np.abs(front.x.sum(axis=1) - 1).max() <= 0.02


def test_fewer_distinct_points_than_the_population(plant):
    batch = plant.change(reading(0), bounds={"flow": (7, 7), "heat": (9, 9), "pumps": (2.5, 3.5)})
    for _ in range(3):
        assert len(batch) == 20
        batch = plant.tell(batch, *simulate(batch))
    assert plant.front().x.tolist() == [[7, 9, 3, 0]]


def test_a_variable_declared_with_equal_bounds(client, name):
    problem = Problem([Real("a", 0, 1), Real("b", 0.1, 0.1)], [Minimize("left"), Minimize("right")])
    assert set(client.open(name, problem, seed=1).run(line, evaluations=300).x[:, 1]) == {0.1}


def test_bounds_hold_until_replaced_or_restored(plant):
    assert not plant.change(reading(0), bounds={"flow": (0, 0)}).x[:, 0].any()
    assert not plant.change(reading(1), bounds={"heat": (6, 7)}).x[:, 0].any()
    batch = plant.change(reading(2), bounds={"flow": None})
    assert batch.x[:, 0].max() > 25 and batch.narrowed == {"heat": (6, 7)}


def test_a_late_result_is_stale(plant):
    old = plant.change(reading(0))
    plant.change(reading(1))
    batch = plant.tell(old, *simulate(old))
    assert (batch.stale, batch.environment, batch.context) == (True, 1, reading(1))
    assert plant.report(old.x, *simulate(old), environment=0) is Outcome.STALE
    assert len(plant.front()) == 0 and plant.status().total_evaluations == 0
    assert not plant.tell(batch, *simulate(batch)).stale


def test_the_same_result_twice_counts_once(plant):
    batch = plant.change(reading(0))
    outcomes = [plant.tell(part, *simulate(part)).outcome for part in (batch[:5], batch[:5], batch, batch)]
    assert outcomes == ["accepted", "duplicate", "accepted", "duplicate"]
    assert plant.status().evaluations == 20


def test_fifty_changes_without_results(plant):
    follow(plant, [0], batches=30)
    for change in range(1, 51):
        predicted = plant.change(reading(0), time=60.0 * change)
    assert predicted.environment == 50 and np.median(np.abs(predicted.x[:, 1] - 25)) < 4
    follow(plant, [51])
    assert len(plant.front()) > 3


def test_predicted_points_that_nobody_evaluated_come_again(plant):
    predicted = plant.change(reading(0))
    part = predicted[[3, 1]]
    following = plant.tell(part, *simulate(part))
    np.testing.assert_array_equal(following.x[:18], np.delete(predicted.x, [1, 3], axis=0))


def test_a_vanished_evaluator_loses_its_predicted_points(client, name):
    tracker = client.open(name, PLANT, population=20, batch_size=10, seed=1)
    predicted = tracker.change(reading(0)).x
    lost, batch, seen = tracker.ask(), tracker.ask(), []
    np.testing.assert_array_equal(np.vstack([lost.x, batch.x]), predicted)
    for _ in range(10):
        batch = tracker.tell(batch, *simulate(batch))
        seen += batch.x.tolist()
    assert all(row in seen for row in lost.x.tolist())


def test_the_oldest_outstanding_batch_expires(local):
    tracker = local.open("line", LINE, population=4, seed=1)
    batches = [tracker.ask() for _ in range(300)]
    assert tracker.tell(batches[0], line(batches[0].x)).outcome is Outcome.EXPIRED
    assert tracker.tell(batches[-200], line(batches[-200].x)).outcome is Outcome.ACCEPTED


def test_repaired_points_replace_those_handed_out(plant):
    batch = plant.change(reading(0))
    batch.x[:, 0] = 3.3
    plant.tell(batch, *simulate(batch), x=batch.x)
    assert set(plant.front().x[:, 0]) == {3.3}


def test_only_a_problem_without_context_starts_by_itself(plant, client, name):
    with pytest.raises(FailedPrecondition, match=r"call change first.*demand"):
        plant.ask()
    with pytest.raises(FailedPrecondition, match="call change first"):
        plant.report([1, 6, 1, 0], [0, 0], [0])
    tracker = client.open(name + "-line", LINE)
    assert tracker.report([0.5, 0.5], [1, 2]) is Outcome.ACCEPTED
    assert tracker.front().objectives.tolist() == [[1, 2]] and tracker.change().environment == 1


def test_a_replayed_feed_has_no_second_effect(plant):
    def feed(events):
        for event in range(events):
            batch = plant.change(reading(event), time=event, event_id=f"e{event}")
            yield batch
            for _ in range(2):
                batch = plant.tell(batch, *simulate(batch))

    first = list(feed(3))
    replay = feed(4)
    assert [(len(batch), batch.environment) for batch in (next(replay), next(replay))] == [(0, 0), (0, 1)]
    assert len(plant.run(lambda x: pytest.fail("an old event was evaluated"), evaluations=20)) > 0
    current = next(replay)
    assert (current.id, current.outcome, plant.status().total_evaluations) == (first[2].id, "duplicate", 120)
    np.testing.assert_array_equal(current.x, first[2].x)
    assert next(replay).environment == 3


def test_run_spends_exactly_its_budget_and_starts_with_the_prediction(client, name):
    tracker, seen = client.open(name, LINE, population=20, seed=1), []
    predicted = tracker.change()
    for budget in (7, 50):
        front = tracker.run(lambda x: seen.append(x) or line(x), evaluations=budget)
    np.testing.assert_array_equal(np.vstack(seen)[:20], predicted.x)
    assert front.evaluations == len(np.vstack(seen)) == 57
    assert tracker.run(line, seconds=0).evaluations == 57 < tracker.run(line, seconds=0.2).evaluations


def test_run_stops_when_the_environment_changes(client, name):
    tracker = client.open(name, LINE, population=20, seed=1)
    feed = client.get(name)
    front = tracker.run(lambda x: feed.change() and line(x), evaluations=math.inf)
    assert (front.environment, len(front)) == (1, 0)
    feed.change()
    assert tracker.run(line, evaluations=40).evaluations == 40


def test_several_evaluators_share_a_tracker(client, name):
    tracker = client.open(name, LINE, population=10, seed=1)
    threads = [threading.Thread(target=client.get(name).run, args=(line, 200)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert tracker.status().evaluations == 800


def test_a_batch_of_another_tracker_is_refused(plant, client, name):
    other = client.open(name + "-other", PLANT, population=20).change(reading(0))
    plant.change(reading(0))
    with pytest.raises(InvalidArgument, match="batch: not one that"):
        plant.tell(other, *simulate(other))


def test_grpc_gives_the_same_batches_as_in_process(local, remote, name):
    batches = [follow(client.open(name, PLANT, seed=7), range(5)) for client in (local, remote)]
    np.testing.assert_array_equal(*batches)
    assert not np.array_equal(batches[0], follow(local.open("other", PLANT, seed=8), range(5)))


@pytest.mark.parametrize("optimizer", ["moead", "nsga2", "auto"])
def test_a_change_after_only_two_results_keeps_the_rest_of_the_population(local, optimizer):
    tracker = local.open("line", LINE, optimizer=optimizer, predictor="keep", seed=1)
    tracker.run(line, 2000)
    batch = tracker.change()[:2]
    tracker.tell(batch, line(batch.x))
    assert len(np.unique(tracker.change().x, axis=0)) > 50
