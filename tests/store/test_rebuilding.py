"""Resuming a tracker on another processor, or under a release whose engine has changed."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dmo_client import Outcome
from dmo_service.engine.optimizers.moead import MoeadOptimizer
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
from dmo_service.engine.space import SearchSpace
from dmo_service.engine.tracker import Tracker
from dmo_service.host import snapshot
from dmo_service.store.database import sqlite_url
from tests.engine.support import Drifting
from tests.service.support import LINE, PLANT, follow, line, reading, simulate
from tests.store.support import QUICK, Hosts, assert_same_front


def upgrade(hosts, monkeypatch):
    monkeypatch.setattr(snapshot, "ENGINE", snapshot.ENGINE + "+")
    hosts.replace()


def counts(tracker):
    return dataclasses.replace(tracker.status(), leading_forecast="")


def test_a_replay_that_proposes_other_points_adopts_those_that_were_handed_out(file_hosts, monkeypatch):
    tracker = file_hosts.client.open("line", LINE, **QUICK, detect_changes=True)
    batch = tracker.change()
    for _ in range(5):
        batch = tracker.tell(batch, line(batch.x))
    front = tracker.front()

    to_user = SearchSpace.to_user
    with monkeypatch.context() as other_processor:
        other_processor.setattr(SearchSpace, "to_user", lambda space, unit: to_user(space, 1 - unit))
        other_processor.delattr(Tracker, "relearn")
        file_hosts.replace()
        assert_same_front(tracker.front(), front)
    for _ in range(3):
        batch = tracker.tell(batch, line(batch.x))
        assert batch.outcome is Outcome.ACCEPTED, "the sentinels must be the logged ones too"
    np.testing.assert_array_equal(tracker.front().objectives, line(tracker.front().x))


def test_a_log_that_the_engine_can_no_longer_run_is_read_as_facts(file_hosts, monkeypatch):
    tracker = file_hosts.client.open("plant", PLANT, **QUICK)
    follow(tracker, range(4))
    front, status = tracker.front(), counts(tracker)
    with monkeypatch.context() as stricter:
        stricter.delattr(Tracker, "tell")
        file_hosts.replace()
        assert_same_front(tracker.front(), front)
    assert counts(tracker) == status
    follow(tracker, range(4, 6))


def test_a_method_whose_state_has_another_layout_learns_again(hosts, monkeypatch):
    tracker = hosts.client.open("plant", PLANT, **QUICK)
    follow(tracker, range(5))
    hosts.host.loaded.unload_all()
    batch, front = tracker.ask(), tracker.front()
    monkeypatch.setattr(MoeadOptimizer, "saved", (*MoeadOptimizer.saved, "keeps_slots"))
    upgrade(hosts, monkeypatch)
    assert_same_front(tracker.front(), front)
    assert tracker.tell(batch, *simulate(batch)).outcome is Outcome.ACCEPTED

    # From here on it is repeatable again.
    waiting = tracker.change(reading(5), time=300)
    hosts.replace()
    monkeypatch.delattr(Tracker, "relearn")
    assert tracker.tell(waiting, *simulate(waiting)).outcome is Outcome.ACCEPTED


@pytest.mark.parametrize("predictor", ["kalman", "pps"])
def test_the_predictor_learns_the_motion_again_from_the_history(file_hosts, monkeypatch, predictor):
    case = Drifting()
    tracker = file_hosts.client.open("drift", case.problem, predictor=predictor, population=30, seed=1)
    for change in range(20):
        tracker.change()
        tracker.run(lambda x, change=change: case.evaluate(x, change)[0], evaluations=600)
    standing_still = np.median(case.distance(tracker.front().x, 20))
    file_hosts.host.loaded.unload_all()
    upgrade(file_hosts, monkeypatch)
    assert np.median(case.distance(tracker.change().x, 20)) < 0.6 * standing_still


@pytest.mark.parametrize("batch_size", [5, 30])
def test_a_first_ask_of_any_size_is_followed_in_the_log(file_hosts, monkeypatch, batch_size):
    tracker = file_hosts.client.open("line", LINE, **QUICK, batch_size=batch_size)
    file_hosts.client.update("line", retention=50)
    file_hosts.host.loaded.unload_all()
    batch = tracker.ask()
    upgrade(file_hosts, monkeypatch)
    tracker.tell(batch, line(batch.x))
    assert tracker.status().evaluations == batch_size


def test_a_damaged_front_in_the_history_does_not_stop_an_upgrade(file_hosts, monkeypatch):
    tracker = file_hosts.client.open("plant", PLANT, **QUICK)
    follow(tracker, range(6))
    front = tracker.front()
    file_hosts.host.loaded.unload_all()
    file_hosts.sql("DELETE FROM history WHERE environment = 4")
    upgrade(file_hosts, monkeypatch)
    assert_same_front(tracker.front(), front)


STEPS = ("change", "drift", "ask", "tell", "part", "none", "failed", "infeasible", "report", "snapshot")


@settings(max_examples=40)
@given(
    steps=st.lists(st.sampled_from(STEPS), max_size=25),
    optimizer=st.sampled_from(OPTIMIZERS.names),
    predictor=st.sampled_from(PREDICTORS.names),
    detects=st.booleans(),
)
def test_whatever_came_before_an_upgrade_users_see_no_difference(
    tmp_path_factory, steps, optimizer, predictor, detects
):
    with Hosts(sqlite_url(tmp_path_factory.mktemp("store"))) as hosts, pytest.MonkeyPatch.context() as patch:
        options = {**QUICK, "optimizer": optimizer, "predictor": predictor, "detect_changes": detects}
        upgraded, undisturbed = (Plant(hosts, name, options) for name in ("upgraded", "undisturbed"))
        for step in ("change", *steps):
            upgraded.do(step)
            undisturbed.do(step)
        old_host, old_engine = hosts.host, snapshot.ENGINE
        hosts.host.loaded.forget("trackers/upgraded")
        upgrade(hosts, patch)
        # Without a snapshot the log would simply be replayed.
        with pytest.MonkeyPatch.context() as stricter:
            stricter.delattr(Tracker, "change")
            front, status = upgraded.tracker.front(), counts(upgraded.tracker)
        outcomes = upgraded.tell_everything()
        upgraded.do("change")
        upgraded.do("tell")

        hosts.host, snapshot.ENGINE = old_host, old_engine
        assert status == counts(undisturbed.tracker)
        assert_as_good(front, undisturbed.tracker.front())
        assert outcomes == undisturbed.tell_everything()


def assert_as_good(rebuilt, front):
    """A snapshot's facts hold the front, without the points that thinning had left out of it."""
    if len(front) == QUICK["population"] or len(rebuilt) != len(front):
        ends = [(points.objectives * [1, -1]).min(axis=0) for points in (rebuilt, front)]
        np.testing.assert_array_equal(*ends)
        rebuilt = dataclasses.replace(
            rebuilt, x=front.x, objectives=front.objectives, constraints=front.constraints
        )
    assert_same_front(rebuilt, front)


class Plant:
    """Evaluators of every habit."""

    def __init__(self, hosts, name, options):
        self.hosts, self.tracker = hosts, hosts.client.open(name, PLANT, **options)
        self.batches, self.changes, self.drift = [], 0, 0.0

    def evaluate(self, batch):
        objectives, constraints = simulate(batch)
        return objectives + self.drift, constraints

    def do(self, step):
        tracker = self.tracker
        if step == "change":
            self.changes += 1
            bounds = {"heat": (20, 20) if self.changes % 3 == 2 else None}
            event_id = f"reading-{self.changes}"
            self.batches.append(tracker.change(reading(self.changes), bounds, self.changes, event_id))
        elif step == "drift":
            self.drift += 1
        elif step == "ask":
            self.batches.append(tracker.ask())
        elif step == "snapshot":
            self.hosts.host.loaded.unload_all()
        elif step == "report":
            tracker.report(self.batches[-1].x, *self.evaluate(self.batches[-1]))
        else:
            batch = self.batches[-1][: {"part": 5, "none": 0}.get(step)]
            objectives, constraints = self.evaluate(batch)
            objectives[:, 0] += np.nan if step == "failed" else 0
            self.batches.append(tracker.tell(batch, objectives, constraints + 100 * (step == "infeasible")))

    def tell_everything(self):
        answers = [self.tracker.tell(batch, *self.evaluate(batch)) for batch in reversed(self.batches)]
        return [(answer.id, answer.outcome, answer.environment) for answer in answers]


@pytest.mark.parametrize("has_changed", [False, True])
def test_detection_carries_on_after_an_upgrade(file_hosts, monkeypatch, has_changed):
    tracker = file_hosts.client.open("line", LINE, **QUICK | {"population": 60}, detect_changes=True)
    tracker.run(line, evaluations=300)
    file_hosts.host.loaded.unload_all()
    tracker.run(line, evaluations=1200)  # in the log alone, and long enough for a sentinel to be replaced
    upgrade(file_hosts, monkeypatch)
    batch = tracker.ask()
    assert tracker.tell(batch, line(batch.x) + 0.01 * has_changed).environment == has_changed


@pytest.mark.parametrize("seed", range(4))
def test_a_predicted_recommendation_stays_at_its_end_of_the_front(file_hosts, monkeypatch, seed):
    """This predictor orders its points anew each time that it runs."""
    tracker = file_hosts.client.open(
        "line", LINE, optimizer="nsga2", predictor="random", seed=seed, population=40
    )
    for _ in range(6):
        tracker.change()
        tracker.run(line, 400)
    tracker.change()
    before = [tracker.recommend(weights={end: 1}).values["a"] for end in ("left", "right")]
    file_hosts.host.loaded.unload_all()
    upgrade(file_hosts, monkeypatch)
    after = [tracker.recommend(weights={end: 1}).values["a"] for end in ("left", "right")]
    assert after == pytest.approx(before, abs=0.15)


def test_a_tracker_that_has_only_detected_changes_may_still_begin_to_give_times(file_hosts, monkeypatch):
    tracker = file_hosts.client.open("line", LINE, **QUICK, detect_changes=True)
    tracker.run(line, 60)
    tracker.run(lambda x: line(x) + 1, 60)
    file_hosts.host.loaded.unload_all()
    upgrade(file_hosts, monkeypatch)
    assert tracker.change(time=5).environment == 2
