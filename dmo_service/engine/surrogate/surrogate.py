"""Fitting a model to results: units, outliers, noise, and which constraints matter."""

from dataclasses import dataclass, replace

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.scale import median
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.surrogate.metric import Metric
from dmo_service.engine.surrogate.model import Model, Smoothness

_MOST_CONSTRAINTS = 8
_LARGEST_VALUE = 1e3
# Rows with outlying values, and the 30% that lag most, are fitted loosely.
_OUTLIER_DOUBT, _LAG_DOUBT, _LAG_QUANTILE = 0.01, 0.01, 0.7
# For each assumption: the factor by which a trial changes it, and its least and greatest value.
_TRIALS = {"noise": (10.0, 1e-10, 1.0), "length": (1.6, 0.7, 10.0), "floor": (3.0, 0.003, 3.0)}
_EAGER_FITS, _TRIAL_EVERY, _METRIC_EVERY = 24, 6, 2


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
    """Keeps what carries over from one fit to the next, and so across changes: the metric and the prior."""

    saved = ("metric", "prior", "_fits")

    def __init__(self, setup: Setup, inputs: int, prior: Smoothness) -> None:
        self._setup = setup
        self.metric, self.prior = Metric(inputs), prior
        self._fits = 0

    def fit(
        self, x: Matrix, objectives: Matrix, constraints: Matrix, focus: Matrix, lag: Vector | None = None
    ) -> Fit:
        """Rows come oldest first. A large `lag` marks a row as too far from the front to fit closely.

        The metric of later fits learns from the gradients at the points `focus`.
        """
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
        doubt = _OUTLIER_DOUBT * np.maximum(np.abs(values).max(axis=1) - 2, 0) ** 2
        if lag is not None:
            doubt += _LAG_DOUBT * np.maximum(lag - np.sort(lag)[int(_LAG_QUANTILE * len(lag))], 0) ** 2
        model = self._likeliest(x, values, doubt)
        if len(focus) and self._fits % (1 if self._fits < _EAGER_FITS else _METRIC_EVERY) == 0:
            self.metric.learn(model.linearise(focus)[1].reshape(-1, x.shape[1]))
        tolerance = declared.tolerance[chosen]
        least = np.where(declared.is_equality[chosen], -tolerance, -np.inf)
        low, high = (np.array([least, tolerance]) - origin[size:]) / unit[size:]
        error = median(np.abs(model.surprises[-len(x) // 3 :, size:]))
        return Fit(model, size, origin, unit, low, high, error)

    def _likeliest(self, x: Matrix, values: Matrix, doubt: Vector) -> Model:
        """Now and then changes one assumption, and keeps the change if it explains the results better."""
        model = Model(x, values, doubt, self.metric, self.prior)
        self._fits += 1
        turn, wait = divmod(self._fits, 1 if self._fits < _EAGER_FITS else _TRIAL_EVERY)
        if wait:
            return model
        name, (factor, least, most) = list(_TRIALS.items())[turn // 2 % len(_TRIALS)]
        value = getattr(self.prior, name) * (factor if turn % 2 else 1 / factor)
        if least <= value <= most:
            prior = replace(self.prior, **{name: value})
            rival = Model(x, values, doubt, self.metric, prior)
            if rival.misfit < model.misfit:
                model, self.prior = rival, prior
        return model
