"""What a real server says of itself while its store, its Ray head and an actor fail in turn."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from dmo_client import NotFound, connect
from dmo_service.store.versions import VERSION_TABLE
from tests.gateway.support import TOKEN, fetch, plain_channel, scrape, wait_until
from tests.servers import Server
from tests.service.support import LINE

BEARER = {"Authorization": f"Bearer {TOKEN}"}
MANUAL = Path(__file__).parents[2] / "docs/monitoring.md"


class Watched(Server):
    def metric(self, name):
        return scrape(self.url, headers=BEARER)[name,]

    def wait_for_health(self, is_healthy):
        wait_until(lambda: fetch(f"{self.url}/healthz").status == (200 if is_healthy else 503))
        with plain_channel(self.address) as connection:
            answer = health_pb2_grpc.HealthStub(connection).Check(health_pb2.HealthCheckRequest(), timeout=60)
        assert answer.status == (answer.SERVING if is_healthy else answer.NOT_SERVING)

    def child(self, prefix):
        return next(child for child in self.children() if child.name().startswith(prefix))

    def events(self, event):
        """Fails on any line that is not JSON."""
        lines = Path(self.stderr.name).read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def watched(data):
    settings = {"DMO_TOKEN": TOKEN, "DMO_LOG_LEVEL": "debug"}
    with (data / "log").open("w") as log, Watched(data, environment=settings, stderr=log) as server:
        yield server


def test_requests_are_logged_as_json_without_the_token(watched, data):
    with connect(watched.address, token=TOKEN) as client:
        client.open('say "when"', LINE, population=5).change()
        with pytest.raises(NotFound):
            client.get("absent")
    wait_until(lambda: watched.metric("dmo_loaded_trackers") == 1)
    logged = {(entry["operation"], entry["tracker"], entry["code"]) for entry in watched.events("request")}
    assert {("change", 'trackers/say "when"', "OK"), ("get_tracker", "trackers/absent", "NOT_FOUND")} < logged
    (serving,) = watched.events("serving")
    assert serving["grpc"] == watched.address and serving["level"] == "info" and serving["timestamp"]
    assert TOKEN not in (data / "log").read_text()


def test_health_follows_the_store(watched, data):
    with closing(sqlite3.connect(data / "dmo.sqlite3", timeout=60)) as database:
        database.execute(f"ALTER TABLE {VERSION_TABLE} RENAME TO hidden")
        try:
            watched.wait_for_health(False)
            assert (watched.metric("dmo_store_up"), watched.metric("dmo_ray_up")) == (0, 1)
        finally:
            database.execute(f"ALTER TABLE hidden RENAME TO {VERSION_TABLE}")
    watched.wait_for_health(True)
    assert watched.events("unhealthy")[-1]["store_is_up"] is False


def test_health_follows_the_ray_head(watched):
    head = watched.child("gcs_server")
    head.suspend()
    try:
        watched.wait_for_health(False)
        assert (watched.metric("dmo_store_up"), watched.metric("dmo_ray_up")) == (1, 0)
    finally:
        head.resume()
    watched.wait_for_health(True)


def test_a_lost_actor_is_counted_and_logged(watched):
    watched.child("ray::Optimizer").kill()
    wait_until(lambda: watched.metric("dmo_actors_lost_total") == 1)
    wait_until(lambda: watched.metric("dmo_actors") == 2)
    assert len(watched.events("actor lost")) == 1


def test_the_manual_names_exactly_the_metrics_there_are(watched):
    served = re.findall(r"^# TYPE (dmo_\w+)", fetch(f"{watched.url}/metrics", BEARER).text, re.MULTILINE)
    assert set(re.findall(r"^\| `(dmo_\w+)`", MANUAL.read_text(), re.MULTILINE)) == set(served)
