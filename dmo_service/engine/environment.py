"""The conditions of an environment, and the checks on a change that starts one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dmo_client.errors import InvalidArgument
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.state import Stateful, record

# A pause of a day in a feed of seconds must not throw forecasts to the ends of the space.
_SHORTEST_STEP, _LONGEST_STEP = 0.01, 10.0
_INTERVALS_REMEMBERED = 100


@record
@dataclass(frozen=True)
class Environment:
    """The conditions between two changes."""

    number: int
    context: Vector
    """In declared order and the user's units."""
    bounds: Matrix
    """(2, n): the lower and the upper bounds in force, in the user's units."""
    time: float | None
    """The user's seconds."""
    clock: float
    """Unit-free time for forecasts: it gains 1 for a change that comes after the usual interval."""


def context_vector(names: Sequence[str], context: Mapping[str, float]) -> Vector:
    for name, value in context.items():
        if name not in names:
            raise InvalidArgument(f"context: {name!r} is unknown; the problem declares {list(names)}")
        if not math.isfinite(value):
            raise InvalidArgument(f"context[{name!r}] is {value}; it must be a finite number")
    if missing := [name for name in names if name not in context]:
        raise InvalidArgument(f"context: missing {', '.join(map(repr, missing))}")
    return np.array([context[name] for name in names], float)


def check_time(time: float | None, previous: Environment | None) -> None:
    if time is not None and not math.isfinite(time):
        raise InvalidArgument(f"time is {time}; it must be a finite number of seconds")
    if previous is None:
        return
    if (time is None) != (previous.time is None):
        raise InvalidArgument(
            f"time is {time} but was {previous.time} at the last change; give it always or never"
        )
    if time is not None and previous.time is not None and time <= previous.time:
        raise InvalidArgument(f"time is {time}; it must be later than the last change's {previous.time}")


class Pace(Stateful):
    """Measures intervals between changes against the usual one."""

    saved = ("_usual", "_count")

    def __init__(self) -> None:
        self._usual = 0.0
        self._count = 0

    def step(self, before: float | None, now: float | None) -> float:
        """How much the clock gains. Without two distinct times, as for a detected change, it is 1."""
        if before is None or now is None or now == before:
            return 1.0
        interval = min(now - before, 1e300)
        step = min(max(interval / self._usual, _SHORTEST_STEP), _LONGEST_STEP) if self._count else 1.0
        self._count = min(self._count + 1, _INTERVALS_REMEMBERED)
        usual = self._usual or interval
        self._usual = usual + (min(interval, _LONGEST_STEP * usual) - usual) / self._count
        return step
