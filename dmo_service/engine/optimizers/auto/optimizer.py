"""Learns a model from the latest results, searches on it, and hands out what promises most."""

import numpy as np

from dmo_client.auto import Auto
from dmo_service.engine.advantage import pick_greedily
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.auto import moves
from dmo_service.engine.optimizers.auto.credit import Credit
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.stragglers import Stragglers
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.points import FROM_OPTIMIZER, FROM_PREDICTOR, NO_SLOT, Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.surrogate.descent import descend, make_feasible
from dmo_service.engine.surrogate.surrogate import Fit, Surrogate
from dmo_service.engine.thinning import spread_evenly

DESCEND, STRETCH, BLEND, SMOOTH, DIFFER, EXTEND, PROBE, JUMP, CATCH_UP = range(9)


class AutoOptimizer(Optimizer[Auto]):
    options_type = Auto
    saved = ("_elite", "_stragglers", "_recent", "_fresh", "_queue", "_reach", "_credit", "_surrogate")

    def __init__(self, setup: Setup, options: Auto) -> None:
        super().__init__(setup, options)
        self._surrogate = Surrogate(setup, setup.space.size)
        self._credit = Credit(np.array([0.1, 0.06, 0.03, 0.05, 0.03, 0.08, 0.08, 0.07]))
        self._most = max(setup.population, min(3 * setup.population, 400))
        self._round = max(setup.population // 5, 5)
        self._clear()

    def start(self, environment: Environment, predicted: Candidates) -> None:
        self._clear()

    def _clear(self) -> None:
        self._elite: Elite | None = None
        self._recent = self._fresh = self.setup.no_points()
        self._stragglers = Stragglers(self._fresh)
        self._queue = Candidates.of(self._fresh.x)
        self._reach = 0.03 * np.sqrt(self.setup.space.size)

    def tell(self, points: Points) -> None:
        self._fresh = Points.join([self._fresh, points]) if len(self._fresh) else points
        if len(self._fresh) >= self._round:
            self._digest()

    def ask(self, count: int) -> Candidates:
        if len(self._queue) < count:
            self._queue = self._plan(self._digest(), max(count, self._round))
        asked, self._queue = self._queue[:count], self._queue[count:]
        return asked

    def population(self) -> Points:
        size, elite = self.setup.population, self._with_fresh()
        if elite.standing > size:
            return elite.points[spread_evenly(elite.columns.T[: elite.standing], size)]
        return elite.points[: max(elite.standing, 30 * size // 100, 2)]

    def _with_fresh(self) -> Elite:
        if self._elite and not len(self._fresh):
            return self._elite
        points = Points.join([self._elite.points, self._fresh]) if self._elite else self._fresh
        return Elite.of(points, 50 * self.setup.population // 100 + 2, self._most)

    def _digest(self) -> Elite:
        fresh, before, elite = self._fresh, self._elite, self._with_fresh()
        if not len(fresh):
            return elite
        is_own = fresh.origin == FROM_OPTIMIZER
        is_move = is_own & (fresh.tag != CATCH_UP)
        if before and is_move.any():
            tags, gains = fresh.tag[is_move], before.gains(fresh)[is_move]
            self._credit.reward(tags, gains)
            descents = gains[tags == DESCEND]
            if len(descents):
                self._reach *= np.exp(2.0 * (np.mean(descents > 0) - 0.5))
                self._reach = min(max(self._reach, 0.005), 0.1 * np.sqrt(self.setup.space.size))
        if not is_own.all():
            is_lead = (fresh.origin == FROM_PREDICTOR) & (fresh.slot != NO_SLOT) & (fresh.slot < 33)
            self._stragglers.adopt(fresh[is_lead])
        self._stragglers.update(fresh[is_own & ~is_move], elite)
        self._recent = Points.join([self._recent, fresh])[-170:]
        self._elite, self._fresh, self._queue = elite, fresh[:0], self._queue[:0]
        return elite

    def _fit(self, elite: Elite) -> Fit:
        best = elite.points[:50]
        is_older = ~(best.objectives[:, :1] == self._recent.objectives[:, 0]).any(axis=1)
        known = Points.join([best[is_older], self._recent])
        lag = elite.lag(known.objectives)
        return self._surrogate.fit(
            known.x, known.objectives, known.constraints, lag / (1 + np.sort(lag)[len(lag) // 2])
        )

    def _plan(self, elite: Elite, count: int) -> Candidates:
        setup, space, rng = self.setup, self.setup.space, self.setup.rng
        fit = self._fit(elite)
        gradients = fit.model.linearise(elite.points.x[:20])[1]
        self._surrogate.metric.learn(gradients.reshape(-1, space.size))

        behind, slots, setbacks = self._stragglers.starts(count // 3)
        quotas = self._credit.quotas(count - len(behind), rng)
        sizes = (quotas * np.array([1.5, 2, 3, 1.5, 4, 1, 1, 1])).astype(np.int64)
        slides = int(sizes[STRETCH] * 0.4)
        starts = np.concatenate(
            [
                behind,
                moves.smooth(elite, sizes[DESCEND], rng),
                moves.extend(elite, sizes[STRETCH] - slides, rng),
                moves.slide(
                    elite, gradients[:, : setup.objectives] * fit.unit[: setup.objectives, None], slides, rng
                ),
            ]
        )
        reach = self._reach * np.exp(0.5 * rng.standard_normal(len(starts)))
        reach[: len(behind)] = 0.03 * np.sqrt(space.size) * 0.4**setbacks
        parts = [
            descend(
                fit,
                space.repair(starts[:, : space.size]),
                starts[:, space.size :],
                elite.frame.span,
                reach,
                setup,
                4,
            )
            if len(starts)
            else starts[:, : space.size],
            moves.blend(elite, sizes[BLEND], rng)[:, : space.size],
            moves.smooth(elite, sizes[SMOOTH], rng)[:, : space.size],
            moves.differ(elite, sizes[DIFFER], rng),
            moves.extend(elite, sizes[EXTEND], rng)[:, : space.size],
            moves.probe(elite, sizes[PROBE], rng),
            moves.jump(elite, sizes[JUMP], space, rng),
        ]
        x = make_feasible(fit, space.repair(np.concatenate(parts)), setup)
        tags = np.repeat([CATCH_UP, *range(CATCH_UP)], [len(behind), *sizes])
        objectives, violation = fit.outcome(x)
        advantage = elite.advantage(objectives) if elite.is_feasible else np.ones(len(x))
        advantage = np.where(violation > 0, np.minimum(advantage, 0) - violation, advantage)
        rows = pick_greedily(
            elite.frame.columns(objectives), advantage, tags, np.append(quotas, len(behind)), count, True
        )
        return Candidates.of(x[rows], np.append(slots, np.full(sizes.sum(), NO_SLOT))[rows], tags[rows])
