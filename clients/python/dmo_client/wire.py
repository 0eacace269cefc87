"""Conversions between the vocabulary and protobuf messages, shared by the client and the service."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from dmo_client.errors import DmoError, InvalidArgument
from dmo_client.outcome import Outcome
from dmo_client.problem import (
    Choice,
    Equality,
    Inequality,
    Integer,
    Maximize,
    Minimize,
    Problem,
    Real,
    Variable,
    check_name,
)
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc

Array = NDArray[np.float64]

SERVICE = rpc.DESCRIPTOR.services_by_name["TrackerService"].full_name
OUTCOME_TO_WIRE = {outcome: getattr(pb, f"OUTCOME_{outcome.name}") for outcome in Outcome}
OUTCOME_FROM_WIRE = {number: outcome for outcome, number in OUTCOME_TO_WIRE.items()}

_COLLECTION = "trackers/"
# A unary call's message travels in a header, and proxies limit those.
_LONGEST_MESSAGE = 600
_VALUES_TAG = bytes([pb.Matrix.VALUES_FIELD_NUMBER << 3 | 2])


def resource_name(name: str) -> str:
    return _COLLECTION + name


def tracker_name(resource: str) -> str:
    """The checked name in "trackers/NAME"."""
    name = resource.removeprefix(_COLLECTION)
    if name == resource:
        raise InvalidArgument(f"name is {resource[:200]!r}; it must start with {_COLLECTION!r}")
    with naming("tracker"):
        check_name(name)
    if "/" in name:
        raise InvalidArgument(f"tracker: name {name!r} must not hold '/'")
    return name


def addressee(request: rpc.TrackRequest) -> str:
    """The resource name of the tracker that a request is for; empty if it is for none."""
    operation = request.WhichOneof("operation")
    if operation == "open_tracker":
        return request.open_tracker.tracker.name
    return getattr(getattr(request, operation), "name", "") if operation else ""


def error_response(error: DmoError) -> rpc.TrackResponse:
    message = str(error)[:_LONGEST_MESSAGE]
    return rpc.TrackResponse(error=rpc.Error(code=error.code, message=message, retryable=error.retryable))


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Turns a failed conversion into an error that names the field."""
    try:
        yield
    except InvalidArgument:
        raise
    except ValidationError as error:
        raise InvalidArgument(f"{field}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InvalidArgument(f"{field}: {error}") from None


def write_matrix(message: pb.Matrix, matrix: Array) -> None:
    # Packed doubles are a tag, their length as a varint, and their bytes. Parsing that is far faster than
    # adding them one by one.
    values = np.ascontiguousarray(matrix, "<f8")
    message.MergeFromString(b"".join([_VALUES_TAG, _varint(values.nbytes), values.ravel().data]))
    message.columns = matrix.shape[1]


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def read_matrix(message: pb.Matrix, field: str) -> Array:
    """A new, writable array."""
    values, columns = np.array(message.values, np.float64), message.columns
    if columns == 0 and not len(values):
        return np.empty((0, 0))
    if columns <= 0 or len(values) % columns:
        raise InvalidArgument(f"{field}: {len(values)} values do not make rows of {columns} columns")
    return values.reshape(-1, columns)


def problem_to_wire(problem: Problem) -> pb.Problem:
    return pb.Problem(
        variables=[_variable_to_wire(variable) for variable in problem.variables],
        objectives=[
            pb.Objective(name=goal.name, maximize=isinstance(goal, Maximize)) for goal in problem.objectives
        ],
        constraints=[
            pb.Constraint(name=rule.name, equality_tolerance=getattr(rule, "tolerance", None))
            for rule in problem.constraints
        ],
        context=problem.context,
    )


def problem_from_wire(message: pb.Problem) -> Problem:
    with naming("problem"):
        return Problem(
            [_variable_from_wire(variable) for variable in message.variables],
            [Maximize(goal.name) if goal.maximize else Minimize(goal.name) for goal in message.objectives],
            [
                Equality(rule.name, rule.equality_tolerance)
                if rule.HasField("equality_tolerance")
                else Inequality(rule.name)
                for rule in message.constraints
            ],
            list(message.context),
        )


def _variable_to_wire(variable: Variable) -> pb.Variable:
    if isinstance(variable, Choice):
        return pb.Variable(name=variable.name, choice=pb.Choice(options=variable.options))
    bounds = pb.Range(low=variable.low, high=variable.high)
    if isinstance(variable, Integer):
        return pb.Variable(name=variable.name, integer=bounds)
    return pb.Variable(name=variable.name, real=bounds)


def _variable_from_wire(message: pb.Variable) -> Variable:
    match message.WhichOneof("kind"):
        case "real":
            return Real(message.name, message.real.low, message.real.high)
        case "integer":
            low, high = message.integer.low, message.integer.high
            if not (low.is_integer() and high.is_integer()):
                raise ValueError(f"integer variable {message.name!r} has bounds {low} to {high}")
            return Integer(message.name, int(low), int(high))
        case "choice":
            return Choice(message.name, list(message.choice.options))
    raise ValueError(f"variable {message.name!r} must be real, integer or choice")
