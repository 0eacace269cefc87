"""The predicted points of the current environment, and which of them still need an evaluator."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.directions import pair_off
from dmo_service.engine.points import FROM_PREDICTOR, NO_SLOT, Candidates
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

# A row's holder is the id of the batch that has it, or one of these.
_WAITING, _DONE = 0, -1
# When nothing works, candidates lie from a thousandth of the bounds to all of them away from the prediction.
_LOG_SCATTER = (-3.0, 0.0)


class Prediction(Stateful):
    """Hands out each predicted point until somebody has evaluated it."""

    saved = ("candidates", "_holder", "_queue", "_was_retried")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.start(Candidates.of(np.empty((0, setup.space.size))))

    def start(self, predicted: Candidates) -> None:
        self.candidates = predicted.proposed_by(FROM_PREDICTOR)
        self._holder = np.full(len(predicted), _WAITING)
        self._queue = np.arange(len(predicted))  # the rows not yet evaluated, next first
        self._was_retried = False

    def lead_with(self, x: Matrix) -> None:
        """Starts again with `x` as the first points. Each takes the slot of a near one that it replaces."""
        points, rows = self.candidates.x.copy(), np.arange(len(self.candidates))
        rows[: len(x)] = pair_off(x, points[: len(x)])
        points[: len(x)] = x
        self.start(self.candidates[rows].moved_to(points))

    def put_first(self, further: Candidates) -> None:
        rows = len(self.candidates) + np.arange(len(further))
        self.candidates = Candidates.join([self.candidates, further.proposed_by(FROM_PREDICTOR)])
        self._holder = np.concatenate([self._holder, np.full(len(further), _WAITING)])
        self._queue = np.concatenate([rows, self._queue])

    @property
    def is_exhausted(self) -> bool:
        return not len(self._queue)

    def lease(self, count: int, batch_id: int, overdue_id: int) -> Indices:
        """Up to `count` rows for a batch, taking back those held by batches up to `overdue_id`."""
        rows = self._queue[self._holder[self._queue] <= max(overdue_id, _WAITING)][:count]
        self._holder[rows] = batch_id
        return rows

    def settle(self, batch_id: int, told: Indices, all_failed: bool) -> None:
        """Ends a batch's lease. If it failed as a whole the evaluator was probably down, so try once more."""
        self._holder[self._holder == batch_id] = _WAITING
        if all_failed and not self._was_retried:
            self._was_retried = True
            return
        self._holder[told] = _DONE
        self._queue = self._queue[self._holder[self._queue] != _DONE]

    def amended_by(self, evaluated: Matrix) -> Matrix:
        """A population by slot: each distinct row of `evaluated` once, and elsewhere the prediction."""
        x, predicted = evaluated.copy(), self.candidates[self.candidates.slot != NO_SLOT]
        x[predicted.slot] = predicted.x
        slots = np.unique(evaluated, axis=0, return_index=True)[1]
        x[slots] = evaluated[slots]
        return x

    def scatter(self, count: int) -> Candidates:
        """Points near and far, for when there is no result to search from."""
        space, rng = self._setup.space, self._setup.rng
        around = self.candidates[rng.integers(len(self.candidates), size=count)]
        reach = 10 ** rng.uniform(*_LOG_SCATTER, (count, 1))
        return Candidates.of(around.x + reach * (space.sample(count, rng) - around.x), around.slot)
