"""Noticing that a system stands still, so that a small budget is not spent on looking for its motion."""

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.frame import find_front
from dmo_service.engine.points import Points
from dmo_service.engine.state import Stateful

# A change or a gain below this, in extents of the results, is not worth a thinner front.
_SLIGHT = 0.003
# Remembered values follow new ones at this rate, so that a creep adds up until it shows.
_RATE = 0.2
# The largest shares of the repeated points that may have changed, and of the shaken ones that may have won.
_MOST_CHANGED, _MOST_WINNERS = 0.25, 0.1
_LEAST_ON_FRONT = 0.5
# After a move the front takes this many changes to catch up, however still the system stands meanwhile.
_CATCHING_UP = 30
_MOST_ROWS = 200  # all pairs are compared


class Stillness(Stateful):
    """Remembers a point for each slot, and its results."""

    saved = ("is_still", "is_settled", "_wait", "_x", "_values")

    def __init__(self) -> None:
        self.is_still = False  # repeated points gave what they gave before
        self.is_settled = False  # and nothing better was found
        self._wait = 0
        self._x = self._values = np.empty((0, 0))

    def start_from(self, population: Points) -> None:
        self.is_still = self.is_settled = False
        self._x, self._values = population.x.copy(), _values_of(population)

    def judge(self, plain: Points, shaken: Points) -> None:
        values, before = _values_of(plain), self._values[plain.slot]
        is_repeat = np.abs(plain.x - self._x[plain.slot]).max(axis=1) < 1e-12
        has_changed = (np.abs(values - before) > _SLIGHT * np.ptp(self._values, axis=0)).any(axis=1)
        has_moved = is_repeat.any() and has_changed[is_repeat].mean() > _MOST_CHANGED
        self._wait = _CATCHING_UP if has_moved else max(self._wait - 1, 0)
        self.is_still = bool(is_repeat.any()) and not self._wait
        self.is_settled = self.is_still and _holds_out(plain[:_MOST_ROWS], shaken[:_MOST_ROWS])
        self._x[plain.slot] = plain.x
        self._values[plain.slot] = np.where(is_repeat[:, None], before + _RATE * (values - before), values)


def _values_of(points: Points) -> Matrix:
    return np.hstack([points.objectives, points.constraints])


def _holds_out(plain: Points, shaken: Points) -> bool:
    """Whether the plain points make a good front, and few shaken ones are clearly better than a member."""
    count = len(plain)
    plain, rivals = plain[plain.violation == 0], shaken[shaken.violation == 0]
    if not len(plain):
        return False
    rows, frame = find_front(plain.objectives)
    if len(rows) < _LEAST_ON_FRONT * count:
        return False
    ours, theirs = frame.columns(plain.objectives[rows]), frame.columns(rivals.objectives)
    margins = (ours[:, None] - theirs[:, :, None]).min(axis=0).max(axis=1)
    return int(np.count_nonzero(margins > _SLIGHT)) <= _MOST_WINNERS * len(shaken)
