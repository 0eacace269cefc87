"""The moves, and how a round is shared among them."""

from enum import IntEnum

import numpy as np

from dmo_service.engine.space import SearchSpace
from dmo_service.engine.state import Stateful


class Move(IntEnum):
    DESCEND = 0
    FILL = 1
    SMOOTH = 2
    EXTEND = 3
    DIFFER = 4
    JUMP = 5
    ROAM = 6
    PROBE = 7
    PURSUE = 8
    SHARE = 9
    STEP = 10


_WEIGHTS = {
    Move.DESCEND: 19,
    Move.FILL: 22,
    Move.SMOOTH: 9,
    Move.EXTEND: 6,
    Move.DIFFER: 12,
    Move.JUMP: 9,
    Move.ROAM: 9,
    Move.PROBE: 9,
    Move.PURSUE: 4,
    Move.SHARE: 4,
    Move.STEP: 15,
}
# Just after a change the whole front lies off to one side, and descent has this many times its weight.
_EARLY_ROUNDS, _EARLY_DESCENT = 2, 3
# By move. The others leave such a value as the parent has it.
SETS_MINUTE = np.isin(list(Move), [Move.FILL, Move.JUMP])
SETS_CHOICES = np.isin(list(Move), [Move.DIFFER, Move.JUMP, Move.SHARE])
# The moves that set choices weigh this many times more if all variables are choices.
_CHOICE_BONUS = 20
# Jumps weigh more where constraints bind. They seldom pay, but then open a new branch.
_BORDER_JUMPS = 2.5
_SMALLEST_BROOD = 0.1  # of a round


class Rota(Stateful):
    """A move costs time however few points it makes, so each saves up until it is owed a brood."""

    saved = ("_owed", "_rounds")

    def __init__(self, space: SearchSpace) -> None:
        self._weights = np.array([_WEIGHTS[move] for move in Move], float)
        self._weights[SETS_CHOICES] *= 1 + _CHOICE_BONUS * space.is_choice.mean()
        self._owed = np.zeros(len(Move))
        self.start()

    def start(self) -> None:
        self._rounds = 0

    def quotas(self, count: int, is_on_border: bool) -> list[int]:
        """How many of the next round's `count` points each move makes."""
        self._rounds += 1
        weights = self._weights.copy()
        weights[Move.DESCEND] *= _EARLY_DESCENT if self._rounds <= _EARLY_ROUNDS else 1
        weights[Move.JUMP] *= _BORDER_JUMPS if is_on_border else 1
        self._owed += count / weights.sum() * weights
        due = self._owed * (self._owed >= min(_SMALLEST_BROOD * count, self._owed.max()))
        quotas = np.diff(np.rint(due.cumsum() * (count / due.sum())), prepend=0)
        self._owed -= quotas
        return quotas.astype(np.int64).tolist()
