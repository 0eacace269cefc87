"""Noticing changes that nobody announces, by evaluating the same points again and again."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

_MOST_SENTINELS = 10


class Detector(Stateful):
    """Compares the sentinels' objectives and constraints with their earlier values."""

    saved = ("sentinels", "baseline")

    def __init__(self, setup: Setup, batch_size: int) -> None:
        self._setup = setup
        self.count = min(_MOST_SENTINELS, max(1, batch_size // 10))
        self.sentinels = np.zeros((self.count, setup.space.size))
        self.baseline = np.full((self.count, setup.objectives + setup.constraints.size), np.nan)

    def start(self) -> None:
        """An announced change has begun an environment, perhaps with other bounds."""
        self.sentinels = self._setup.space.sample(self.count, self._setup.rng)
        self.baseline[:] = np.nan

    def resume(self, sentinels: Matrix, values: Matrix) -> None:
        """Takes over another release's sentinels, with their last values. It may have had more, or fewer."""
        self.start()
        count = min(self.count, len(sentinels))
        self.sentinels[:count], self.baseline[:count] = sentinels[:count], values[:count]

    def has_changed(self, sentinels: Indices, values: Matrix) -> bool:
        """Takes in results for those sentinels: objectives, then constraints, with NaN in failed rows."""
        changed = bool((np.abs(values - self.baseline[sentinels]) > 0).any())
        if changed:
            self.baseline[:] = np.nan
        self.baseline[sentinels] = np.where(np.isnan(values), self.baseline[sentinels], values)
        return changed
