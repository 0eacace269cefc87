"""Searching along each variable from one point, which is how the search leaves a local front."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.frame import Frame
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.moves import Moves
from dmo_service.engine.points import Points
from dmo_service.engine.space import SearchSpace
from dmo_service.engine.state import Stateful

_GRID, _VALLEYS, _REFINEMENTS = 8, 2, 2
_MOST_VARIABLES = 12
# The window of a fine grid, in ranges of a variable.
_NARROWEST, _WIDEST = 0.1, 0.4
_GRAFTS = 8
# A grid may cost this share of an environment's evaluations.
_AFFORDABLE = 0.1
# So few leaders after a change mean that the front is lost, and the sweep does not wait its turn.
_FEW_LEADERS = 12
# A sweep has paid if it took its anchor this far ahead, in extents of the front.
_WORTHWHILE = 0.03
# In evaluations: the pause after a sweep that did not pay, which doubles with each further one.
_FIRST_PAUSE, _LONGEST_PAUSE = 300, 10_000


class Sweep(Stateful):
    """A grid along each variable, parabolas through its valleys, then all best values at once.

    A grid spans the whole range, or is fine and finds the next ripples. The kinds swap when one fails.
    """

    saved = (
        *("_anchor", "_frame", "_columns", "_samples", "_waiting", "_stage"),
        *("_pause", "_countdown", "_changes", "_spent", "_budget", "_is_new", "_is_fine"),
    )

    def __init__(self, space: SearchSpace) -> None:
        self._space = space
        self._anchor: Points | None = None
        self._frame: Frame | None = None
        self._columns: Indices = np.empty(0, np.int64)
        self._samples = np.empty((0, 3))  # a variable, its value, and the score there: below 0 is better
        self._waiting = np.empty((0, space.size))
        self._stage = self._pause = self._changes = 0
        self._spent = self._budget = 0  # evaluations in this environment, and in the last
        self._is_new = self._is_fine = False
        self._countdown = _FIRST_PAUSE

    def start(self) -> None:
        self._anchor, self._waiting = None, self._waiting[:0]
        self._changes += 1
        self._spent, self._budget, self._is_new = 0, self._spent, True
        if self._changes == 2:  # nothing is known yet of what a change does
            self._pause, self._countdown, self._is_fine = 0, 0, False

    def count(self, evaluations: int) -> None:
        self._countdown -= evaluations
        self._spent += evaluations

    def learn(self, results: Points) -> None:
        if not (self._anchor and self._frame):
            return
        is_moved = np.abs(results.x - self._anchor.x) > 1e-12
        is_on_line = is_moved.sum(axis=1) == 1
        results, columns = results[is_on_line], is_moved[is_on_line].argmax(axis=1)
        change = self._frame.scaled(results.objectives) - self._frame.scaled(self._anchor.objectives)
        scores = change.mean(axis=1) + 2 * np.maximum(change.max(axis=1), 0) * (change.min(axis=1) < 0)
        scores = np.where(results.violation > self._anchor.violation, np.abs(scores) + 1, scores)
        values = results.x[np.arange(len(results)), columns]
        self._samples = np.concatenate([self._samples, np.column_stack([columns, values, scores])])

    def points(self, moves: Moves, most: int) -> Matrix:
        """The next points to evaluate, if any."""
        if not len(self._waiting):
            if self._anchor:
                self._waiting = self._follow_up(self._anchor.x[0], moves)
            elif self._is_due(moves.elite):
                self._waiting = self._begin(moves)
        asked, self._waiting = self._waiting[:most], self._waiting[most:]
        return asked

    def _is_due(self, elite: Elite) -> bool:
        is_lost, self._is_new = self._is_new and elite.leading < _FEW_LEADERS, False
        self._is_fine &= not is_lost
        cost = (_GRID - 1) * min(self._space.size, _MOST_VARIABLES)
        return (is_lost or self._countdown <= 0) and cost <= _AFFORDABLE * max(self._spent, self._budget)

    def _begin(self, moves: Moves) -> Matrix:
        space, rng, elite = self._space, moves.rng, moves.elite
        # The most central of a few, since at an end of the front one objective is blind.
        some = moves.parents(5)
        self._anchor = elite.points[some[elite.places[:, some].max(axis=0).argmin(keepdims=True)]]
        self._frame, self._stage = elite.frame, 0
        self._columns = rng.permutation(np.flatnonzero(~space.is_pinned))[:_MOST_VARIABLES]
        x = self._anchor.x[0]
        self._samples = np.column_stack([self._columns, x[self._columns], np.zeros(len(self._columns))])
        columns = np.repeat(self._columns, _GRID - 1)
        low, width = space.low[columns], (space.high - space.low)[columns]
        marks = np.tile(np.arange(1, _GRID), len(self._columns))
        values = low + (x[columns] - low + marks / _GRID * width) % width
        if self._is_fine:
            # Uneven marks, since even ones can fall in step with a ripple.
            window = _NARROWEST * (_WIDEST / _NARROWEST) ** rng.random() * width
            nearby = x[columns] + ((marks - rng.random(len(marks))) / (_GRID - 1) - 0.5) * window
            values = np.where(space.is_discrete[columns], values, nearby)
        return _on_lines(x, columns, values)

    def _follow_up(self, x: Vector, moves: Moves) -> Matrix:
        self._stage += 1
        best, columns, values, gain = x.copy(), [], [], 0.0
        for column in self._columns:
            line = self._samples[self._samples[:, 0] == column]
            along, first = np.unique(line[:, 1], return_index=True)
            scores = line[first, 2]
            if scores.min() < 0:
                best[column], gain = along[scores.argmin()], gain - scores.min()
            bottoms = _bottoms(along, scores) if not self._space.is_choice[column] else []
            columns += [column] * len(bottoms)
            values += bottoms
        rows = moves.parents(_GRAFTS if gain > _WORTHWHILE else 0)
        grafts = np.where(best != x, best, np.concatenate([x[None], moves.x[rows]]))[: len(rows) + (gain > 0)]
        has_rival = len(columns) > len(set(columns))
        if self._stage <= _REFINEMENTS and (gain > _WORTHWHILE or has_rival):
            return np.concatenate([grafts, _on_lines(x, np.array(columns, np.int64), np.array(values))])
        self._pause = 0 if gain > _WORTHWHILE else min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        self._anchor, self._countdown = None, self._pause
        self._is_fine ^= bool(gain <= _WORTHWHILE)
        return grafts


def _on_lines(x: Vector, columns: Indices, values: Vector) -> Matrix:
    points = np.tile(x, (len(columns), 1))
    points[np.arange(len(columns)), columns] = values
    return points


def _bottoms(along: Vector, scores: Vector) -> list[float]:
    """Where parabolas put the bottoms of the lowest valleys of a sampled line."""
    if len(along) < 3:
        return []
    padded = np.concatenate([[np.inf], scores, [np.inf]])
    valleys = np.flatnonzero((scores < padded[:-2]) & (scores <= padded[2:]))
    bottoms = []
    for valley in valleys[np.argsort(scores[valleys])][:_VALLEYS]:
        middle = min(max(valley, 1), len(along) - 2)
        (a, b, c), (fa, fb, fc) = along[middle - 1 : middle + 2], scores[middle - 1 : middle + 2]
        left, right = (fb - fa) / (b - a), (fc - fb) / (c - b)
        if right > left:
            bottoms.append((a + b) / 2 - left / (right - left) * (c - a) / 2)
        elif valley != middle:  # falling towards a bound
            bottoms.append(2 * along[valley] - b)
    return bottoms
