"""Noticing changes that nobody announces, by evaluating the same points again and again.

Every sentinel is in each batch twice. What differs between repeats is noise, so even the first batch of an
environment measures it, and no model of it has to outlive a change. A change is a step that is too large
for that noise, in some objective or constraint, between the sentinels' last few checks and all before them.
"""

import numpy as np
from scipy.special import chdtrc, stdtr

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.told import LARGEST_VALUE

_MOST_SENTINELS = 5
_ROWS_PER_SENTINEL = 12
# A step is looked for before each of this many checks, so that a faint one adds up.
_RECENT_CHECKS = 8
# The most that a check raises a false alarm under normal noise.
_SIGNIFICANCE = 5e-5
# A sentinel on the front is replaced after this many checks of an environment, and at each doubling.
_FIRST_RENEWAL = 16
_ROUNDING = 1e-12


class Detector(Stateful):
    """Even sentinels are random points, where a moving optimum shows most. Odd ones lie on the front.

    Only there does a moving constraint stand out from noise that grows with its value.
    """

    saved = ("sentinels", "latest", "_first_ids", "_origin", "_total", "_recent", "_checks", "_resolutions")

    def __init__(self, setup: Setup, batch_size: int) -> None:
        self._setup = setup
        points = min(max(batch_size // _ROWS_PER_SENTINEL, 1), _MOST_SENTINELS)
        columns = setup.objectives + setup.constraints.size
        self.count = 2 * points
        self.sentinels = np.zeros((self.count, setup.space.size))
        self.latest = np.full((self.count, columns), np.nan)
        self._first_ids = np.zeros(points, np.int64)  # of the batches that hold each sentinel
        self._origin = np.full((points, columns), np.nan)  # each one's first result
        # The count, the sum and the sum of squares of the results less their origin.
        self._total = np.zeros((3, points, columns))
        self._recent = np.zeros((3, _RECENT_CHECKS, points, columns))  # over the last 1, 2, ... checks
        self._checks = 0
        # The least gap between two repeats, in this environment and in the last.
        self._resolutions = np.full((2, columns), np.inf)

    def start(self, last: Matrix) -> None:
        """Picks the sentinels of a new environment. `last` is the population that the last one ended with."""
        points = self._setup.space.sample(len(self._origin), self._setup.rng)
        points[1::2] = last[self._setup.rng.integers(len(last), size=len(points) // 2)]
        self._replace(np.arange(len(points)), points, 0)
        self._checks = 0
        self._resolutions = np.stack([np.full_like(self._resolutions[0], np.inf), self._resolutions[0]])

    def resume(self, sentinels: Matrix, values: Matrix) -> None:
        """Takes over another release's sentinels, with their last values. It may have had more, or fewer."""
        count = min(self.count, len(sentinels))
        self.sentinels[:count] = sentinels[:count]
        self.has_changed(0, np.arange(count), values[:count])

    def has_changed(self, batch_id: int, rows: Indices, values: Matrix) -> bool:
        """Takes in results for those rows of a batch: objectives, then constraints, NaN in failed rows."""
        results = np.full_like(self.latest, np.nan)
        results[rows] = values
        results[np.repeat(batch_id < self._first_ids, 2)] = np.nan
        self.latest = np.where(np.isnan(results), self.latest, results)
        self._record(results.clip(-LARGEST_VALUE, LARGEST_VALUE).reshape(len(self._origin), 2, -1))
        return self._least_p_value() < _SIGNIFICANCE

    def worn_out(self) -> Indices:
        """After a check, the sentinels that have only ever failed, or that the front may have left."""
        is_worn = np.isnan(self._origin[:, 0]) & (self._checks % _RECENT_CHECKS == 2)
        on_front = len(is_worn) // 2
        if on_front and self._checks >= _FIRST_RENEWAL and self._checks.bit_count() == 1:
            is_worn[2 * (self._checks.bit_length() % on_front) + 1] = True
        return np.flatnonzero(is_worn)

    def renew(self, worn: Indices, population: Matrix, next_batch_id: int) -> None:
        chosen = self._setup.rng.integers(len(population), size=len(worn))
        self._replace(worn, population[chosen], next_batch_id)

    def _replace(self, which: Indices, points: Matrix, first_id: int) -> None:
        for rows in (2 * which, 2 * which + 1):
            self.sentinels[rows], self.latest[rows] = points, np.nan
        self._first_ids[which], self._origin[which] = first_id, np.nan
        self._total[:, which] = self._recent[:, :, which] = 0.0

    def _record(self, results: Matrix) -> None:
        """`results` is (sentinels, 2, columns), with NaN where there is none."""
        first, second = results[:, 0], results[:, 1]
        self._origin = np.where(np.isnan(self._origin), np.fmin(first, second), self._origin)
        is_known = ~np.isnan(results)
        offsets = np.where(is_known, results - self._origin[:, None], 0.0)
        sums = np.stack([is_known, offsets, offsets**2]).sum(axis=2)
        self._total += sums
        self._recent[:, 1:] = self._recent[:, :-1] + sums[:, None]
        self._recent[:, 0] = sums
        self._checks += 1
        gaps = np.abs(first - second)
        self._resolutions[0] = np.minimum(self._resolutions[0], np.where(gaps > 0, gaps, np.inf).min(axis=0))

    def _least_p_value(self) -> float:
        """Student's test for each sentinel, joined by Fisher's method; Bonferroni's for steps and columns."""
        # The sums before and after each possible step: (2, checks, sentinels, columns).
        counts, sums, squares = np.stack([self._total[:, None] - self._recent, self._recent], axis=1)
        freedom = counts.sum(axis=0) - 2
        is_testable = counts.all(axis=0) & (freedom > 0)
        counts, freedom = np.maximum(counts, 1), np.maximum(freedom, 1)
        means = sums / counts
        scatter = np.maximum(squares - sums * means, 0.0)
        # A sensor that reads in steps may repeat itself for a while, and that is no proof of no noise.
        resolution = np.nan_to_num(self._resolutions.min(axis=0), posinf=0.0)
        least = np.fmax(resolution / 2, _ROUNDING * np.abs(self._origin)) ** 2
        variance = np.maximum(scatter.sum(axis=0) / freedom, least)
        # So one wild result, or noise that has just grown, speaks against itself.
        recent_variance = np.maximum(variance, scatter[1] / np.maximum(counts[1] - 1, 1))
        error = np.sqrt(variance / counts[0] + recent_variance / counts[1])
        t = np.abs(means[1] - means[0]) / np.maximum(error, 1e-200)
        p = np.where(is_testable, 2 * stdtr(freedom, -t), 1.0)
        evidence = -2 * np.log(np.maximum(p, 1e-300)).sum(axis=1)
        joined = chdtrc(2 * np.maximum(is_testable.sum(axis=1), 1), evidence)
        return float(joined.min()) * max(int(is_testable.any(axis=1).sum()), 1)
