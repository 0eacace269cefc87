"""Other libraries' MOEA/D and NSGA-II, evaluating whole batches. They need the `peers` extra."""

from collections.abc import Callable

import numpy as np
import pygmo
import pymoors
from pymoo.algorithms.moo.dnsga2 import DNSGA2
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions

from benchmarks.speed.workload import Run, Size
from dmo_client.wire import Array
from dmo_service.problems.dispatch.model import Context, Dispatch


class _ForPymoo(Problem):
    def __init__(self, size: Size) -> None:
        super().__init__(n_var=size.variables, n_obj=size.objectives, xl=0.0, xu=1.0)
        self._size = size

    def _evaluate(self, x: Array, out: dict[str, Array], *_: object, **__: object) -> None:
        out["F"] = self._size.evaluate(x)


class _ForPygmo:
    def __init__(self, size: Size) -> None:
        self._size = size

    def batch_fitness(self, x: Array) -> Array:
        return self._size.evaluate(x.reshape(-1, self._size.variables)).ravel()

    fitness = batch_fitness

    def get_nobj(self) -> int:
        return self._size.objectives

    def get_bounds(self) -> tuple[Array, Array]:
        return np.zeros(self._size.variables), np.ones(self._size.variables)


def pymoo(size: Size, optimizer: str, eliminate_duplicates: bool = True) -> Run:
    if optimizer == "moead":
        algorithm = MOEAD(get_reference_directions("uniform", size.objectives, n_points=size.population))
    else:
        algorithm = NSGA2(size.population, eliminate_duplicates=eliminate_duplicates)
    return lambda: minimize(_ForPymoo(size), algorithm, ("n_gen", size.generations), seed=1)


def pagmo(size: Size, optimizer: str) -> Run:
    algorithm = (pygmo.moead_gen if optimizer == "moead" else pygmo.nsga2)(gen=size.generations, seed=1)
    algorithm.set_bfe(pygmo.bfe(pygmo.member_bfe()))
    population = pygmo.population(_ForPygmo(size), size.population, seed=1)
    return lambda: pygmo.algorithm(algorithm).evolve(population)


def moors(size: Size) -> Run:
    return pymoors.Nsga2(
        sampler=pymoors.RandomSamplingFloat(min=0, max=1),
        crossover=pymoors.SimulatedBinaryCrossover(distribution_index=15),
        mutation=pymoors.GaussianMutation(gene_mutation_rate=1 / size.variables, sigma=0.05),
        fitness_fn=size.evaluate,
        num_vars=size.variables,
        population_size=size.population,
        num_offsprings=size.population,
        num_iterations=size.generations,
        verbose=False,
        seed=1,
    ).run


class _PenalisedDispatch(Problem):
    """DNSGA2 takes no constraints."""

    def __init__(self, plant: Dispatch, context: Context) -> None:
        low, high = np.array([(variable.low, variable.high) for variable in plant.problem.variables]).T
        super().__init__(n_var=len(low), n_obj=2, xl=low, xu=high)
        self.plant, self.context = plant, context

    def _evaluate(self, x: Array, out: dict[str, Array], *_: object, **__: object) -> None:
        objectives, constraints = self.plant.evaluate(x, self.context)
        out["F"] = objectives * (1 + constraints.clip(0).sum(axis=1, keepdims=True))


def dnsga2_step(plant: Dispatch, first: Context) -> Callable[[Context], None]:
    """A function that runs five generations under a new context."""
    problem = _PenalisedDispatch(plant, first)
    algorithm = DNSGA2(pop_size=100)
    algorithm.setup(problem, termination=NoTermination(), seed=1)

    def step(context: Context) -> None:
        problem.context = context
        for _ in range(5):
            algorithm.next()

    return step
