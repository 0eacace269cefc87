"""Real nodes, gateways and PostgreSQL. The tests share one cluster, and each leaves it whole."""

import itertools
import random
import signal
import subprocess
from contextlib import ExitStack

import grpc
import numpy as np
import pytest

from dmo_client import connect
from dmo_client.v1 import service_pb2 as rpc
from dmo_client.v1.service_pb2_grpc import TrackerServiceStub
from dmo_service.cluster import placement
from dmo_service.cluster.queues import GROUP_CAPACITY, TRACKER_CAPACITY
from tests.cluster.crew import Crew
from tests.cluster.faults import Faults
from tests.clusters import Cluster, wait_until
from tests.gateway.support import plain_channel
from tests.postgres import Postgres, send
from tests.servers import DMO
from tests.service.support import LINE, PLANT, follow
from tests.store.support import QUICK, sql

# Starting processes is slow on a busy machine.
pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def database(postgres):
    """Of its own, as it is crashed: recovery takes long when there are many databases."""
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module")
def cluster(database, tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("cluster"), ["--idle-seconds", "12"]
    with Cluster(database.new_database(), folder, nodes=2, gateways=2, flags=flags) as running:
        yield running


def test_gateways_share_a_tracker_and_it_is_unloaded_when_idle(cluster, local):
    twin = local.open("shared", PLANT, **QUICK)
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(f"127.0.0.1:{port}")) for port in cluster.ports]
        handles = [client.open("shared", PLANT, **QUICK) for client in clients]
        for change in range(6):
            np.testing.assert_array_equal(follow(handles[change % 2], [change]), follow(twin, [change]))
        assert cluster.epochs() == {"trackers/shared": 1}, "both gateways must use the same actor"

        wait_until(lambda: cluster.metric("dmo_loaded_trackers") == 1, "it to be counted")
        wait_until(lambda: cluster.metric("dmo_loaded_trackers") == 0, "it to be unloaded")
        assert sql(cluster.store_url, "SELECT revision FROM snapshots") == [(24,)]
        np.testing.assert_array_equal(follow(handles[0], [6]), follow(twin, [6]))
        clients[0].delete("shared")


def test_a_flooded_tracker_is_refused_past_its_queue_and_holds_up_no_neighbour(cluster):
    actors, excess = cluster.actors_in_use(cluster.gateways[0]), 20
    names = (f"queued-{number}" for number in itertools.count())
    on_one_actor = (name for name in names if placement.home(f"trackers/{name}", actors) == min(actors))
    busy, neighbour = itertools.islice(on_one_actor, 2)
    with connect(cluster.target()) as client, plain_channel(f"127.0.0.1:{cluster.ports[0]}") as channel:
        for name in (busy, neighbour):
            client.open(name, LINE, **QUICK)
        ask, answered = TrackerServiceStub(channel).Ask.future, []

        def call(name):
            future = ask(rpc.AskRequest(name=f"trackers/{name}"), timeout=120)
            future.add_done_callback(lambda _: answered.append((name, future.code())))
            return future

        held = cluster.actor_processes()
        send(signal.SIGSTOP, held)
        try:
            calls = [call(busy) for _ in range(TRACKER_CAPACITY.requests + excess)]
            wait_until(lambda: len(answered) == excess, "the refusals")
            calls.append(call(neighbour))
            wait_until(lambda: cluster.metric("dmo_queued_requests") == len(calls) - excess, "the neighbour")
        finally:
            send(signal.SIGCONT, held)
        wait_until(lambda: len(answered) == len(calls), "every answer")

        assert answered[:excess] == [(busy, grpc.StatusCode.RESOURCE_EXHAUSTED)] * excess
        assert answered[excess:].index((neighbour, grpc.StatusCode.OK)) <= 2 * GROUP_CAPACITY.requests
        assert client.get(busy).status().revision == TRACKER_CAPACITY.requests
        for name in (busy, neighbour):
            client.delete(name)


def test_sqlite_is_refused_on_several_nodes(cluster, tmp_path):
    flags = ["--ray-address", cluster.head_address, "--data", tmp_path, "--port", "0", "--http-port", "0"]
    ended = subprocess.run([*DMO, "serve", *flags], env=cluster.environment, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "nodes, but SQLite is a file on one machine" in ended.stderr and "Traceback" not in ended.stderr


def test_nodes_come_and_go_and_every_part_fails_and_no_client_can_tell(cluster, database):
    """The short form of benchmarks/cluster/faults.py. The crew checks every answer when it ends."""
    with Crew(cluster, trackers=20, pause=1.0) as crew:
        faults = Faults(cluster, database, crew, random.Random(1))
        _, share = faults.join_node()
        assert share
        epochs = cluster.epochs()
        stopping = cluster.gateways[1].process
        stopping.terminate()
        stopping.wait()
        crew.wait_for_all()
        assert cluster.epochs() == epochs, "a gateway that stops must leave the trackers loaded"
        for fault in (faults.kill_actor, faults.restart_database, faults.kill_gateway, faults.freeze_node):
            fault()
        cluster.wait_until_whole()
        cluster.remove_node(cluster.nodes[-1])
        crew.wait_for_all()
        faults.kill_node()
        faults.kill_head()
        cluster.wait_until_whole()
