import math

import numpy as np
import pytest

from dmo_client import Inequality, Maximize, Minimize, Problem, Real
from dmo_service.bench import Result, Run, run
from dmo_service.bench.indicators import measure
from dmo_service.problems import Benchmark


class Counting(Benchmark):
    """Its front is the line gain = loss. Nothing is feasible in environment 2."""

    problem = Problem(
        [Real("a", 0, 1), Real("b", 0, 1)], [Maximize("gain"), Minimize("loss")], [Inequality("outage")]
    )

    def __init__(self):
        self.counts = {}

    def truth(self, x, change):
        objectives = np.column_stack([x[:, 0], x[:, 0] + (x[:, 1] - 0.1 * change) ** 2])
        return objectives, np.full((len(x), 1), 1.0 if change == 2 else -1.0)

    def evaluate(self, x, change):
        self.counts[change] = self.counts.get(change, 0) + len(x)
        return self.truth(x, change)

    def front(self, change):
        return np.linspace([0, 0], [1, 1], 200)


@pytest.mark.parametrize("settings", [{}, {"batch_size": 7}, {"detect_changes": True}])
def test_every_evaluation_comes_out_of_the_budget(settings):
    benchmark = Counting()
    plan = Run(problem="own", changes=3, population=20, first_generations=4, evaluations=33, **settings)
    assert run(plan, benchmark).evaluations == 179
    assert benchmark.counts == {0: 80, 1: 33, 2: 33, 3: 33}


@pytest.mark.parametrize("score", ["front", "population"])
def test_an_environment_without_a_front_is_scored_as_such_and_can_be_stored(score):
    plan = Run(problem="own", method="moead+keep", changes=3, population=20, score=score)
    result = Result.model_validate_json(run(plan, Counting()).model_dump_json())
    assert [value < 0.05 for value in result.series["igd"]] == [True, True, False, True]
    assert result.series["hypervolume"][2] == 0
    assert result.mean("igd") == math.inf
    assert result.mean("feasibility") == pytest.approx(2 / 3)


def test_a_seed_repeats_and_another_differs():
    def series(seed):
        plan = Run(problem="DF1:rotated,noise=0.01,walk", changes=2, first_generations=3, tau_t=2, seed=seed)
        return run(plan).series

    assert series(1) == series(1) != series(2)


def test_indicators_of_a_small_example():
    reference = np.array([[0.0, 10], [10, 0]])
    found = np.array([[0.0, 10], [10, 3], [14, 3]])
    assert measure(found, reference, 0.5) == pytest.approx(
        {"igd": 1.5, "hausdorff": math.sqrt((9 + 25) / 3), "hypervolume": 11 + 7, "feasibility": 0.5}
    )


def test_kalman_prediction_reproduces_its_lead_over_reinitialisation():
    def migd(method):
        return run(Run(problem="FDA1", method=method, changes=12, tau_t=30, score="population")).mean()

    assert migd("moead+kalman") < 0.5 * migd("moead+random")
