"""The client of dmo-service. See `connect`, and `dmo_client.aio` for asyncio."""

from dmo_client.client import Client, Tracker, connect
from dmo_client.errors import (
    Aborted,
    AlreadyExists,
    DataLoss,
    DmoError,
    FailedPrecondition,
    InvalidArgument,
    NoFeasiblePoint,
    NotFound,
    OutOfRange,
    ResourceExhausted,
    Unauthenticated,
    Unavailable,
)
from dmo_client.methods import Kalman, Keep, Method, Moead, Random
from dmo_client.outcome import Outcome
from dmo_client.problem import Choice, Equality, Inequality, Integer, Maximize, Minimize, Problem, Real
from dmo_client.results import Batch, Front, Recommendation, Settings, Status, TrackerInfo

__all__ = [
    "Aborted",
    "AlreadyExists",
    "Batch",
    "Choice",
    "Client",
    "DataLoss",
    "DmoError",
    "Equality",
    "FailedPrecondition",
    "Front",
    "Inequality",
    "Integer",
    "InvalidArgument",
    "Kalman",
    "Keep",
    "Maximize",
    "Method",
    "Minimize",
    "Moead",
    "NoFeasiblePoint",
    "NotFound",
    "OutOfRange",
    "Outcome",
    "Problem",
    "Random",
    "Real",
    "Recommendation",
    "ResourceExhausted",
    "Settings",
    "Status",
    "Tracker",
    "TrackerInfo",
    "Unauthenticated",
    "Unavailable",
    "connect",
]
