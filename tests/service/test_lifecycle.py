"""Starting and stopping a server on one machine."""

import os
import signal
import subprocess
import sys
import threading

import grpc
import numpy as np

from dmo_client import connect
from dmo_client.v1 import service_pb2 as rpc
from dmo_client.v1.service_pb2_grpc import TrackerServiceStub
from tests.servers import DMO, Server
from tests.service.support import LINE, PLANT, follow, reading, simulate


def test_actors_get_their_share_of_a_busy_machine(server):
    actors = [child for child in server.children() if child.name().startswith("ray::Optimizer")]
    assert {actor.nice() for actor in actors} == {os.nice(0)}


def test_stops_and_restarts_lose_nothing_and_change_no_batch(tmp_path, local):
    expected = follow(local.open("plant", PLANT, seed=3), range(9))
    server = Server(tmp_path)
    with (
        server,
        connect(server.address, timeout=200) as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        stub, tracker = TrackerServiceStub(channel), client.open("plant", PLANT, seed=3)
        client.open("line", LINE)
        client.get("line").change()
        seen = [follow(tracker, range(2))]

        # Ctrl-C with requests in hand: exactly those that were answered are stored.
        changes = [rpc.TrackRequest(change=rpc.ChangeRequest(name="trackers/line"))] * 100_000
        stream, answered = stub.Track(iter(changes)), []
        answered.append(next(stream))
        reader = threading.Thread(target=lambda: answered.extend(until_closed(stream)))
        reader.start()
        assert server.stop(signal.SIGINT) == [] and server.process.returncode == 0
        reader.join()
        server.start()
        assert client.get("line").environment == sum(response.HasField("change") for response in answered)

        # kill -9 with a batch outstanding. The client waits for the next server by itself.
        seen.append(follow(tracker, range(2, 5)))
        batch = tracker.change(reading(5), time=300)
        retried = rpc.AskRequest(name="trackers/line")
        retried.guard.request_id, retried.guard.seen_revision = "twice", client.get("line").status().revision
        answer = stub.Ask(retried, wait_for_ready=True)
        assert server.stop(signal.SIGKILL) == []
        restart = threading.Thread(target=server.start)
        restart.start()
        for _ in range(3):
            seen.append(batch.x)
            batch = tracker.tell(batch, *simulate(batch))
        restart.join()
        assert stub.Ask(retried, wait_for_ready=True) == answer

        seen.append(follow(tracker, range(6, 9)))
        np.testing.assert_array_equal(np.concatenate(seen), expected)
        assert len(list(tracker.history())) == 8
        assert server.stop(signal.SIGTERM) == [] and server.process.returncode == 0


def until_closed(stream):
    try:
        yield from stream
    except grpc.RpcError as error:
        assert error.code() is grpc.StatusCode.UNAVAILABLE


def test_the_port_is_already_taken(server, tmp_path):
    result = subprocess.run(
        [*DMO, "serve", "--port", str(server.port), "--data", tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert f"port {server.port} (--port): Address already in use" in result.stderr


def test_the_client_and_the_help_load_no_heavy_library():
    script = (
        "import sys, dmo_client, dmo_client.aio; from dmo_service.cli.main import app;"
        "app(['--help'], standalone_mode=False);"
        "print('loaded:', [name for name in ('ray', 'sklearn', 'scipy', 'numba') if name in sys.modules])"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "serve" in output and "loaded: []" in output
