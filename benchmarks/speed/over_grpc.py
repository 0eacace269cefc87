"""One client's wall-clock ms per generation through gRPC, Ray and SQLite, and the CPU that a change takes.

python -m benchmarks.speed.over_grpc
"""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import grpc
import psutil

from benchmarks.speed import echo, peers
from benchmarks.speed.workload import CpuMeter, Run, Size, milliseconds, print_heading, print_row, through
from dmo_client import Client
from dmo_client.channel import OPTIONS, Endpoint
from dmo_client.transport import GrpcTransport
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

Times = dict[str, float]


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


class Stopwatch(GrpcTransport):
    """The usual transport, which also adds up the time from sending each request to having its answer."""

    seconds = 0.0

    def send(self, request: bytes, timeout: float) -> rpc.TrackResponse:
        started = time.perf_counter()
        response = super().send(request, timeout)
        self.seconds += time.perf_counter() - started
        return response


def take_turns(size: Size, rounds: int, stopwatch: Stopwatch, unary: Client) -> tuple[Times, Times]:
    """Each contender's ms per generation, and how much of that was the round trip."""
    stream = Client(stopwatch)
    few = replace(size, generations=min(size.generations, PYMOO_CELLS // size.population // size.variables))
    contenders = {
        "moead": partial(through, stream, size, "moead"),
        "nsga2": partial(through, stream, size, "nsga2"),
        "unary": partial(through, unary, size, "nsga2"),
        "auto": partial(through, stream, size, "auto"),
        "echo": partial(echo.echoes, stream, size),
        "pymoo": partial(peers.pymoo, few, "nsga2"),
    }
    trips: dict[str, list[float]] = {name: [] for name in contenders}

    def prepare(name: str) -> Run:
        # Or else one contender would pay for unloading another's tracker.
        for info in stream.list():
            stream.delete(info.name)
        run, stopwatch.seconds = contenders[name](), 0.0
        return lambda: (run(), trips[name].append(1e3 * stopwatch.seconds / size.generations))

    turns = {name: partial(prepare, name) for name in contenders}
    whole = milliseconds(turns, size.generations, rounds, time.perf_counter)
    whole["pymoo"] *= size.generations / few.generations
    return whole, {name: median(trips[name]) for name in ("moead", "nsga2", "echo")}


def generations(stopwatch: Stopwatch, unary: Client) -> None:
    results = {size: take_turns(size, rounds, stopwatch, unary) for size, rounds in SIZES.items()}
    print_heading("size", "moead", "nsga2", "nsga2, unary", "auto", "pymoo NSGA-II", "pymoo / ours")
    for size, (whole, _) in results.items():
        times = (whole[name] for name in ("moead", "nsga2", "unary", "auto", "pymoo"))
        print_row(size, *times, whole["pymoo"] / ours(whole))
    print_heading("size", "moead", "nsga2", "echo", "ours / echo", "our whole generation / echo")
    for size, (whole, trip) in results.items():
        print_row(size, *trip.values(), ours(trip) / trip["echo"], ours(whole) / whole["echo"])


def ours(times: Times) -> float:
    return max(times["moead"], times["nsga2"])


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
        Client(stopwatch := Stopwatch(Endpoint(server.address, None, False))) as stream,
        Client(Unary(server.address)) as unary,
    ):
        generations(stopwatch, unary)
        changes(stream, server)
