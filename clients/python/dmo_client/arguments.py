"""Writing the caller's arguments into messages. What does not fit is an error naming the argument."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from dmo_client import wire
from dmo_client.errors import InvalidArgument
from dmo_client.methods import Method
from dmo_client.problem import Choice, Problem, Variable
from dmo_client.results import Recommendation, Values
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc

Bounds = Mapping[str, tuple[float, float] | tuple[str, str] | None]
Point = Recommendation | Values | ArrayLike


def write_fields(message: Message, **values: object) -> None:
    """Sets the fields whose value is not None."""
    for field, value in values.items():
        if value is not None:
            with wire.naming(f"{field} = {value!r}"):
                if isinstance(getattr(message, field), str) and not isinstance(value, str):
                    raise TypeError("must be a string")
                setattr(message, field, value)


def write_numbers(target: MutableMapping[str, float], field: str, values: Mapping[str, float] | None) -> None:
    with wire.naming(f"{field} must map names to numbers"):
        pairs = () if values is None else values.items()
    for name, value in pairs:
        with wire.naming(f"{field}[{name!r}] = {value!r}"):
            target[name] = float(value)


def write_bounds(request: rpc.ChangeRequest, bounds: Bounds, problem: Problem) -> None:
    variables = {variable.name: variable for variable in problem.variables}
    with wire.naming("bounds must map names to (low, high) or None"):
        pairs = bounds.items()
    for name, pair in pairs:
        with wire.naming(f"bounds[{name!r}] = {pair!r}"):
            if pair is None:
                request.restore_bounds.append(name)
            elif np.isscalar(pair):  # text too, whose letters would pass for the two ends
                raise TypeError(f"give (low, high); ({pair!r}, {pair!r}) pins the variable")
            else:
                ends = (_number(variables.get(name), end) for end in pair)
                request.bounds[name].low, request.bounds[name].high = ends


def write_method(message: pb.Method, field: str, method: Method | str | None) -> None:
    if isinstance(method, Method):
        message.name = method.name
        message.options.update(method.model_dump(mode="json", exclude_unset=True))
    elif isinstance(method, str):
        message.name = method
    elif method is not None:
        raise InvalidArgument(f"{field} = {method!r}: give a name, or options such as Kalman(order=2)")


def matrix(field: str, values: ArrayLike, rows: int | None, columns: int) -> wire.Array:
    """`values` with that shape. A flat list will do where only one row or one column is wanted."""
    with wire.naming(field):
        if np.iscomplexobj(values):
            raise TypeError("holds complex numbers")
        if isinstance(values, np.ma.MaskedArray):
            values = np.where(values.mask, np.nan, values.data)  # a masked value is a failed one
        array = np.asarray(values, float)
    if array.ndim == 1 and (columns == 1 or (columns > 1 and array.size in (0, columns))):
        array = array.reshape(-1, columns)
    if array.ndim != 2 or array.shape[1] != columns or rows not in (None, len(array)):
        expected = f"({'any' if rows is None else rows}, {columns})"
        raise InvalidArgument(f"{field}: expected shape {expected}, got {np.shape(values)}")
    return array


def split_results(results: Any) -> tuple[Any, Any]:
    """The objectives and the constraints, or None, in what an `evaluate` function returned."""
    if not isinstance(results, tuple):
        return results, None
    if len(results) != 2:
        raise InvalidArgument(f"evaluate returned {len(results)} things, not (objectives, constraints)")
    return results[0], results[1]


def result_matrices(
    problem: Problem, rows: int, objectives: ArrayLike, constraints: ArrayLike | None
) -> list[wire.Array]:
    """The objectives, and then the constraints if any are given."""
    matrices = [matrix("objectives", objectives, rows, len(problem.objectives))]
    if constraints is not None and (problem.constraints or np.size(constraints)):
        matrices.append(matrix("constraints", constraints, rows, len(problem.constraints)))
    return matrices


def write_results(
    request: rpc.TellRequest | rpc.ReportRequest,
    problem: Problem,
    rows: int,
    objectives: ArrayLike,
    constraints: ArrayLike | None,
) -> None:
    matrices = result_matrices(problem, rows, objectives, constraints)
    for message, values in zip((request.objectives, request.constraints), matrices, strict=False):
        wire.write_matrix(message, values)


def point(field: str, given: Point, problem: Problem) -> list[float]:
    """One row of variables, from a recommendation, its `values` or a row of `x`; or none if it has none."""
    if isinstance(given, Recommendation):
        return [] if given.status == "infeasible" else given.x.tolist()
    if not isinstance(given, Mapping):
        return matrix(field, given, 1, len(problem.variables))[0].tolist()
    row = []
    for variable in problem.variables:
        if variable.name not in given:
            raise InvalidArgument(f"{field}: missing {variable.name!r}")
        value = given[variable.name]
        with wire.naming(f"{field}[{variable.name!r}] = {value!r}"):
            row.append(_number(variable, value))
    return row


def _number(variable: Variable | None, value: Any) -> float:
    """An option may be given by its label or by its index."""
    if not isinstance(variable, Choice) or not isinstance(value, str):
        return float(value)
    if value not in variable.options:
        raise ValueError(f"{value!r} is not one of {list(variable.options)[:20]}")
    return float(variable.options.index(value))
