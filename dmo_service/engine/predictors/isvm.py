"""ISVM-DMOEA: a classifier trained on past Pareto sets sifts random points for the next population."""

import numpy as np

from dmo_client.methods import Isvm
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.predictors.incremental_svm import IncrementalSvm
from dmo_service.engine.ranking import constrained_ranks
from dmo_service.engine.setup import Setup

# Of one environment. They are in slot order, so the first ones are spread over the whole front.
_MOST_POSITIVES = 200
# Gamma times the number of variables, narrowest kernel first. Squared distances grow with that number.
_SCALES = (64.0, 16.0, 4.0, 1.0)
_MOST_SEARCHED = 200
_SAMPLES_AT_ONCE = 1_000


class IsvmPredictor(Predictor[Isvm]):
    options_type = Isvm
    saved = ("classifier", "_sizes", "_until_search")

    def __init__(self, setup: Setup, options: Isvm) -> None:
        super().__init__(setup, options)
        self.classifier = IncrementalSvm(setup.space.size, options.c)
        self._sizes: list[int] = []  # how many samples each environment of the window gave
        self._until_search = 0

    def learn(self, lesson: Lesson) -> None:
        pareto_set = lesson.x[constrained_ranks(lesson.population, 0.0) == 0]
        distinct = np.sort(np.unique(pareto_set, axis=0, return_index=True)[1])
        positives = pareto_set[distinct[:_MOST_POSITIVES]]
        x = np.concatenate([positives, self._sample(len(positives))])
        labels = np.repeat([1.0, -1.0], len(positives))
        self._sizes.append(len(x))
        forget = self._sizes.pop(0) if len(self._sizes) > self.options.window else 0
        classifier = self.classifier
        if not self._until_search:
            classifier.gamma = self.options.gamma or self._grid_search(
                np.concatenate([classifier.x[forget:], x]), np.append(classifier.labels[forget:], labels)
            )
            self._until_search = self.options.window
        self._until_search -= 1
        classifier.update(x, labels, forget)

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        """The first N samples that are accepted; where there are too few, the least rejected fill up."""
        if not self._sizes:
            return Candidates.by_slot(last)
        size = self.setup.population
        budget = max(self.options.candidates, size)
        x, values = last[:0], np.empty(0)
        for drawn in range(0, budget, _SAMPLES_AT_ONCE):
            new = self._sample(min(_SAMPLES_AT_ONCE, budget - drawn))
            x, values = np.concatenate([x, new]), np.append(values, self.classifier.decision(new))
            kept = np.argsort(np.maximum(-values, 0.0), kind="stable")[:size]
            x, values = x[kept], values[kept]
            if np.count_nonzero(values >= 0) == size:
                break
        return Candidates.by_slot(x[np.argsort(-values, kind="stable")])

    def _sample(self, count: int) -> Matrix:
        """Uniform points. A pinned variable takes any value, or it alone would tell the classes apart."""
        space = self.setup.space
        low, high = np.where(space.is_pinned, 0.0, space.low), np.where(space.is_pinned, 1.0, space.high)
        return low + (high - low) * self.setup.rng.random((count, space.size))

    def _grid_search(self, x: Matrix, labels: Vector) -> float:
        """The gamma with the fewest mistakes in two-fold cross-validation; of equals, the narrowest."""
        size, rng = self.setup.space.size, self.setup.rng
        classes = [
            rng.permutation(np.flatnonzero(labels == label))[: _MOST_SEARCHED // 2] for label in (1, -1)
        ]
        folds = [np.concatenate([rows[fold::2] for rows in classes]) for fold in range(2)]

        def mistakes(gamma: float) -> int:
            count = 0
            for taught, tested in (folds, folds[::-1]):
                trial = IncrementalSvm(size, self.options.c, gamma)
                trial.update(x[taught], labels[taught])
                count += int(np.count_nonzero(trial.decision(x[tested]) * labels[tested] <= 0))
            return count

        gammas = [scale / size for scale in _SCALES]
        return min(gammas, key=mistakes) if len(folds[1]) else gammas[1]
