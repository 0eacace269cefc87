"""Two hosts that are both alive, and both believe that a tracker is theirs."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dmo_client import NotFound
from dmo_client.errors import Code
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.host import host as host_module
from tests.service.support import PLANT, follow
from tests.store.support import QUICK, ask, assert_same_front

NAME = "trackers/plant"
REQUESTS = {
    "ask": ask("plant"),
    "refusal": rpc.TrackRequest(tell=rpc.TellRequest(name=NAME, batch_id=10**6)),
    "front": rpc.TrackRequest(get_front=rpc.GetFrontRequest(name=NAME)),
    "recommend": rpc.TrackRequest(recommend=rpc.RecommendRequest(name=NAME)),
    "history": rpc.TrackRequest(list_fronts=rpc.ListFrontsRequest(name=NAME)),
    "watch": rpc.TrackRequest(watch_fronts=rpc.WatchFrontsRequest(name=NAME)),
}


@pytest.fixture
def tracker(hosts):
    tracker = hosts.client.open("plant", PLANT, **QUICK)
    follow(tracker, range(2))
    return tracker


def test_an_owner_that_was_held_up_and_replaced_neither_writes_nor_reads(hosts, tracker, monkeypatch):
    monkeypatch.setattr(host_module, "_SECOND_TRY_SECONDS", -1)
    for change, (kind, request) in enumerate(REQUESTS.items(), 2):
        old = hosts.host
        hosts.replace()
        follow(tracker, [change])
        before = hosts.sql("SELECT * FROM trackers")
        (response,) = old.handle([request])
        assert (response.error.code, response.error.retryable) == (Code.UNAVAILABLE, True), kind
        assert hosts.sql("SELECT * FROM trackers") == before


def test_an_owner_that_is_asked_again_answers_from_what_the_other_stored(hosts, tracker):
    old = hosts.host
    hosts.replace()
    follow(tracker, range(2, 4))
    front = tracker.front()
    hosts.host = old
    assert_same_front(tracker.front(), front)


def test_a_tracker_that_keeps_changing_hands_gives_the_same_batches(hosts, local):
    tracker = hosts.client.open("plant", PLANT, **QUICK)
    owners, seen = [hosts.replace() for _ in range(3)], []
    for change, owner in enumerate(np.random.default_rng(0).choice(owners, 15)):
        hosts.host = owner
        seen.append(follow(tracker, [change]))
        if change % 4 == 0:
            owners[0].loaded.unload_all()
    np.testing.assert_array_equal(
        np.concatenate(seen), follow(local.open("plant", PLANT, **QUICK), range(15))
    )


def test_racing_owners_apply_each_request_once_and_answer_it_alike(hosts, tracker):
    before, requests = tracker.status().revision, [ask("plant", f"request-{n}") for n in range(25)]

    owners = [hosts.replace() for _ in range(3)]

    def serve_all(host):
        answers, jitter = [], random.Random(owners.index(host))
        while len(answers) < len(requests):
            (response,) = host.handle([requests[len(answers)]])
            answers += [] if response.error.retryable else [response]
            # As a client does. Without a pause, each would keep taking the tracker from the others.
            time.sleep(jitter.random() * (1 if response.error.retryable else 0.01))
        return answers

    with ThreadPoolExecutor(3) as threads:
        first, *others = threads.map(serve_all, owners)
    assert others == [first, first]
    assert [answer.ask.header.revision - before for answer in first] == list(range(1, 26))
    assert tracker.status().revision == before + 25


def test_an_owner_does_not_serve_a_tracker_that_another_host_deleted(hosts, tracker):
    old = hosts.host
    hosts.replace()
    hosts.client.delete("plant")
    hosts.host = old
    with pytest.raises(NotFound):
        tracker.front()
