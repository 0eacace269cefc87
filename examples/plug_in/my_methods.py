"""A predictor, an optimizer and a problem that plug in. `pip install` this folder beside dmo-service."""

import numpy as np
from pydantic import Field

from dmo_client import Minimize, Problem, Real
from dmo_service.extending import (
    Benchmark,
    Candidates,
    ConstrainedMethod,
    ElitistOptimizer,
    Method,
    Predictor,
)


class Trend(Method):
    name = "trend"
    gain: float = Field(default=1.0, ge=0, le=2)


class TrendPredictor(Predictor[Trend]):
    """Moves the population as its centre moved last time."""

    options_type = Trend
    saved = ("centres",)

    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.centres = []

    def learn(self, lesson):
        self.centres = [*self.centres[-1:], lesson.x.mean(axis=0)]

    def predict(self, environment, last):
        step = self.centres[-1] - self.centres[0] if self.centres else 0
        return Candidates.by_slot(last + self.options.gain * step)


class JitterOptimizer(ElitistOptimizer[ConstrainedMethod]):
    """Shakes a few variables of the best points so far."""

    options_type = ConstrainedMethod

    def ask(self, count):
        rng = self.setup.rng
        parents = rng.choice(self.population().x, count)
        moves = rng.random(parents.shape) < 0.2
        return Candidates.of(parents + moves * rng.normal(0, 0.2, parents.shape))


class Orbit(Benchmark):
    """The best values of b and c go round a circle."""

    problem = Problem([Real("a", 0, 1), Real("b", -2, 2), Real("c", -2, 2)], [Minimize("f"), Minimize("g")])

    def __init__(self, speed: float = 0.3):
        self.speed = speed

    def evaluate(self, x, change):
        a, b, c = x.T
        miss = np.hypot(b - np.cos(self.speed * change), c - np.sin(self.speed * change))
        return np.column_stack([a + miss, 1 - a + miss]), np.empty((len(x), 0))

    def front(self, change):
        return np.linspace([0, 1], [1, 0], 1000)
