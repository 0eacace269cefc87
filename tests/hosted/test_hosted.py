"""Problems that the server evaluates itself, on a real server."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from dmo_client import InvalidArgument, NotFound, connect, wire
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.config import CannotStart
from dmo_service.hosted import evaluation
from dmo_service.hosted.registration import registered
from dmo_service.problems.dispatch import Dispatch
from dmo_service.store.database import sqlite_url
from tests.docs.support import aimed_at, example
from tests.gateway.support import wait_until
from tests.hosted import problems
from tests.packages import plugged_in
from tests.servers import Server
from tests.service.support import LINE, line
from tests.store.support import Hosts


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    flags = ["--problem", "dispatch=examples.hosted_dispatch"]
    flags += ["--problem", "unreliable=tests.hosted.problems:Unreliable"]
    flags += ["--problem", "slow=tests.hosted.problems:Slow"]
    with Server(tmp_path_factory.mktemp("data"), *flags) as running:
        yield running


@pytest.fixture
def client(host):
    with connect(host.address, timeout=200) as client:
        yield client


def front_after(tracker, evaluations):
    return next(front for front in tracker.watch() if front.evaluations >= evaluations)


def test_changes_alone_bring_fronts_within_the_budget(client, name):
    tracker = client.open(name, "dispatch", seed=1)
    assert tracker.problem == Dispatch().problem
    for demand in (200, 220, 240):
        context = {"demand": demand, "renewables": 10}
        tracker.change(context)
        front = front_after(tracker, 600)
        np.testing.assert_allclose(front.objectives, Dispatch().evaluate(front.x, context)[0])
    exact = Dispatch().front(context)
    np.testing.assert_allclose(front.objectives.min(axis=0), exact.min(axis=0), rtol=0.01)
    assert [front.evaluations for front in tracker.history()] == [600, 600]


@pytest.mark.parametrize("fault", ["RAISES", "WRONG_SHAPE", "EXITS", "HANGS", "DIES"])
def test_an_evaluator_that_goes_wrong_gives_failed_rows(client, name, fault):
    # Twenty spread points hold exactly one of those that go wrong.
    tracker = client.open(name, "unreliable", population=20, seed=1)
    tracker.change({"fault": getattr(problems, fault)})
    front_after(tracker, 20)
    assert tracker.status().failed and (tracker.front().x[:, 0] <= 0.95).all()
    tracker.change({"fault": problems.WELL})
    front = front_after(tracker, 60)
    assert len(front) and not tracker.status().failed
    np.testing.assert_array_equal(front.objectives, line(front.x))


@pytest.mark.parametrize("rows", range(1, 6))
@pytest.mark.parametrize(
    ("kind", "field"),
    [("Transposed", "objectives"), ("Undeclared", "constraints"), ("Forgetful", "constraints")],
)
def test_results_of_another_shape_never_pass(kind, field, rows):
    result = evaluation.evaluate(f"tests.hosted.problems:{kind}", np.zeros((rows, 2)), {})
    assert np.isnan(result.values).all() and result.error.startswith(f"{field}: expected shape")


def test_an_infinite_timeout_means_none():
    x = np.zeros((3, 2))
    result = evaluation.evaluate("tests.hosted.problems:Patient", x, {"seconds_per_row": 0})
    np.testing.assert_array_equal(result.values, line(x))


def test_work_for_a_past_environment_is_dropped(client, name):
    tracker = client.open(name, "slow")
    for _ in range(3):
        tracker.change({"seconds_per_row": 1000})
    tracker.change({"seconds_per_row": 0})
    assert front_after(tracker, 200).environment == 3
    assert tracker.status().failed == 0 and tracker.status().total_evaluations == 200


def test_a_tracker_does_not_wait_for_the_work_of_a_deleted_namesake(client, name):
    deleted = client.open(name, "slow")
    deleted.change({"seconds_per_row": 1000})
    wait_until(lambda: deleted.status().revision == 2)  # the server has asked for a batch
    client.delete(name)
    tracker, started = client.open(name, "slow"), time.monotonic()
    tracker.change({"seconds_per_row": 0})
    front_after(tracker, 200)
    assert time.monotonic() - started < 50, "that work only times out after 60 s"


def test_a_server_that_hosts_nothing_says_why_a_hosted_tracker_gets_no_front(tmp_path):
    hosted = pb.Tracker(name="trackers/left", problem=wire.problem_to_wire(LINE), hosted_problem="heating")
    with Hosts(sqlite_url(tmp_path)) as earlier:
        earlier.host.handle([rpc.TrackRequest(open_tracker=rpc.OpenTrackerRequest(tracker=hosted))])
    log = tmp_path / "log"
    with log.open("w") as file, Server(tmp_path, "--actors", "1", stderr=file) as server:
        with connect(server.address) as client:
            client.open("ordinary", LINE).change()
            client.get("left").change()
        wait_until(lambda: "refinement stopped" in log.read_text())
    (event,) = (json.loads(text) for text in log.read_text().splitlines() if "refinement stopped" in text)
    assert (event["tracker"], event["level"]) == ("left", "warning")
    assert "--problem heating=" in event["cause"]


def test_what_cannot_be_hosted_is_refused(client, local, name):
    with pytest.raises(NotFound, match="'os:system' is unknown; this server has dispatch, slow, unreliable"):
        client.open(name, "os:system")
    with pytest.raises(InvalidArgument, match="detect_changes"):
        client.open(name, "slow", detect_changes=True)
    with pytest.raises(NotFound, match="hosted"):
        local.open(name, "dispatch")


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("plant", "expected name=module:object"), ("a=no_such:thing", "No module"), ("a=json", "'problem'")],
)
def test_a_bad_registration_names_its_cause(flag, cause):
    with pytest.raises(CannotStart, match=cause):
        registered([flag])


def test_an_entry_point_registers_a_problem(tmp_path, monkeypatch):
    plugged_in(tmp_path, "[dmo.hosted]\nmine = tests.hosted.problems:Slow\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert registered([])["mine"].evaluations == 200


def test_the_feed_example_follows_a_growing_file_and_replays_it_without_effect(host, client, tmp_path):
    feed = tmp_path / "feed.jsonl"
    feed.touch()
    command = [sys.executable, "-c", aimed_at(host, example("follow_feed.py")), feed]
    for hours in (["06:00", "07:00"], ["08:00"]):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower, feed.open("a") as file:
            try:
                for hour in hours:
                    reading = json.dumps({"id": hour, "demand": 200 + int(hour[:2]), "renewables": 20})
                    print(reading[:9], end="", file=file, flush=True)
                    print(reading[9:], file=file, flush=True)
                    assert any(shown.startswith(f"{hour}: least cost") for shown in follower.stdout)
            finally:
                follower.terminate()
    assert client.get("feed").environment == 2


def test_refinement_carries_on_after_a_restart(host, client, name):
    tracker = client.open(name, "slow", batch_size=10)
    tracker.change({"seconds_per_row": 0.03})
    assert front_after(tracker, 1).evaluations < 200
    assert host.stop(signal.SIGTERM) == []
    host.start()
    assert front_after(tracker, 200).evaluations == 200
