"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002)."""

import numpy as np

from dmo_client.methods import Nsga2
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import FLOAT, GENERATOR, INT, MATRIX, VECTOR, kernel
from dmo_service.engine.optimizers.elitist import ElitistOptimizer
from dmo_service.engine.points import Candidates
from dmo_service.engine.variation import mutate_polynomially


class Nsga2Optimizer(ElitistOptimizer[Nsga2]):
    options_type = Nsga2

    def ask(self, count: int) -> Candidates:
        options, space = self.options, self.setup.space
        return Candidates.of(
            _breed(
                self._members.x,
                count,
                options.crossover_rate,
                options.crossover_index,
                1.0 / space.size if options.mutation_rate is None else options.mutation_rate,
                space.low,
                space.high,
                self.setup.rng,
            )
        )


@kernel(MATRIX, INT, FLOAT, FLOAT, FLOAT, VECTOR, VECTOR, GENERATOR)
def _breed(
    parents: Matrix,
    count: int,
    crossover_rate: float,
    eta: float,
    mutation_rate: float,
    low: Vector,
    high: Vector,
    rng: np.random.Generator,
) -> Matrix:
    """Binary tournaments, simulated binary crossover and polynomial mutation."""
    children = np.empty((count + count % 2, parents.shape[1]))
    exponent = 1.0 / (eta + 1.0)
    for child in range(0, count, 2):
        # The parents are sorted by the crowded comparison, so the earlier of two wins.
        a = int(min(rng.random(), rng.random()) * len(parents))
        b = int(min(rng.random(), rng.random()) * len(parents))
        mates = rng.random() < crossover_rate
        for column in range(parents.shape[1]):
            first, second = parents[a, column], parents[b, column]
            # One draw makes three choices: whether to cross, which child gets which side, and the spread.
            u = 4 * rng.random()
            if mates and u < 2:
                side, u = (0.5, u) if u < 1 else (-0.5, u - 1)
                beta = (2 * u if u <= 0.5 else 1 / (2 - 2 * u)) ** exponent
                middle, reach = 0.5 * (first + second), side * beta * (first - second)
                first, second = middle + reach, middle - reach
            children[child, column], children[child + 1, column] = first, second
    mutate_polynomially(children, low, high, mutation_rate, rng)
    return children[:count]
