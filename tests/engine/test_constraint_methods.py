import numpy as np
import pytest

from dmo_client import Inequality, Moead, Mopso, Nsga2, Rmmeda
from dmo_service.bench import Run, run
from dmo_service.engine.constraints import violation_threshold
from dmo_service.engine.points import Candidates
from dmo_service.engine.registry import OPTIMIZERS
from tests.engine.support import environment_at, points_of, setup_of

every_optimizer = pytest.mark.parametrize(
    "options", [Moead, Nsga2, Mopso, Rmmeda], ids=lambda kind: kind.name
)


@pytest.mark.parametrize(
    ("violation", "expected"), [([0, 0, 0, 8], 1.5), ([0, 2, 2, 4], 0.5), ([1, 2], 0), ([0, 0], 0), ([], 0)]
)
def test_the_threshold_is_the_feasible_share_times_the_mean_violation(violation, expected):
    assert violation_threshold(np.array(violation, float), Moead()) == expected
    assert violation_threshold(np.array(violation, float), Moead(constraints="domination")) == 0


def holding(options, violation):
    """An optimizer with four members, whose objectives are all about 1."""
    optimizer = OPTIMIZERS.build(options, setup_of(population=4, constraints=[Inequality("c")]))
    x = np.linspace(0, 0.5, 12).reshape(4, 3)
    optimizer.start(environment_at(0), Candidates.by_slot(x))
    optimizer.tell(points_of(x, 1 + 0.1 * optimizer.setup.directions, violation, range(4)))
    return optimizer


every_method = pytest.mark.parametrize("constraints", ["threshold", "domination"])


@every_optimizer
@every_method
@pytest.mark.parametrize(
    ("held", "violation", "objective", "survives"),
    [
        pytest.param([0, 0, 0, 0], 0.01, 0, False, id="all feasible, so no threshold"),
        pytest.param([5, 5, 5, 5], 4, 9, True, id="none feasible, and less violation"),
        pytest.param([5, 5, 5, 5], 6, 0, False, id="none feasible, and more violation"),
        pytest.param([0, 0, 0, 8], 9, 0, False, id="beyond the threshold"),
    ],
)
def test_where_the_two_methods_agree(options, constraints, held, violation, objective, survives):
    optimizer = holding(options(constraints=constraints), held)
    optimizer.tell(points_of([[1, 1, 1]], [[objective, objective]], [violation], [0]))
    assert (optimizer.population().x == 1).any() == survives


@every_optimizer
@every_method
def test_only_the_threshold_lets_a_slightly_infeasible_point_beat_a_feasible_one(options, constraints):
    optimizer = holding(options(constraints=constraints), [0, 0, 0, 80])
    x = np.linspace(0.6, 1, 12).reshape(4, 3)
    optimizer.tell(points_of(x, 0.1 * optimizer.setup.directions, [0.1] * 4, range(4)))
    feasible = np.count_nonzero(optimizer.population().violation == 0)
    assert (feasible < 3) == (constraints == "threshold")


@every_optimizer
@every_method
def test_either_method_follows_a_front_that_lies_on_a_moving_constraint(options, constraints):
    method = f"{options.name}:constraints={constraints}+random"
    result = run(Run(problem="DCF1", method=method, changes=5, tau_t=30, population=50))
    assert np.median(result.series["igd"]) < 0.06
