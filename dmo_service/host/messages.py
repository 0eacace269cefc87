"""Writing what the engine returns into messages."""

import zlib

import numpy as np

from dmo_client import wire
from dmo_client.v1 import resources_pb2 as pb
from dmo_service.engine.archive import Front
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.decision import Choice, why_empty
from dmo_service.engine.environment import Environment
from dmo_service.engine.tracker import Batch, Finished, Tracker


def write_environment(
    message: pb.Environment, tracker: Tracker, environment: Environment, event_id: str
) -> None:
    space = tracker.setup.space
    message.SetInParent()
    message.number, message.event_id = environment.number, event_id
    message.context.update(zip(tracker.problem.context, environment.context.tolist(), strict=True))
    for column in np.flatnonzero((environment.bounds != space.declared).any(axis=0)):
        pair = message.bounds[space.names[column]]
        pair.low, pair.high = environment.bounds[:, column]
    if environment.time is not None:
        message.time = environment.time
    conditions = np.concatenate([environment.context, environment.bounds.ravel(), [message.time]])
    message.checksum = checksum(conditions, zlib.crc32(f"{message.number}/{event_id}".encode()))


def checksum(numbers: Matrix, start: int) -> int:
    """Clients hold these across upgrades, so the rule must never change."""
    return zlib.crc32(np.ascontiguousarray(numbers, "<f8").data, start)


def write_batch(message: pb.Batch, batch: Batch, environment: pb.Environment) -> None:
    message.id, message.outcome = batch.id, wire.OUTCOME_TO_WIRE[batch.outcome]
    message.environment.CopyFrom(environment)
    wire.write_matrix(message.x, batch.x)
    message.checksum = checksum(batch.x, environment.checksum)


def current_front(tracker: Tracker, environment: pb.Environment, revision: int) -> pb.Front:
    message = _front(tracker.front(), tracker.health.evaluations, tracker.health.failed, revision)
    if tracker.environment is None:
        message.empty_reason = "there has been no change yet"
    else:
        message.environment.CopyFrom(environment)
    return message


def finished_front(finished: Finished, environment: pb.Environment, revision: int) -> pb.Front:
    message = _front(finished.front, finished.evaluations, finished.failed, revision)
    message.environment.CopyFrom(environment)
    message.finished = True
    return message


def _front(front: Front, evaluations: int, failed: int, revision: int) -> pb.Front:
    reason = "" if len(front.x) else why_empty(evaluations, failed)
    message = pb.Front(empty_reason=reason, evaluations=evaluations, revision=revision)
    wire.write_matrix(message.x, front.x)
    wire.write_matrix(message.objectives, front.objectives)
    wire.write_matrix(message.constraints, front.constraints)
    return message


def write_prediction(message: pb.Prediction, tracker: Tracker) -> None:
    x, objectives = tracker.predicted_population()
    wire.write_matrix(message.x, x)
    wire.write_matrix(message.evaluated_objectives, objectives)


def recommendation(choice: Choice, environment: int) -> pb.Recommendation:
    return pb.Recommendation(
        status=pb.Recommendation.Basis.Value(f"BASIS_{choice.status.upper()}"),
        environment=environment,
        x=None if choice.x is None else choice.x.tolist(),
        objectives=None if choice.objectives is None else choice.objectives.tolist(),
        reason=choice.reason,
    )


def status(tracker: Tracker, revision: int) -> pb.Status:
    health = tracker.health
    return pb.Status(
        revision=revision,
        environment=tracker.environment.number if tracker.environment else None,
        evaluations=health.evaluations,
        failed=health.failed,
        feasible=health.feasible,
        total_evaluations=health.total_evaluations,
        leading_forecast=tracker.predictor.leading_forecast,
        prediction_error=health.prediction_error,
        front_lost=bool(health.is_lost),
    )
