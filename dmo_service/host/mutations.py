"""A mutation's message, as a call of the engine. New requests and replayed ones both come through here."""

import numpy as np

from dmo_client import wire
from dmo_client.errors import InvalidArgument
from dmo_client.outcome import Outcome
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.tracker import Batch, Tracker


def change(tracker: Tracker, request: rpc.ChangeRequest) -> Batch:
    bounds: dict[str, tuple[float, float] | None] = {
        name: (pair.low, pair.high) for name, pair in request.bounds.items()
    }
    for name in request.restore_bounds:
        if bounds.setdefault(name, None) is not None:
            raise InvalidArgument(f"restore_bounds: {name!r} is also given new bounds")
    return tracker.change(dict(request.context), bounds, request.time if request.HasField("time") else None)


def tell(tracker: Tracker, request: rpc.TellRequest) -> Batch:
    objectives, constraints = results(request)
    x = wire.read_matrix(request.x, "x") if request.HasField("x") else None
    rows = np.array(request.rows, np.int64) if request.rows or not len(objectives) else None
    return tracker.tell(request.batch_id, objectives, constraints, x, rows)


def report(tracker: Tracker, request: rpc.ReportRequest) -> Outcome:
    if not request.HasField("environment"):
        raise InvalidArgument("environment: missing; say in which one the points were evaluated")
    return tracker.report(wire.read_matrix(request.x, "x"), *results(request), request.environment)


def results(request: rpc.TellRequest | rpc.ReportRequest | pb.Front) -> tuple[Matrix, Matrix | None]:
    if not request.HasField("objectives"):
        raise InvalidArgument("objectives: missing")
    objectives = wire.read_matrix(request.objectives, "objectives")
    if not request.constraints.values and not request.constraints.columns:
        return objectives, None
    return objectives, wire.read_matrix(request.constraints, "constraints")
