"""What the pages poll: who may ask, what bad requests get, and what it costs the trackers."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dmo_service.dashboard import routes
from tests.dashboard.support import followed, step
from tests.gateway.support import TOKEN, Gateway, fetch, scrape, wait_until


def read(gateway, query):
    response = fetch(f"{gateway.url}/api/{query}")
    return response.status, json.loads(response.text)


def test_every_address_needs_the_token_and_only_reads():
    addresses = routes.routes(None)
    assert {route.method for route in addresses} == {"GET"}
    with Gateway(token=TOKEN) as gateway:
        for route in addresses:
            assert fetch(gateway.url + route.path).status == 401
            assert fetch(gateway.url + route.path, {"Authorization": f"Bearer {TOKEN}"}).status in (200, 400)


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("live?name=other", 404, "no tracker named 'other'"),
        ("live?name=a/b", 400, "name"),
        ("live?name=%00%ff", 400, "name"),
        ("history?name=plant&start=x&stop=1&trailStart=0", 400, "start"),
        ("history?name=plant&start=-1&stop=1&trailStart=0", 400, "start"),
        (f"history?name=plant&start=0&stop={2**70}&trailStart=0", 400, "stop"),
    ],
)
def test_a_bad_request_is_told_the_cause(gateway, client, query, status, cause):
    followed(client, "plant", 1)
    answered, document = read(gateway, query)
    assert answered == status
    assert cause in document["message"]


def test_history_past_the_retention_gives_what_is_kept(gateway, client):
    tracker = followed(client, "plant", 8, retention=3)
    _, page = read(gateway, "history?name=plant&start=0&stop=7&trailStart=6")
    kept = list(tracker.history())
    assert page["oldest"] == kept[0].environment > 0
    for shown, front in zip(page["fronts"], kept, strict=True):
        assert shown["variables"][::2] == [front.x.min(0).tolist(), front.x.max(0).tolist()]
        assert bool(shown["points"]) == (front.environment == 6)


def test_many_pages_share_one_read_of_a_tracker_that_stands_still(gateway, client):
    followed(client, "plant", 2)
    with ThreadPoolExecutor(8) as pages:
        answers = list(pages.map(lambda _: read(gateway, "live?name=plant"), range(40)))
    assert answers == [answers[0]] * 40
    assert scrape(gateway.url)["dmo_requests_total", "OK", "recommend"] == 1


def test_after_two_slow_reads_pages_get_the_last_answer_with_its_age(gateway, client, monkeypatch):
    tracker = followed(client, "plant", 1)
    send = gateway.host.send
    for environment in (1, 2):
        step(tracker, 4)
        time.sleep(0.5)  # until the shared description has expired
        with monkeypatch.context() as patch:
            patch.setattr(gateway.host, "send", lambda *request: time.sleep(0.3) or send(*request))
            assert read(gateway, "live?name=plant")[1]["front"]["environment"] == environment
    step(tracker, 5)
    wait_until(lambda: read(gateway, "live?name=plant")[1]["age"] > 0.5)
    assert read(gateway, "live?name=plant")[1]["front"]["environment"] == 2
