"""How a user describes a problem. Every type is frozen and checks itself."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict
from pydantic.dataclasses import dataclass

from dmo_client import limits

# Points travel as float64. Past this size, scaling to the unit cube and back could miss an integer.
_LARGEST_INTEGER = 10**14
_NO_EXTRAS = ConfigDict(extra="forbid")


def check_name(name: str) -> str:
    """Returns `name` if it can name a tracker, a variable or anything else."""
    if len(name) > limits.NAME_LENGTH:
        raise ValueError(f"name {name[:20]!r}... is longer than {limits.NAME_LENGTH} characters")
    if not name.strip():
        raise ValueError(f"name {name!r} is empty")
    if not name.isprintable():
        raise ValueError(f"name {name!r} holds a character that is not printable")
    return name


Name = Annotated[str, AfterValidator(check_name)]
_AS_TUPLE = AfterValidator(tuple)


def _check_unique(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"duplicate {what} {name!r}: it appears {count} times")


def _check_count(what: str, count: int, least: int, most: int) -> None:
    if not least <= count <= most:
        raise ValueError(f"{what}: expected {least} to {most}, got {count}")


def _check_range(name: str, low: float, high: float) -> None:
    if not math.isfinite(high - low):
        raise ValueError(f"variable {name!r} needs finite bounds, got {low} to {high}")
    if low > high:
        raise ValueError(f"variable {name!r} has its lower bound {low} above its upper bound {high}")


@dataclass(frozen=True, config=_NO_EXTRAS)
class Real:
    """A continuous variable. Both bounds are included, and they may be equal."""

    name: Name
    low: float
    high: float

    def __post_init__(self) -> None:
        _check_range(self.name, self.low, self.high)


@dataclass(frozen=True, config=_NO_EXTRAS)
class Integer:
    """A whole-number variable. Both bounds are included, and they may be equal."""

    name: Name
    low: int
    high: int

    def __post_init__(self) -> None:
        if max(abs(self.low), abs(self.high)) > _LARGEST_INTEGER:
            raise ValueError(
                f"variable {self.name!r} has bounds {self.low} to {self.high}, beyond {_LARGEST_INTEGER:.0e}"
            )
        _check_range(self.name, self.low, self.high)


@dataclass(frozen=True, config=_NO_EXTRAS)
class Choice:
    """One of several labels, in no order. In a matrix its column holds the option's index."""

    name: Name
    options: Annotated[Sequence[Name], _AS_TUPLE]

    def __post_init__(self) -> None:
        _check_count(f"options of {self.name!r}", len(self.options), 1, limits.CHOICE_OPTIONS)
        _check_unique(f"option of {self.name!r},", self.options)

    @property
    def low(self) -> int:
        return 0

    @property
    def high(self) -> int:
        return len(self.options) - 1


@dataclass(frozen=True, config=_NO_EXTRAS)
class Minimize:
    """An objective for which less is better."""

    name: Name


@dataclass(frozen=True, config=_NO_EXTRAS)
class Maximize:
    """An objective for which more is better."""

    name: Name


@dataclass(frozen=True, config=_NO_EXTRAS)
class Inequality:
    """A constraint that is met when its value is at most 0."""

    name: Name


@dataclass(frozen=True, config=_NO_EXTRAS)
class Equality:
    """A constraint that is met when its value is within `tolerance` of 0, in the constraint's own units."""

    name: Name
    tolerance: float

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < math.inf:
            raise ValueError(f"constraint {self.name!r} needs a finite tolerance >= 0, got {self.tolerance}")


Variable = Real | Integer | Choice
Objective = Minimize | Maximize
Constraint = Inequality | Equality


@dataclass(frozen=True, config=_NO_EXTRAS)
class Problem:
    """What is controlled, what is wanted, what must hold, and what is only measured (the context).

    The order of each list is the order of the columns in every matrix.
    """

    variables: Annotated[Sequence[Variable], _AS_TUPLE]
    objectives: Annotated[Sequence[Objective], _AS_TUPLE]
    constraints: Annotated[Sequence[Constraint], _AS_TUPLE] = ()
    context: Annotated[Sequence[Name], _AS_TUPLE] = ()

    def __post_init__(self) -> None:
        _check_count("variables", len(self.variables), 1, limits.VARIABLES)
        _check_count("objectives", len(self.objectives), 1, limits.OBJECTIVES)
        _check_count("constraints", len(self.constraints), 0, limits.CONSTRAINTS)
        _check_count("context values", len(self.context), 0, limits.CONTEXT_VALUES)
        # Records and exports put all four kinds side by side, so they share one namespace.
        _check_unique("name", [*self.column_names, *self.context])

    @property
    def signs(self) -> list[float]:
        """The factors that turn every objective into one to minimise."""
        return [-1.0 if isinstance(objective, Maximize) else 1.0 for objective in self.objectives]

    @property
    def column_names(self) -> list[str]:
        """The names of the variables, then the objectives, then the constraints."""
        return [
            column.name for part in (self.variables, self.objectives, self.constraints) for column in part
        ]

    def records(self, rows: Iterable[Sequence[float]]) -> list[dict[str, float | int | str]]:
        """Rows of the first `column_names` as dicts, with real ints and labels."""
        names = self.column_names
        records: list[dict[str, Any]] = [dict(zip(names, row, strict=False)) for row in rows]
        for variable in self.variables:
            for record in () if isinstance(variable, Real) else records:
                number = int(record[variable.name])
                record[variable.name] = variable.options[number] if isinstance(variable, Choice) else number
        return records
