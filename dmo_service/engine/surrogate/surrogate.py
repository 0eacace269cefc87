"""Fitting a model to results: units, outliers, noise, and which constraints matter."""

from dataclasses import dataclass

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.surrogate.metric import Metric
from dmo_service.engine.surrogate.model import Model

_MOST_CONSTRAINTS = 8
_LARGEST_VALUE = 1e3
_LEAST_NOISE, _MOST_NOISE = 1e-10, 1.0


@dataclass(frozen=True)
class Fit:
    """A model whose columns are the objectives and then some constraints, each in a unit of its own."""

    model: Model
    objectives: int
    origin: Vector
    unit: Vector
    low: Vector
    high: Vector
    """A modelled constraint is met between `low` and `high`."""
    error: Vector
    """What the model is typically off by in each of those."""

    def outcome(self, x: Matrix) -> tuple[Matrix, Vector]:
        """The expected objectives in the user's units, and a violation that is 0 if all seems feasible."""
        values, size = self.model.predict(x), self.objectives
        excess = np.maximum(values[:, size:] - self.high, self.low - values[:, size:])
        return self.origin[:size] + values[:, :size] * self.unit[:size], np.maximum(excess, 0).sum(axis=1)


class Surrogate(Stateful):
    """Keeps what carries over from one fit to the next, and so across changes: the metric and the noise."""

    saved = ("metric", "_noise", "_fits")

    def __init__(self, setup: Setup, inputs: int) -> None:
        self._setup = setup
        self.metric = Metric(inputs)
        self._noise = 1e-6
        self._fits = 0

    def fit(self, x: Matrix, objectives: Matrix, constraints: Matrix, lag: Vector | None = None) -> Fit:
        """Rows come oldest first. A large `lag` marks a row as too far from the front to fit closely."""
        declared, size = self._setup.constraints, objectives.shape[1]
        broken = np.count_nonzero(declared.excess(constraints), axis=0)
        chosen = np.argsort(-broken, kind="stable")[: min(np.count_nonzero(broken), _MOST_CONSTRAINTS)]
        values = np.concatenate([objectives, constraints[:, chosen]], axis=1)
        ordered = np.sort(values, axis=0)
        origin, tenth = ordered[len(x) // 2], len(x) // 10
        unit = ordered[-1 - tenth] - ordered[tenth]
        unit = np.where(unit > 0, unit, ordered[-1] - ordered[0])
        unit = np.where(unit > 0, unit, np.where(origin != 0, np.abs(origin), 1.0))
        values = np.clip(values - origin, -_LARGEST_VALUE * unit, _LARGEST_VALUE * unit) / unit
        doubt = 0.01 * np.maximum(np.abs(values).max(axis=1) - 2, 0) ** 2
        if lag is not None:
            doubt += 0.01 * np.maximum(lag - np.sort(lag)[int(0.7 * len(lag))], 0) ** 2
        model = self._likeliest(x, values, doubt)
        tolerance = declared.tolerance[chosen]
        least = np.where(declared.is_equality[chosen], -tolerance, -np.inf)
        low, high = (np.array([least, tolerance]) - origin[size:]) / unit[size:]
        error = np.median(np.abs(model.surprises[-len(x) // 3 :, size:]), axis=0) if len(chosen) else low
        return Fit(model, size, origin, unit, low, high, error)

    def _likeliest(self, x: Matrix, values: Matrix, doubt: Vector) -> Model:
        """Now and then tries more noise or less, and keeps it if that explains the results better."""
        model = Model(x, values, self._noise + doubt, self.metric)
        self._fits += 1
        every = 1 if self._fits < 12 else 5
        if self._fits % every == 0:
            noise = self._noise * (8.0 if self._fits // every % 2 else 1 / 8)
            if _LEAST_NOISE <= noise <= _MOST_NOISE:
                rival = Model(x, values, noise + doubt, self.metric)
                if rival.misfit < model.misfit:
                    model, self._noise = rival, noise
        return model
