"""Results as JSON documents."""

from dataclasses import asdict
from typing import Any

from dmo_client import Front, Recommendation, TrackerInfo

Document = dict[str, Any]


def tracker(info: TrackerInfo) -> Document:
    document = asdict(info)
    for part in ("variables", "objectives", "constraints"):
        document["problem"][part] = [
            {"kind": type(item).__name__.lower(), **asdict(item)} for item in getattr(info.problem, part)
        ]
    return document


def conditions(front: Front) -> Document:
    fields = ("environment", "finished", "time", "event_id", "context")
    return {field: getattr(front, field) for field in fields}


def front(front: Front) -> Document:
    details = {"evaluations": front.evaluations, "reason": front.reason, "points": front.records()}
    return conditions(front) | details


def recommendation(point: Recommendation) -> Document:
    return {
        "status": point.status,
        "environment": point.environment,
        "values": None if point.status == "infeasible" else point.values,
        "objectives": point.objectives,
        "reason": point.reason,
    }
