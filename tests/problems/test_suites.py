import json
from pathlib import Path

import numpy as np
import pytest
from pymoo.problems.dynamic import df as pymoo_df
from scipy.spatial import KDTree

from dmo_service.problems import attained, floor, igd, load
from dmo_service.problems.benchmark import bounds_of
from dmo_service.problems.sampling import grid
from dmo_service.problems.suites import FORMULAS

VECTORS = json.loads((Path(__file__).parent / "benchmark_vectors.json").read_text())
UNCONSTRAINED = [name for name, formula in FORMULAS.items() if not formula.constraint_count]
CONSTRAINED = [name for name in FORMULAS if name not in UNCONSTRAINED]
# At t = 3 the sine is negative, which none of the vectors has.
CHANGES = (3, 17, 30)


def pareto_set(benchmark, change, side):
    u = grid(side, benchmark.formula.m - 1)
    return benchmark.formula.pareto_set(u, benchmark.n, benchmark.moment(change))


def most_gained_on(front, objectives):
    """The largest margin by which any row is better than a point of the front in every objective."""
    return (front[:, None] - objectives).min(axis=2).max()


@pytest.mark.parametrize("name", FORMULAS)
def test_bounds_and_values_match_the_vectors(name):
    expected = VECTORS[name]
    benchmark = load(name, n=expected["n"])
    assert np.array(bounds_of(benchmark.problem)).tolist() == [expected["xl"], expected["xu"]]
    batch = np.array([vector["x"] for vector in expected["vectors"]])
    for row, vector in enumerate(expected["vectors"]):
        objectives, constraints = benchmark.evaluate(batch, round(10 * vector["t"]))
        np.testing.assert_allclose(objectives[row], vector["f"], rtol=1e-8, atol=1e-12)
        np.testing.assert_allclose(constraints[row], vector.get("g", []), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("name", UNCONSTRAINED)
def test_the_pareto_set_is_in_bounds_and_covers_the_front(name):
    benchmark = load(name, n=7)
    curve = benchmark.formula.m == 2
    low, high = bounds_of(benchmark.problem)
    for change in CHANGES:
        x = pareto_set(benchmark, change, 4000 if curve else 70)
        assert ((low - 1e-12 <= x) & (x <= high + 1e-12)).all()
        objectives = benchmark.evaluate(x, change)[0]
        gaps = KDTree(objectives).query(benchmark.front(change))[0]
        assert gaps.mean() < (0.002 if curve else 0.025)


@pytest.mark.parametrize("name", FORMULAS)
def test_no_feasible_point_near_the_pareto_set_beats_the_front(name):
    benchmark = load(name, n=4)
    rng = np.random.default_rng(0)
    for change in (3, 30):
        x = pareto_set(benchmark, change, 400 if benchmark.formula.m == 2 else 20)
        x += rng.normal(size=x.shape) * 10 ** rng.uniform(-3, 0, (len(x), 1))
        found = attained(benchmark, x.clip(*bounds_of(benchmark.problem)), change)
        assert most_gained_on(benchmark.front(change)[::7], found) < 1e-3


@pytest.mark.parametrize("name", CONSTRAINED)
def test_a_constrained_front_is_feasible_and_misses_nothing(name):
    benchmark = load(name, n=3)
    front, now = benchmark.front(3), benchmark.moment(3)
    assert benchmark.formula.constraints(front, now).max() < 1e-6
    x = np.random.default_rng(0).uniform(*bounds_of(benchmark.problem), (20_000, 3))
    shortfall = (front[:, None] - attained(benchmark, x, 3)).max(axis=2).min(axis=0)
    assert shortfall.max() < 0.01


@pytest.mark.parametrize(
    ("name", "change", "equation"),
    [
        ("FDA1", 7, lambda f1, f2: f2 - 1 + np.sqrt(f1)),
        ("FDA2", 20, lambda f1, f2: f2 - 1 + f1**4),
        ("FDA3", 30, lambda f1, f2: f2 - 2 * (1 - np.sqrt(f1 / 2))),
        ("FDA5", 30, lambda *f: np.linalg.norm(f, axis=0) - 2),
        ("dMOP2", 30, lambda f1, f2: f2 - 1 + np.sqrt(f1)),
        ("F7", 5, lambda f1, f2: np.sqrt(f1) + np.sqrt(f2) - 1),
        ("DF7", 55, lambda f1, f2: f1 * f2 - 1),
        ("DF9", 4, lambda f1, f2: f1 + f2 - 1),
        ("DF11", 10, lambda *f: np.linalg.norm(f, axis=0) - 2),
        ("DCF3", 6, lambda f1, f2: np.hypot(f1, f2) - 1),
    ],
)
def test_fronts_lie_on_their_closed_forms(name, change, equation):
    np.testing.assert_allclose(equation(*load(name).front(change).T), 0, atol=1e-9)


@pytest.mark.parametrize("number", range(1, 15))
def test_df_agrees_with_pymoo_while_the_sine_is_negative(number):
    benchmark = load(f"DF{number}")
    x = np.random.default_rng(0).uniform(*bounds_of(benchmark.problem), (5, 10))
    theirs = getattr(pymoo_df, f"DF{number}")(n_var=10, time=2.7)
    # One row at a time, because pymoo's DF12 mixes the rows of a batch.
    np.testing.assert_allclose(benchmark.evaluate(x, 27)[0], [theirs.evaluate(row) for row in x], rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "change", "size"),
    [
        ("DF1", 0, 1000),
        ("DF10", 0, 2500),
        ("DF13", 10, 2500),
        ("FDA4", 0, 2485),
        ("DCTP3", 5, 13),
        ("DCF7", 0, 11),
    ],
)
def test_front_sizes(name, change, size):
    assert len(load(name).front(change)) == size


def test_rounding_noise_in_a_sine_does_not_change_the_problem():
    x = np.random.default_rng(0).random((20, 10))
    for name in ("DF5", "DF13"):
        np.testing.assert_allclose(load(name).evaluate(x, 40)[0], load(name).evaluate(x, 0)[0])


def test_he2_front_lies_below_the_published_one_where_that_is_wrong():
    f1, f2 = load("HE2").front(30).T
    published = 1 - f1**0.25 - f1**0.5 * np.sin(10 * np.pi * f1)
    assert 0.04 < (published - f2).max() < 0.06


def test_dmop3_moves_its_free_variable():
    benchmark = load("dMOP3")
    free = [np.ptp(pareto_set(benchmark, change, 2), axis=0).argmax() + 1 for change in range(8)]
    assert free == [1, 4, 4, 1, 5, 5, 3, 7]


def test_the_floor_of_a_line_is_that_of_evenly_spaced_points():
    benchmark = load("DF5")  # At t = 0 its front is straight, with a length of sqrt(2).
    x = benchmark.formula.pareto_set((np.arange(100)[:, None] + 0.5) / 100, 10, benchmark.moment(0))
    assert igd(benchmark, x, 0) == pytest.approx(2**0.5 / 400, rel=0.01)
    assert floor(benchmark, 0) == pytest.approx(2**0.5 / 400, rel=0.02)


def test_the_floor_of_an_octant_is_near_that_of_a_honeycomb():
    assert floor(load("FDA4"), 0) == pytest.approx(0.377 * (np.pi / 2 / 100) ** 0.5, rel=0.05)
