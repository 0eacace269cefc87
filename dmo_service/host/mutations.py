"""A mutation's message, as a call of the engine. New requests and replayed ones both come through here."""

import numpy as np

from dmo_client import wire
from dmo_client.errors import FailedPrecondition, InvalidArgument
from dmo_client.outcome import Outcome
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.tracker import Batch, Tracker
from dmo_service.host import messages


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


def check_origin(tracker: Tracker, current: pb.Environment, request: rpc.TrackRequest) -> None:
    """Refuses results for a batch or an environment whose number a restored store has given out again."""
    told, reported, fault = request.tell, request.report, None
    if told.HasField("batch_checksum") and (x := tracker.points_out(told.batch_id)) is not None:
        if told.batch_checksum != messages.checksum(x, current.checksum):
            fault = f"batch_checksum: {told.batch_checksum} is not that of batch {told.batch_id}"
    elif reported.HasField("environment_checksum") and reported.environment == current.number:
        given = reported.environment_checksum
        if given != current.checksum:
            fault = f"environment_checksum: {given} is not that of environment {current.number}"
    if fault:
        raise FailedPrecondition(f"{fault}; if the store has been restored, open the tracker again")


def results(request: rpc.TellRequest | rpc.ReportRequest | pb.Front) -> tuple[Matrix, Matrix | None]:
    if not request.HasField("objectives"):
        raise InvalidArgument("objectives: missing")
    objectives = wire.read_matrix(request.objectives, "objectives")
    if not request.constraints.values and not request.constraints.columns:
        return objectives, None
    return objectives, wire.read_matrix(request.constraints, "constraints")
