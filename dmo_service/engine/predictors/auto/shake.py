"""Scatter for the predicted population. A converged one has no spread left to follow a change with."""

import math

import numpy as np

from dmo_service.engine.arrays import Mask, Matrix
from dmo_service.engine.fragile import is_fragile
from dmo_service.engine.scale import median
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

# The share of points that are shaken; and the share when they are all that there is to learn from.
_SHARE, _PROBING_SHARE = 0.3, 0.6
# Fewer around a model's forecast, and around a good front that stands still.
_MODEL_SHARE, _SETTLED_SHARE = 0.15, 0.06
_SIZE = 0.7  # of the last error
# In ranges of a variable. A model needs only enough to go on learning what lies beside the Pareto set.
_FIRST_SIZE, _LEAST_SIZE, _MODEL_SIZE = 0.03, 0.002, 0.004
# Probes grow while this share of them does as well as unshaken points, and shrink if fewer do.
_SUCCESS, _LEAST_PROBE, _LARGEST_PROBE = 0.25, 1e-4, 0.06
_PROBE_RATE = 1.0


class Shake(Stateful):
    """As large as the last forecast's errors, and partly in their directions."""

    saved = ("_errors", "_probe")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._errors: Matrix | None = None  # None while probing
        self._probe = _FIRST_SIZE

    def learn(self, errors: Matrix) -> None:
        self._errors = errors

    def probe(self, success: float | None) -> None:
        """For when no search has shown the error."""
        self._errors = None
        if success is not None:
            self._probe *= math.exp(_PROBE_RATE * (min(success, 2 * _SUCCESS) / _SUCCESS - 1))
            self._probe = min(max(self._probe, _LEAST_PROBE), _LARGEST_PROBE)

    def probe_afresh(self) -> None:
        """Probes shrink to nothing while a system stands still, which says nothing of how it will move."""
        self._probe = _FIRST_SIZE

    def apply(self, x: Matrix, is_eligible: Mask, is_from_model: bool, is_settled: bool) -> Mask:
        """Shakes some eligible rows and all repeated ones, in place, and says which."""
        rng, errors = self._setup.rng, self._errors
        share = _PROBING_SHARE if errors is None else _SHARE
        if is_from_model or is_settled:
            share = _MODEL_SHARE if is_from_model else _SETTLED_SHARE
        is_shaken = (is_eligible & (rng.random(len(x)) < share)) | _is_repeat(x)
        noise = rng.standard_normal((np.count_nonzero(is_shaken), x.shape[1]))
        if is_from_model or errors is None:
            noise *= _MODEL_SIZE if is_from_model else self._probe
        else:
            noise *= max(_SIZE * float(median(np.abs(errors).ravel())), _LEAST_SIZE)
            noise += errors[rng.integers(len(errors), size=len(noise))] * rng.normal(
                0, _SIZE, (len(noise), 1)
            )
        x[is_shaken] += noise * ~is_fragile(x, self._setup.space)[is_shaken]
        return is_shaken


def _is_repeat(x: Matrix) -> Mask:
    keys = x @ np.sqrt(np.arange(2.0, x.shape[1] + 2))
    order, is_repeat = keys.argsort(kind="stable"), np.zeros(len(x), bool)
    is_repeat[order[1:]] = keys[order[1:]] == keys[order[:-1]]
    return is_repeat
