"""Reading the service's messages into results."""

from typing import Any, Literal

import numpy as np
from google.protobuf.json_format import MessageToDict

from dmo_client import wire
from dmo_client.problem import Problem
from dmo_client.results import Batch, Front, Recommendation, Settings, Status, TrackerInfo
from dmo_client.v1 import resources_pb2 as pb

_BASES: dict[int, Literal["evaluated", "predicted", "infeasible"]] = {
    pb.Recommendation.BASIS_EVALUATED: "evaluated",
    pb.Recommendation.BASIS_PREDICTED: "predicted",
    pb.Recommendation.BASIS_INFEASIBLE: "infeasible",
}


def _conditions(message: pb.Environment, problem: Problem) -> dict[str, Any]:
    context = message.context
    return {
        "context": {name: context[name] for name in problem.context if name in context},
        "narrowed": {name: (pair.low, pair.high) for name, pair in message.bounds.items()},
        "time": message.time if message.HasField("time") else None,
        "event_id": message.event_id or None,
        "problem": problem,
    }


def batch(message: pb.Batch, problem: Problem, tracker_uid: str) -> Batch:
    return Batch(
        id=message.id,
        environment=message.environment.number,
        x=wire.read_matrix(message.x, "x"),
        outcome=wire.OUTCOME_FROM_WIRE[message.outcome],
        tracker_uid=tracker_uid,
        checksum=message.checksum,
        **_conditions(message.environment, problem),
    )


def front(message: pb.Front, problem: Problem) -> Front:
    x = wire.read_matrix(message.x, "x")
    return Front(
        environment=message.environment.number if message.HasField("environment") else None,
        x=x,
        objectives=wire.read_matrix(message.objectives, "objectives"),
        constraints=wire.read_matrix(message.constraints, "constraints").reshape(
            len(x), len(problem.constraints)
        ),
        reason=message.empty_reason or None,
        evaluations=message.evaluations,
        finished=message.finished,
        **_conditions(message.environment, problem),
    )


def recommendation(message: pb.Recommendation, problem: Problem) -> Recommendation:
    names = [goal.name for goal in problem.objectives]
    return Recommendation(
        status=_BASES[message.status],
        environment=message.environment,
        objectives=dict(zip(names, message.objectives, strict=True)) if message.objectives else None,
        reason=message.reason or None,
        _x=np.array(message.x, np.float64),
        _problem=problem,
    )


def status(message: pb.Status) -> Status:
    return Status(
        environment=message.environment if message.HasField("environment") else None,
        revision=message.revision,
        evaluations=message.evaluations,
        failed=message.failed,
        feasible=message.feasible,
        total_evaluations=message.total_evaluations,
        leading_forecast=message.leading_forecast,
        prediction_error=message.prediction_error if message.HasField("prediction_error") else None,
        front_lost=message.front_lost,
    )


def tracker_info(message: pb.Tracker) -> TrackerInfo:
    settings = message.settings
    return TrackerInfo(
        name=wire.tracker_name(message.name),
        uid=message.uid,
        problem=wire.problem_from_wire(message.problem),
        hosted_problem=message.hosted_problem or None,
        settings=Settings(
            optimizer=settings.optimizer.name,
            optimizer_options=MessageToDict(settings.optimizer.options),
            predictor=settings.predictor.name,
            predictor_options=MessageToDict(settings.predictor.options),
            population=settings.population,
            batch_size=settings.batch_size,
            seed=settings.seed,
            detect_changes=settings.detect_changes,
            retention=settings.retention,
        ),
        status=status(message.status),
    )
