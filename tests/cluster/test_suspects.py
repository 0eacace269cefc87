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
def test_it_is_refused_after_three_losses_and_its_tracker_carries_on(tmp_path):
    environment = plugged_in(tmp_path, "[dmo.predictors]\ncrashing = tests.cluster.crashing:Crashing")
    with Server(tmp_path, environment=environment) as server, connect(server.address, timeout=240) as client:
        tracker = client.open("plant", PROBLEM, optimizer="nsga2", predictor="crashing")
        tracker.change({"load": 1})
        with pytest.raises(DmoError, match="3 actors were lost while serving this request") as refusal:
            tracker.change({"load": -1})
        assert refusal.value.code == Code.INTERNAL

        assert tracker.change({"load": 2}).environment == 1
        wait_until(lambda: scrape(server.url)["dmo_actors",] == 2, "both actors")
        wait_until(lambda: scrape(server.url)["dmo_actors_lost_total",] == 3, "the losses to be counted")


def test_a_suspect_travels_alone_until_it_is_cleared_or_forgotten(monkeypatch):
    async def groups():
        for tracker in "abcde":
            waiting.add(tracker, tracker.encode())
        taken = list(iter(lambda: waiting.take("A"), []))
        for group in taken:
            waiting.settle(group, [None] * len(group))
        return ["".join(request.tracker for request in group) for group in taken]

    waiting = Queues(lambda _: None)
    waiting.place_on("A")
    waiting.suspects.blame([b"a", b"d", b"d", b"d"])
    waiting.suspects.forget_old()
    assert asyncio.run(groups()) == ["a", "bc", "d", "e"]
    waiting.suspects.clear(b"d")
    assert asyncio.run(groups()) == ["a", "bcde"]
    monkeypatch.setattr(suspects, "REMEMBERED_SECONDS", 0)
    waiting.suspects.forget_old()
    assert asyncio.run(groups()) == ["abcde"]
