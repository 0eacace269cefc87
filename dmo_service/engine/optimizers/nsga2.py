"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002)."""

import numpy as np

from dmo_client.methods import Nsga2
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.compiled import FLOAT, MATRIX, kernel
from dmo_service.engine.optimizers.elitist import ElitistOptimizer
from dmo_service.engine.points import Candidates
from dmo_service.engine.variation import mutate_polynomially

# Two for each tournament, and one for whether the winners mate.
_DRAWS_PER_PAIR = 5


class Nsga2Optimizer(ElitistOptimizer[Nsga2]):
    options_type = Nsga2

    def ask(self, count: int) -> Candidates:
        options, space, rng = self.options, self.setup.space, self.setup.rng
        draws = rng.random(((count + 1) // 2, _DRAWS_PER_PAIR + space.size))
        children = _breed(self._members.x, options.crossover_rate, options.crossover_index, draws)[:count]
        rate = 1.0 / space.size if options.mutation_rate is None else options.mutation_rate
        mutate_polynomially(children, space.low, space.high, rate, rng)
        return Candidates.of(children)


@kernel(MATRIX, FLOAT, FLOAT, MATRIX)
def _breed(parents: Matrix, crossover_rate: float, eta: float, draws: Matrix) -> Matrix:
    """Binary tournaments and simulated binary crossover: two children for each row of `draws`."""
    size = parents.shape[1]
    children, crossing = np.empty((2 * len(draws), size)), np.empty(size, np.int64)
    exponent = 1.0 / (eta + 1.0)
    for pair in range(len(draws)):
        # The parents are sorted by the crowded comparison, so the earlier of two wins.
        a = int(min(draws[pair, 0], draws[pair, 1]) * len(parents))
        b = int(min(draws[pair, 2], draws[pair, 3]) * len(parents))
        count = 0
        for column in range(size):
            children[2 * pair, column], children[2 * pair + 1, column] = (
                parents[a, column],
                parents[b, column],
            )
            # Listed without a branch, which would be mispredicted half the time.
            crossing[count] = column
            count += draws[pair, _DRAWS_PER_PAIR + column] < 0.5
        for place in range(count if draws[pair, 4] < crossover_rate else 0):
            column = crossing[place]
            # The same draw also says which child gets which side, and the spread.
            u = 4 * draws[pair, _DRAWS_PER_PAIR + column]
            side, u = 0.5 - int(u), u - int(u)
            beta = (2 * u if u <= 0.5 else 1 / (2 - 2 * u)) ** exponent
            first, second = parents[a, column], parents[b, column]
            middle, reach = 0.5 * (first + second), side * beta * (first - second)
            children[2 * pair, column], children[2 * pair + 1, column] = middle + reach, middle - reach
    return children
