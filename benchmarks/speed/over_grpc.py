"""One client's wall-clock ms per generation through gRPC, Ray and SQLite, and the CPU that a change takes.

python -m benchmarks.speed.over_grpc
"""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import grpc
import psutil

from benchmarks.speed import echo, peers
from benchmarks.speed.workload import CpuMeter, Run, Size, milliseconds, print_heading, print_row, through
from dmo_client import Client, connect
from dmo_client.channel import OPTIONS
from dmo_client.v1 import service_pb2 as rpc
from dmo_client.v1.service_pb2_grpc import TrackerServiceStub
from dmo_service.problems.dispatch import Dispatch, dispatch_contexts
from tests.packages import plugged_in
from tests.servers import Server

# With the rounds for each. A turn is long enough to include a snapshot.
SIZES = {
    Size(generations=150): 15,
    Size(20, 2, 2, 150): 7,
    Size(200, 100, 10, 130): 3,
    Size(2_000, 1_000, 3, 130): 1,
}
# pymoo takes seconds for a generation of the largest size, so its turn ends after this many variables in all.
PYMOO_CELLS = 10**7


class Unary:
    """A transport that makes a call for each request."""

    def __init__(self, address: str) -> None:
        self._channel = grpc.insecure_channel(address, OPTIONS)
        self._stub = TrackerServiceStub(self._channel)

    def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        ((field, message),) = rpc.TrackRequest.FromString(request).ListFields()
        method = getattr(self._stub, field.name.title().replace("_", ""))
        return rpc.TrackResponse(**{field.name: method(message, timeout)})

    def close(self) -> None:
        self._channel.close()


def on_empty_store(client: Client, prepare: Callable[[], Run]) -> Run:
    """Or else one contender would pay for unloading another's tracker."""
    for info in client.list():
        client.delete(info.name)
    return prepare()


def generations(stream: Client, unary: Client) -> None:
    print_heading(
        *("size", "moead", "nsga2", "nsga2, unary", "auto", "echo", "pymoo NSGA-II"),
        *("pymoo / slower of moead, nsga2", "that / echo"),
    )
    for size, rounds in SIZES.items():
        few = replace(
            size, generations=min(size.generations, PYMOO_CELLS // size.population // size.variables)
        )
        contenders = {
            "moead": partial(through, stream, size, "moead"),
            "nsga2": partial(through, stream, size, "nsga2"),
            "unary": partial(through, unary, size, "nsga2"),
            "auto": partial(through, stream, size, "auto"),
            "echo": partial(echo.echoes, stream, size),
            "pymoo": partial(peers.pymoo, few, "nsga2"),
        }
        alone = {name: partial(on_empty_store, stream, prepare) for name, prepare in contenders.items()}
        ms = milliseconds(alone, size.generations, rounds, time.perf_counter)
        ms["pymoo"] *= size.generations / few.generations
        ours = max(ms["moead"], ms["nsga2"])
        print_row(size, *ms.values(), ms["pymoo"] / ours, ours / ms["echo"])


def changes(client: Client, server: Server) -> None:
    """The CPU of the client and of every process of the server, counted only while a change is in hand."""
    plant, contexts = Dispatch(), dispatch_contexts()[:400]
    ours = CpuMeter([psutil.Process(), psutil.Process(server.process.pid), *server.children()])
    theirs, waited = CpuMeter([psutil.Process()]), 0.0
    tracker, step = client.open("dispatch", plant.problem, seed=1), peers.dnsga2_step(plant, contexts[0])
    for context in contexts:
        with ours:
            started = time.perf_counter()
            tracker.change(context)
            waited += time.perf_counter() - started
        tracker.run(partial(plant.evaluate, context=context), 300)
        with theirs:
            step(context)
    print_heading("`change` with auto: ms", "its CPU ms", "DNSGA2's step: CPU ms", "ratio")
    means = (1e3 * seconds / len(contexts) for seconds in (waited, ours.seconds, theirs.seconds))
    print_row(*means, ours.seconds / theirs.seconds)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(
            folder, "--log-level", "warning", environment=plugged_in(Path(folder), echo.ENTRY_POINTS)
        ) as server,
        connect(server.address) as stream,
        Client(Unary(server.address)) as unary,
    ):
        generations(stream, unary)
        changes(stream, server)
