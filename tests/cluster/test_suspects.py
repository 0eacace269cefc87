"""A request that ends the actor which serves it."""

import asyncio

import pytest

from dmo_client import DmoError, Minimize, Problem, Real, connect
from dmo_client.errors import Code
from dmo_service.cluster import suspects
from dmo_service.cluster.queues import Queues
from tests.clusters import wait_until
from tests.gateway.support import scrape
from tests.packages import plugged_in
from tests.servers import Server

PROBLEM = Problem([Real("x", 0, 1)], [Minimize("cost")], context=["load"])


@pytest.mark.timeout(300)
def test_it_is_given_up_and_a_tracker_that_sends_more_is_paused(tmp_path):
    environment = plugged_in(tmp_path, "[dmo.predictors]\ncrashing = tests.cluster.crashing:Crashing")
    with Server(tmp_path, environment=environment) as server, connect(server.address, timeout=240) as client:
        tracker = client.open("plant", PROBLEM, optimizer="nsga2", predictor="crashing")
        tracker.change({"load": 1})
        with pytest.raises(DmoError, match="3 actors were lost while serving this request") as refusal:
            tracker.change({"load": -1})
        assert refusal.value.code == Code.INTERNAL

        assert tracker.change({"load": 2}).environment == 1

        for load in (-2, -3, 3):
            with pytest.raises(DmoError, match="it is paused for"):
                tracker.change({"load": load})
        assert tracker.status().environment == 1
        client.delete("plant")
        assert client.open("plant", PROBLEM, predictor="keep").change({"load": -1}).environment == 0
        wait_until(lambda: scrape(server.url)["dmo_actors",] == 2, "both actors")
        wait_until(lambda: scrape(server.url)["dmo_actors_lost_total",] == 4, "the losses to be counted")


def test_a_suspect_travels_alone():
    async def groups():
        waiting = Queues(lambda _: None)
        waiting.place_on("A")
        for tracker in "abcde":
            waiting.add(tracker, b"request", is_suspect=tracker in "ad")
        return [
            "".join(request.tracker for request in group) for group in iter(lambda: waiting.take("A"), [])
        ]

    assert asyncio.run(groups()) == ["a", "bc", "d", "e"]


def test_a_request_that_is_served_between_losses_is_never_given_up():
    known = suspects.Suspects()
    for _ in range(2 * suspects.MOST_LOSSES):
        known.blame([("plant", b"read")] * suspects.MOST_LOSSES)
        assert known.includes("plant", b"read") and not known.objection("plant", b"read")
        known.clear(b"read")
        assert not known.includes("plant", b"read")


def test_a_pause_ends_and_later_all_is_forgotten(monkeypatch):
    known = suspects.Suspects()
    for request in [b"first"] * suspects.MOST_LOSSES + [b"second"]:
        known.blame([("plant", request)])
    known.forget_old()
    assert known.objection("plant", b"third") and not known.includes("neighbour", b"third")
    monkeypatch.setattr(suspects, "PAUSE_SECONDS", 0)
    assert known.includes("plant", b"third") and not known.objection("plant", b"third")
    monkeypatch.setattr(suspects, "REMEMBERED_SECONDS", 0)
    known.forget_old()
    assert not known.includes("plant", b"first") and not known.objection("plant", b"first")
