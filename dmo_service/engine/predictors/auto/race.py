"""Judging forecasts by how their points fare against each other."""

from collections.abc import Iterable

import numpy as np

from dmo_service.engine.advantage import advantage_over_others
from dmo_service.engine.arrays import Indices, Vector
from dmo_service.engine.frame import find_front
from dmo_service.engine.points import Points
from dmo_service.engine.state import Stateful

FORECASTS = ("keep", "shift", "drift", "autoregression", "recall", "model")


class Race(Stateful):
    """A forecast's skill is the mean rank of its points among all predicted ones, from 0 to 1."""

    saved = ("_skill", "leader")

    def __init__(self) -> None:
        self._skill = np.linspace(0.5, 0.6, len(FORECASTS))
        self.leader = 0

    def best_of(self, names: Iterable[str]) -> str:
        return max(names, key=lambda name: self._skill[FORECASTS.index(name)])

    def assign(self, entrants: list[int], slots: int, rng: np.random.Generator) -> Indices:
        """The forecast that fills each slot. The leader gets most, and each other a few early ones."""
        ranked = sorted(entrants, key=lambda entrant: -self._skill[entrant])
        self.leader = ranked[0]
        behind = self._skill[self.leader] - self._skill[ranked[1:]]
        counts = np.floor(slots * 0.05 * np.maximum(1 - 3 * behind, 0.2) + rng.random(len(behind))).astype(
            np.int64
        )
        probes = np.repeat(ranked[1:], counts)[: slots // 2]
        assigned = np.full(slots, self.leader)
        assigned[rng.permutation(min(3 * len(probes), slots))[: len(probes)]] = probes
        return assigned

    def judge(self, results: Points) -> int | None:
        """Takes results tagged with their forecasts. Names one that has clearly beaten the leader."""
        merit = _merit(results)
        ordered = np.sort(merit)
        ranks = (np.searchsorted(ordered, merit) + np.searchsorted(ordered, merit, "right")) / (
            2 * len(merit)
        )
        counts = np.bincount(results.tag, minlength=len(FORECASTS))
        score = np.bincount(results.tag, ranks, len(FORECASTS)) / np.maximum(counts, 1)
        self._skill += 0.5 * counts / (counts + 2) * (score - self._skill)
        winner = int(np.argmax(score))
        if winner == self.leader or not counts[self.leader] or score[winner] < 0.8:
            return None
        lead = np.median(merit[results.tag == winner]) - np.median(merit[results.tag == self.leader])
        return winner if lead > 0.1 else None


def _merit(results: Points) -> Vector:
    is_feasible = results.violation == 0
    merit = -1e7 - results.violation.clip(max=1e7)
    if is_feasible.any():
        objectives = results.objectives[is_feasible]
        merit[is_feasible] = advantage_over_others(find_front(objectives)[1].columns(objectives)).clip(max=1)
    return merit
