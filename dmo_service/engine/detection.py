"""Noticing changes that nobody announces, by evaluating the same points again and again."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

_MOST_SENTINELS = 10


class Detector(Stateful):
    """Compares the sentinels' objectives and constraints with their earlier values."""

    saved = ("sentinels", "_baseline")

    def __init__(self, setup: Setup, batch_size: int) -> None:
        self._setup = setup
        self.count = min(_MOST_SENTINELS, max(1, batch_size // 10))
        self.sentinels = np.zeros((self.count, setup.space.size))
        self._baseline = np.full((self.count, setup.objectives + setup.constraints.size), np.nan)

    def start(self) -> None:
        """An announced change has begun an environment, perhaps with other bounds."""
        self.sentinels = self._setup.space.sample(self.count, self._setup.rng)
        self._baseline[:] = np.nan

    def has_changed(self, sentinels: Indices, values: Matrix) -> bool:
        """Takes in results for those sentinels: objectives, then constraints, with NaN in failed rows."""
        changed = bool((np.abs(values - self._baseline[sentinels]) > 0).any())
        if changed:
            self._baseline[:] = np.nan
        self._baseline[sentinels] = np.where(np.isnan(values), self._baseline[sentinels], values)
        return changed
