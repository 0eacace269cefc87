"""Methods from other packages, made to check what they hand over: the compiled code trusts every shape."""

from typing import Any, TypeVar, cast

import numpy as np

from dmo_client.methods import Method
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.points import NO_SLOT, Candidates, Points
from dmo_service.engine.predictors.base import Predictor

_Table = TypeVar("_Table", bound=Candidates)
_LABELS = ("slot", "tag", "origin")


class PlugInFault(Exception):
    """A plug-in broke its protocol. It is no `DmoError`, since the tracker may be half changed."""


def adapted(found: object, name: str, what: str) -> type[Any]:
    """The class that an entry point leads to, with checks, and with options that bear the entry's name."""
    base, checks = (Optimizer, _OptimizerChecks) if what == "optimizer" else (Predictor, _PredictorChecks)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise TypeError(f"{found!r} is not a subclass of dmo_service.extending.{base.__name__}")
    kind: Any = found
    if kind.__abstractmethods__:
        raise TypeError(f"{kind.__name__} lacks {', '.join(sorted(kind.__abstractmethods__))}")
    # A subclass of a built-in method inherits its options, whose name would lead back to the original.
    given = getattr(kind, "options_type", Method)
    options = type(given.__name__, (given,), {"name": name, "__module__": given.__module__})
    return type(kind.__name__, (checks, kind), {"options_type": options, "__module__": kind.__module__})


class _OptimizerChecks:
    def ask(self: Any, count: int) -> Candidates:
        return _checked(self, "ask", cast("Any", super()).ask(count), Candidates, count, count)

    def population(self: Any) -> Points:
        members = cast("Any", super()).population()
        return _checked(self, "population", members, Points, 1, self.setup.population)


class _PredictorChecks:
    def predict(self: Any, environment: Environment, last: Matrix) -> Candidates:
        predicted = cast("Any", super()).predict(environment, last.copy())
        return _checked(self, "predict", predicted, Candidates, len(last), len(last))

    def observe(self: Any, points: Points) -> Candidates | None:
        if (further := cast("Any", super()).observe(points)) is None:
            return None
        return _checked(self, "observe", further, Candidates, 0, self.setup.population)


def _checked(method: Any, call: str, points: object, kind: type[_Table], least: int, most: int) -> _Table:
    """A copy of `points` in the layout that the engine needs."""
    setup, who = method.setup, f"plug-in {method.options.name!r}"
    if not isinstance(points, kind):
        raise PlugInFault(f"{who}: {call} returned {type(points).__name__}, not {kind.__name__}")
    count = min(max(len(points), least), most)
    widths = {"x": setup.space.size, "objectives": setup.objectives, "constraints": setup.constraints.size}
    columns: dict[str, Any] = {}
    for name in kind.__dataclass_fields__:
        column = columns[name] = np.array(
            getattr(points, name), np.int64 if name in _LABELS else float, order="C"
        )
        shape = (count, widths[name]) if name in widths else (count,)
        if column.shape != shape:
            raise PlugInFault(f"{who}: {call} returned {name} of shape {column.shape}, not {shape}")
        if not np.isfinite(column).all():
            raise PlugInFault(f"{who}: {call} returned NaN or infinity in {name}")
    if ((columns["slot"] < NO_SLOT) | (columns["slot"] >= setup.population)).any():
        raise PlugInFault(f"{who}: {call} returned a slot outside 0 to {setup.population - 1}")
    try:
        method.save()  # or the first snapshot, much later, would be the one to find out
    except (AttributeError, TypeError) as error:
        raise PlugInFault(f"{who}: `saved` is wrong: {error}") from error
    return kind(**columns)
