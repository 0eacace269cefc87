"""By default the server and every process that it starts keep to loopback."""

import subprocess
import sys

from dmo_client import connect
from tests.gateway import network
from tests.gateway.support import fetch, wait_until
from tests.servers import Server
from tests.service.support import PLANT, follow

pytestmark = network.needs_strace


def test_the_default_server_binds_and_connects_to_loopback_only(tmp_path):
    trace = tmp_path / "trace"
    server = Server(tmp_path / "data", "--problem", "hosted=tests.hosted.problems:Slow")
    server.command = [*network.traced(trace), *server.command]
    with server:
        with connect(server.address) as client:
            follow(client.open("plant", PLANT), range(3))
            # This starts Ray's task workers too.
            hosted = client.open("hosted", "hosted")
            hosted.change({"seconds_per_row": 0})
            wait_until(lambda: hosted.status().evaluations)
        for path in ("/", "/metrics", "/healthz"):
            fetch(server.url + path)
        listeners = network.listening(server.process.pid)
        assert server.stop() == []

    assert [listener for listener in listeners if not network.is_loopback(listener.ip)] == []
    assert network.beyond_loopback(trace) == []
    # The trace did follow Ray: its head, its node and the actors listen too.
    binders = {line.split()[0] for line, _ in network.calls(trace) if " bind(" in line}
    assert len(listeners) > 5 and len(binders) > 5


def test_the_trace_would_show_a_child_that_strays(tmp_path):
    # Bound, but never listened on.
    stray = "import os, socket; os.wait() if os.fork() else socket.socket().bind(('0.0.0.0', 0))"
    subprocess.run([*network.traced(tmp_path / "trace"), sys.executable, "-c", stray], check=True)
    wait_until(lambda: network.beyond_loopback(tmp_path / "trace"))
