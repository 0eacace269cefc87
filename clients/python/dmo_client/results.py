"""What the service answers with. Every array is the caller's own."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dmo_client.errors import NoFeasiblePoint
from dmo_client.outcome import Outcome
from dmo_client.problem import Problem
from dmo_client.wire import Array

Values = dict[str, float | int | str]


@dataclass(frozen=True, kw_only=True, eq=False)
class _PointsInEnvironment:
    x: Array
    """One row for each point and one column for each variable. A `Choice` column holds the option's index."""
    context: dict[str, float]
    time: float | None
    event_id: str | None
    narrowed: dict[str, tuple[float, float]]
    """Those of `bounds` that are not the declared ones."""
    problem: Problem = field(repr=False)

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The bounds in force, for every variable."""
        declared = {variable.name: (variable.low, variable.high) for variable in self.problem.variables}
        return {**declared, **self.narrowed}

    def __len__(self) -> int:
        return len(self.x)

    def records(self) -> list[Values]:
        """The points as dicts by name, with real ints and labels."""
        return self.problem.records(self.x.tolist())


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch(_PointsInEnvironment):
    """Points to evaluate under this context, most useful first. Index it to tell only some rows."""

    id: int
    environment: int
    outcome: Outcome
    """What became of the request that this batch answers."""
    rows: NDArray[np.int64] | None = field(default=None, repr=False)
    """Which rows of the whole batch these are; None for all."""
    tracker_uid: str = field(repr=False)
    checksum: int = field(repr=False)

    @property
    def stale(self) -> bool:
        """Whether the results just told were for an earlier environment than this batch's."""
        return self.outcome in (Outcome.STALE, Outcome.CHANGE_DETECTED)

    def __getitem__(self, rows: slice | ArrayLike) -> "Batch":
        index: Any = rows
        chosen = np.atleast_1d(np.arange(len(self))[index])
        return replace(self, x=self.x[chosen], rows=chosen if self.rows is None else self.rows[chosen])


@dataclass(frozen=True, kw_only=True, eq=False)
class Front(_PointsInEnvironment):
    """The feasible, non-dominated points evaluated in one environment."""

    environment: int | None
    """None before the first change."""
    objectives: Array
    constraints: Array
    reason: str | None
    """Why there are no points, if there are none."""
    evaluations: int
    finished: bool
    """Whether the environment has ended, so that this front is final."""

    def records(self) -> list[Values]:
        """The points as dicts by name: variables, objectives and constraints."""
        return self.problem.records(np.hstack([self.x, self.objectives, self.constraints]).tolist())


@dataclass(frozen=True, kw_only=True, eq=False)
class Recommendation:
    """One point to apply."""

    status: Literal["evaluated", "predicted", "infeasible"]
    """A predicted point has not been checked against constraints or limits."""
    environment: int
    objectives: dict[str, float] | None
    """None unless the point has been evaluated."""
    reason: str | None
    """Why there is no point, if there is none."""
    _x: Array
    _problem: Problem = field(repr=False)

    @property
    def x(self) -> Array:
        if self.status == "infeasible":
            raise NoFeasiblePoint(self.reason)
        return self._x

    @property
    def values(self) -> Values:
        """The variables by name. Raises `NoFeasiblePoint` if there is no point."""
        return self._problem.records([self.x.tolist()])[0]


@dataclass(frozen=True, kw_only=True)
class Status:
    """How tracking is going."""

    environment: int | None
    """None before the first change."""
    revision: int
    """How many mutations have been applied."""
    evaluations: int
    """Results received in the current environment. `failed` and `feasible` count among these."""
    failed: int
    feasible: int
    total_evaluations: int
    leading_forecast: str
    """What the predictor now relies on most."""
    prediction_error: float | None
    """How far the last judged prediction was from what evaluation then found, as a share of the bounds."""
    front_lost: bool

    @property
    def failed_share(self) -> float | None:
        return self.failed / self.evaluations if self.evaluations else None

    @property
    def feasible_share(self) -> float | None:
        return self.feasible / self.evaluations if self.evaluations else None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A tracker's settings, with every default resolved."""

    optimizer: str
    optimizer_options: dict[str, Any]
    predictor: str
    predictor_options: dict[str, Any]
    population: int
    batch_size: int
    seed: int
    detect_changes: bool
    retention: int


@dataclass(frozen=True, kw_only=True)
class TrackerInfo:
    name: str
    uid: str
    problem: Problem
    hosted_problem: str | None
    settings: Settings
    status: Status
