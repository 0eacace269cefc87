"""What a tracker shares with its optimizer and its predictor."""

from dataclasses import dataclass

import numpy as np

from dmo_client.problem import Problem
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.constraints import Constraints
from dmo_service.engine.directions import reference_directions
from dmo_service.engine.points import Points
from dmo_service.engine.space import SearchSpace


@dataclass(frozen=True)
class Setup:
    """The tracker keeps all of this current, and saves it. A method only reads it and draws from `rng`."""

    space: SearchSpace
    constraints: Constraints
    directions: Matrix
    """(N, m): one for each slot of the population."""
    context_size: int
    rng: np.random.Generator
    """The only source of randomness. Do not draw from it in `__init__`."""

    @staticmethod
    def of(problem: Problem, population: int, seed: int) -> "Setup":
        return Setup(
            SearchSpace(problem),
            Constraints(problem),
            reference_directions(population, len(problem.objectives)),
            len(problem.context),
            # SFC64's whole state is a small array, which is saved like any other.
            np.random.Generator(np.random.SFC64(seed)),
        )

    @property
    def population(self) -> int:
        return len(self.directions)

    @property
    def objectives(self) -> int:
        return self.directions.shape[1]

    def no_points(self) -> Points:
        return Points.none(self.space.size, self.objectives, self.constraints.size)
