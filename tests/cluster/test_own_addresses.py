"""The roles as compose and Helm run them: each node has its own address, and a gateway its own node.

Ray listens on every interface unless its address is 127.0.0.1, so this runs where loopback is the only one.
"""

import os
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from dmo_client import connect
from tests.clusters import Member, wait_until
from tests.gateway import network
from tests.namespaces import run_apart
from tests.postgres import INITDB, Postgres
from tests.servers import DMO
from tests.service.support import PLANT, follow


@network.needs_strace
@pytest.mark.skipif(not INITDB, reason="PostgreSQL is not installed")
def test_a_gateway_attaches_to_the_node_beside_it_and_contacts_only_its_peers(tmp_path):
    trace = tmp_path / "trace"
    run_apart("net", serve_from_a_second_node, tmp_path, prefix=network.traced(trace))
    contacted = {address for line, address in network.calls(trace) if " bind(" not in line}
    assert {address.removeprefix("::ffff:") for address in contacted} == {f"127.0.0.{n}" for n in (1, 2, 3)}


def serve_from_a_second_node(folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    environment = {**os.environ, "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with Postgres() as postgres, ExitStack() as stack:
        head = Member(Path(folder, "head.log"), ["node", "--ip", "127.0.0.2", "--cpus", "0"], environment)
        stack.callback(head.stop)
        wait_until(lambda: "is up" in head.output(), "the head")
        # As from another container that shares the process table: the head is seen, but not its socket.
        (raylet,) = (process for process in head.processes() if process.name() == "raylet")
        flags = dict(flag.split("=", 1) for flag in raylet.cmdline() if "=" in flag)
        Path(flags["--raylet_socket_name"]).unlink()

        node = ["node", "--ip", "127.0.0.3", "--join", "127.0.0.2:6379", "--cpus", "1"]
        serve = [*DMO, "serve", "--store", postgres.new_database()]
        gateway = Member(Path(folder, "gateway.log"), [*node, "--", *serve], environment)
        stack.callback(gateway.stop)
        wait_until(lambda: "serving at" in gateway.output() or not gateway.is_running, "the gateway")
        assert gateway.is_running, gateway.output()
        with connect("127.0.0.1:50051") as client:
            tracker = client.open("plant", PLANT, optimizer="nsga2", predictor="keep", population=12)
            follow(tracker, range(2))
            assert tracker.status().revision == 8
