"""Judging forecasts by how their points fare against each other."""

from collections.abc import Iterable

import numpy as np

from dmo_service.engine.advantage import lead_over
from dmo_service.engine.arrays import Indices, Vector
from dmo_service.engine.frame import find_front
from dmo_service.engine.points import Points
from dmo_service.engine.state import Stateful

# A point's tag is its forecast's place here. Until results tell, later ones are trusted more.
FORECASTS = ("keep", "polish", "shift", "drift", "trend", "model")
SHAKEN, NO_FORECAST = -1, -2

_PROBE_SHARE = 0.04
_RATE = 0.5
_BROAD_ENOUGH = 0.9
_CLOSE = 0.15
# To take over within an environment, a forecast needs this mean rank, and this lead in extents of the front.
_UPSET_RANK, _UPSET_LEAD = 0.75, 0.05


class Race(Stateful):
    """A forecast's skill is the mean rank of its points among all predicted ones, from 0 to 1."""

    saved = ("_skill", "leader")

    def __init__(self) -> None:
        self._skill = np.linspace(0.5, 0.6, len(FORECASTS))
        self.leader = FORECASTS[0]

    def best_of(self, names: Iterable[str]) -> str:
        return max(names, key=lambda name: self._skill[FORECASTS.index(name)])

    def is_close_to_leader(self, name: str) -> bool:
        return bool(self._skill[FORECASTS.index(name)] >= self._skill[FORECASTS.index(self.leader)] - _CLOSE)

    def assign(self, names: Iterable[str], slots: int, rng: np.random.Generator) -> Indices:
        """The forecast that fills each slot. The leader gets most, and each other a few early ones."""
        first, *rest = sorted(map(FORECASTS.index, names), key=lambda tag: -self._skill[tag])
        self.leader = FORECASTS[first]
        others = np.array(rest, np.int64)
        shares = _PROBE_SHARE * np.maximum(1 - 3 * (self._skill[first] - self._skill[others]), 0.2)
        probes = np.repeat(others, (slots * shares + rng.random(len(others))).astype(np.int64))[: slots // 2]
        assigned = np.full(slots, first)
        assigned[rng.permutation(min(3 * len(probes), slots))[: len(probes)]] = probes
        return assigned

    def judge(self, results: Points, front: Points, breadths: dict[str, float]) -> None:
        """Updates the skills. Good points are not enough: a forecast must be as broad as what was found."""
        counts, ranks = _mean_ranks(results.tag, _merit(results, front))
        for name, breadth in breadths.items():
            ranks[FORECASTS.index(name)] -= max(_BROAD_ENOUGH - breadth, 0)
        self._skill += _RATE * counts / (counts + 2) * (ranks - self._skill)

    def success_of_shaken(self, results: Points, front: Points) -> float | None:
        """The share of the shaken points that did as well as the leader's median one."""
        merit = _merit(results, front)
        shaken, plain = merit[results.tag == SHAKEN], merit[results.tag == FORECASTS.index(self.leader)]
        return float(np.mean(shaken >= np.median(plain))) if len(shaken) and len(plain) else None

    def trust_leader(self) -> None:
        self._skill[FORECASTS.index(self.leader)] = self._skill.max() + 0.01

    def judge_by_distance(self, misses: dict[str, float]) -> None:
        """For when nobody evaluated the forecasts: the nearest to what was then found ranks highest."""
        tags = [FORECASTS.index(name) for name in sorted(misses, key=misses.__getitem__)]
        self._skill[tags] += _RATE * (np.linspace(0.7, 0.3, len(tags)) - self._skill[tags])

    def is_upset(self, results: Points) -> bool:
        """Whether the first results show another forecast to be far better. That one then leads."""
        merit, leader = _merit(results, results[results.violation == 0]), FORECASTS.index(self.leader)
        counts, ranks = _mean_ranks(results.tag, merit)
        winner = int(np.argmax(ranks))
        if winner == leader or not counts[leader] or ranks[winner] < _UPSET_RANK:
            return False
        if np.median(merit[results.tag == winner]) - np.median(merit[results.tag == leader]) <= _UPSET_LEAD:
            return False
        self.leader = FORECASTS[winner]
        return True


def _mean_ranks(tags: Indices, merit: Vector) -> tuple[Indices, Vector]:
    ordered = np.sort(merit)
    ranks = (np.searchsorted(ordered, merit) + np.searchsorted(ordered, merit, "right")) / (2 * len(merit))
    counts = np.bincount(tags, minlength=len(FORECASTS))
    return counts, np.bincount(tags, ranks, len(FORECASTS)) / np.maximum(counts, 1)


def _merit(results: Points, front: Points) -> Vector:
    merit = np.zeros(len(results))
    if len(front):
        rows, frame = find_front(front.objectives, results.objectives)
        merit = lead_over(frame.columns(results.objectives), frame.columns(front.objectives[rows]))
    return np.where(results.violation == 0, merit, np.minimum(merit, 0) - 1 - results.violation.clip(max=1e7))
