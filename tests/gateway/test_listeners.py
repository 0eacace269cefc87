"""The two ports of a server that has no token."""

import socket
import time
from dataclasses import replace

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from dmo_client import NotFound, channel, connect, wire
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.config import CannotStart, ServerConfig
from dmo_service.gateway import listeners
from tests.gateway.support import WELL, Gateway, fetch, scrape, stream, unary
from tests.service.support import LINE, line


@pytest.mark.parametrize("setting", ["port", "http_port"])
def test_a_taken_port_is_named(gateway, setting):
    async def listen(port):
        listeners.Listeners(ServerConfig(**{"port": 0, "http_port": 0, setting: port}))

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port, flag = taken.getsockname()[1], setting.replace("_", "-")
        with pytest.raises(CannotStart, match=rf"port {port} \(--{flag}\): Address already in use"):
            gateway.run(listen(port))


def test_only_loopback_names_are_answered(gateway):
    for host in ("localhost", "localhost:9000", "127.0.0.1:8050", "[::1]:8050"):
        assert fetch(f"{gateway.url}/metrics", {"Host": host}).status == 200
    for host in ("plant.example", "localhost.example:8050", "127.0.0.1.example", "localhost@example", ""):
        assert fetch(f"{gateway.url}/metrics", {"Host": host}).status == 403


@pytest.mark.parametrize(
    ("field", "gauge"),
    [("ray_is_up", "dmo_ray_up"), ("store_is_up", "dmo_store_up"), ("actors", "dmo_actors")],
)
def test_health_shows_in_all_three_places(gateway, connection, field, gauge):
    check = health_pb2_grpc.HealthStub(connection).Check
    for is_healthy, status in ((False, 503), (True, 200)):
        gateway.run(gateway.listeners.report(replace(WELL, **{field: is_healthy})))
        for service in ("", wire.SERVICE):
            answer = check(health_pb2.HealthCheckRequest(service=service))
            assert answer.status == (answer.SERVING if is_healthy else answer.NOT_SERVING)
        assert fetch(f"{gateway.url}/healthz").status == status
        metrics = scrape(gateway.url)
        assert metrics["dmo_healthy",] == metrics[gauge,] == is_healthy


def test_a_health_watcher_hears_of_each_turn(gateway, connection):
    answers = health_pb2_grpc.HealthStub(connection).Watch(health_pb2.HealthCheckRequest(), timeout=60)
    statuses = health_pb2.HealthCheckResponse
    assert next(answers).status == statuses.SERVING
    for vitals, status in ((replace(WELL, actors=0), statuses.NOT_SERVING), (WELL, statuses.SERVING)):
        gateway.run(gateway.listeners.report(vitals))
        assert next(answers).status == status
    answers.cancel()


def test_metrics_count_what_happened(gateway, name):
    before = scrape(gateway.url)
    with connect(gateway.address) as client:
        tracker = client.open(name, LINE, population=5)
        old = tracker.change()
        tracker.change()
        batch = tracker.tell(old, line(old.x))
        tracker.tell(batch, line(batch.x))
        with pytest.raises(NotFound):
            client.get("absent")
        after = scrape(gateway.url)
    expected = {
        ("dmo_requests_total", "OK", "change"): 2,
        ("dmo_requests_total", "NOT_FOUND", "get_tracker"): 1,
        ("dmo_request_duration_seconds_count", "tell"): 2,
        ("dmo_outcomes_total", "tell", "stale"): 1,
        ("dmo_outcomes_total", "tell", "accepted"): 1,
        ("dmo_requests_in_hand",): 0,
    }
    assert {series: after[series] - before.get(series, 0) for series in expected} == expected


def test_no_client_can_add_series(gateway, connection):
    def provoke(word):
        with connect(gateway.address) as client:
            client.open(word, LINE, population=5).change()
        unary(connection, word, b"")
        unary(connection, "ask", word.encode())
        fetch(f"{gateway.url}/{word}", {"Host": word})
        return set(scrape(gateway.url))

    assert provoke("first") == provoke("second") == provoke("third")


def test_an_idle_stream_stays_open_while_both_sides_ping(monkeypatch):
    """With the real options, but a clock 100 times as fast: three seconds stand for five minutes."""

    def hurried(options):
        return [
            (key, value // 100 if "_ms" in key and "timeout" not in key else value) for key, value in options
        ]

    monkeypatch.setattr(listeners, "OPTIONS", hurried(listeners.OPTIONS))
    payload = rpc.TrackRequest(list_trackers={}).SerializeToString()
    with (
        Gateway() as gateway,
        grpc.insecure_channel(gateway.address, hurried(channel.OPTIONS)) as connection,
        stream(connection) as exchange,
    ):
        assert exchange(payload).HasField("list_trackers")
        time.sleep(3)
        assert scrape(gateway.url)["dmo_open_streams",] == 1
        assert exchange(payload).HasField("list_trackers")
