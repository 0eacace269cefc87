"""What the pages draw, reduced from the service's messages to a size that a browser can take each second."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dmo_client import wire
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.host.paging import PAGE_BYTES

Document = dict[str, Any]

# Each point is an element of the page, and the browser's time goes by their number.
_LIVE_POINTS, _BACKGROUND_POINTS = 300, 100
# Every front that a page looks back on passes through the tracker's actor, so wide ones get less history.
_MOST_ENVIRONMENTS, _HISTORY_BYTES = 1_000, 64 * 2**20
_RANGE_AND_MEDIAN, _QUARTILES = (0, 0.5, 1), (0, 0.25, 0.5, 0.75, 1)


def row(tracker: pb.Tracker) -> Document:
    """One line of the list."""
    return {
        "name": wire.tracker_name(tracker.name),
        "variables": len(tracker.problem.variables),
        "objectives": len(tracker.problem.objectives),
        **health(tracker.status),
    }


def damaged_row(resource: str) -> Document:
    # Unchecked, as the name may be the damaged part.
    return {"name": resource.partition("/")[2], "state": "damaged"}


def health(status: pb.Status) -> Document:
    return {
        "state": _state(status),
        "environment": _optional(status, "environment"),
        "evaluations": status.evaluations,
        "failed": status.failed,
        "feasible": status.feasible,
        "totalEvaluations": status.total_evaluations,
        "leadingForecast": status.leading_forecast,
        "predictionError": _optional(status, "prediction_error"),
    }


def _state(status: pb.Status) -> str:
    if not status.HasField("environment"):
        return "new"
    if 2 * status.failed > status.evaluations:
        return "failing"
    if status.front_lost:
        return "lost"
    if not status.evaluations:
        return "predicted"
    return "tracking" if status.feasible else "searching"


def description(tracker: pb.Tracker) -> Document:
    """What stays the same for a tracker's life."""
    problem, settings = tracker.problem, tracker.settings
    columns = len(problem.variables) + len(problem.objectives) + len(problem.constraints)
    front_bytes = 8 * settings.population * columns
    return {
        "variables": [_variable(variable) for variable in problem.variables],
        "objectives": [{"name": goal.name, "maximize": goal.maximize} for goal in problem.objectives],
        "constraints": len(problem.constraints),
        "context": list(problem.context),
        "hostedProblem": tracker.hosted_problem,
        "optimizer": settings.optimizer.name,
        "predictor": settings.predictor.name,
        "population": settings.population,
        "historyDepth": max(1, min(_MOST_ENVIRONMENTS, _HISTORY_BYTES // front_bytes)),
        "historyPage": max(1, min(100, PAGE_BYTES // front_bytes)),
    }


def _variable(variable: pb.Variable) -> Document:
    kind = str(variable.WhichOneof("kind"))
    if kind == "choice":
        options = list(variable.choice.options)
        return {"name": variable.name, "kind": kind, "low": 0, "high": len(options) - 1, "options": options}
    bounds = getattr(variable, kind)
    return {"name": variable.name, "kind": kind, "low": bounds.low, "high": bounds.high}


def current(response: rpc.GetFrontResponse, problem: pb.Problem) -> Document:
    """The front, the quartiles of each variable as predicted and as found, and how the prediction scored."""
    found, predicted = _sorted(response.front.x), response.prediction
    return {
        "front": _front(response.front, found, problem, _LIVE_POINTS),
        "prediction": {
            "predicted": _quantiles(_sorted(predicted.x), _QUARTILES),
            "found": _quantiles(found, _QUARTILES),
            "points": _drawn(predicted.evaluated_objectives, _BACKGROUND_POINTS),
        },
    }


def history(fronts: Sequence[pb.Front], problem: pb.Problem, trail_start: int) -> list[Document]:
    """Only those that still fade behind the live front come with points."""
    return [
        _front(each, _sorted(each.x), problem, _BACKGROUND_POINTS * (each.environment.number >= trail_start))
        for each in fronts
    ]


def _front(message: pb.Front, x: wire.Array, problem: pb.Problem, most_points: int) -> Document:
    """`variables` and `objectives` have three rows: each column's least, typical and greatest value."""
    environment = message.environment
    variables = _quantiles(x, _RANGE_AND_MEDIAN)
    for column, variable in enumerate(problem.variables if variables else ()):
        if variable.HasField("choice"):  # options have no order, and so no median
            variables[1][column] = int(np.bincount(x[:, column].astype(np.int64)).argmax())
    return {
        "environment": environment.number if message.HasField("environment") else None,
        "time": _optional(environment, "time"),
        "context": [environment.context.get(name) for name in problem.context],
        "bounds": [(name, (pair.low, pair.high)) for name, pair in environment.bounds.items()],
        "size": len(x),
        "evaluations": message.evaluations,
        "reason": message.empty_reason,
        "variables": variables,
        "objectives": _quantiles(_sorted(message.objectives), _RANGE_AND_MEDIAN),
        "points": _drawn(message.objectives, most_points),
    }


def recommendation(message: pb.Recommendation) -> Document:
    return {
        "status": pb.Recommendation.Basis.Name(message.status).removeprefix("BASIS_").lower(),
        "environment": message.environment,
        "x": list(message.x),
        "objectives": list(message.objectives),
        "reason": message.reason,
    }


def _sorted(message: pb.Matrix) -> wire.Array:
    """Each column by itself."""
    return np.sort(wire.read_matrix(message, "matrix"), axis=0)


def _quantiles(matrix: wire.Array, levels: Sequence[float]) -> list[list[float]]:
    """Of sorted columns: one row for each level, of values that do occur. No rows if there are no points."""
    if not len(matrix):
        return []
    ranks = np.rint(np.multiply(levels, len(matrix) - 1)).astype(np.int64)
    return matrix[ranks].tolist()


def _drawn(message: pb.Matrix, most: int) -> list[list[float]]:
    """In order of the first objective, and thinned evenly to `most`."""
    objectives = wire.read_matrix(message, "objectives")
    if not len(objectives):
        return []
    ranks = np.rint(np.linspace(0, len(objectives) - 1, min(len(objectives), most)))
    return objectives[np.argsort(objectives[:, 0])[ranks.astype(np.int64)]].tolist()


def _optional(message: Any, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None
