"""The floor for a round trip: the same bytes through the same gateway, actor and commit, with no work done.

Actors import every plug-in when they start, which is how this module gets into a benchmark's server.
"""

import functools
import time

from benchmarks.speed.workload import Run, Size
from dmo_client import Client, arguments
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.engine.optimizers.moead import MoeadOptimizer
from dmo_service.host.loaded import LoadedTracker
from dmo_service.store.records import LogEntry

PLUG_IN = MoeadOptimizer  # any will do
ENTRY_POINTS = f"[dmo.optimizers]\necho = {__name__}:PLUG_IN"
_PREFIX = "echo-"


def echoes(client: Client, size: Size) -> Run:
    """Sends a tell that was serialised once, and leaves the answer's matrix unread."""
    name = f"{_PREFIX}{time.monotonic_ns()}"
    tracker = client.open(name, size.problem, optimizer="moead", predictor="keep", population=size.population)
    batch = tracker.change()
    guard = rpc.Guard(tracker_uid=tracker.uid, request_id=tracker.uid, seen_revision=1)
    request = rpc.TrackRequest(tell=rpc.TellRequest(name=f"trackers/{name}", guard=guard, batch_id=batch.id))
    arguments.write_results(request.tell, size.problem, len(batch), size.evaluate(batch.x), None)
    send = functools.partial(client._transport.send, request.SerializeToString(), 60)

    def run() -> None:
        for _ in range(size.generations):
            if (response := send()).HasField("error"):
                raise RuntimeError(response.error.message)

    return run


_mutate = LoadedTracker.mutate
_first_answers: dict[str, tuple[rpc.TrackResponse, LogEntry, bytes | None]] = {}


def echo_or_mutate(tracker: LoadedTracker, operation: str, request: rpc.TrackRequest) -> rpc.TrackResponse:
    """Answers and logs every tell to an echo tracker as its first was."""
    if not request.tell.name.startswith(f"trackers/{_PREFIX}"):
        return _mutate(tracker, operation, request)
    if tracker.uid not in _first_answers:
        response = _mutate(tracker, operation, request)
        _first_answers[tracker.uid] = response, tracker.writes.log[-1], tracker.writes.status
        return response
    response, entry, tracker.writes.status = _first_answers[tracker.uid]
    tracker.revision += 1
    tracker.writes.log.append(entry._replace(revision=tracker.revision))
    return response


LoadedTracker.mutate = echo_or_mutate
