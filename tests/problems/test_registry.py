import numpy as np
import pytest

from dmo_service.problems import attained, igd, load, names
from dmo_service.problems.benchmark import bounds_of
from dmo_service.problems.sampling import grid
from tests.packages import plugged_in


def pareto_set(benchmark, change):
    return benchmark.formula.pareto_set(grid(1000, 1), benchmark.n, benchmark.moment(change))


@pytest.mark.parametrize("name", ["DF3", "DF4", "DF7"])
def test_a_rotated_and_rescaled_copy_has_the_same_front_within_its_bounds(name):
    plain, copy = load(name), load(name, rotated=True, rescaled=True, seed=3)
    rotated = copy.inner
    low, high = bounds_of(plain.problem)
    x = ((pareto_set(plain, 13) - low) / (high - low) - 0.5) @ rotated.rotation.T
    x *= bounds_of(copy.problem)[1] / bounds_of(rotated.problem)[1]
    assert (np.abs(x) <= bounds_of(copy.problem)[1]).all()
    assert igd(copy, x, 13) < 1e-6
    factors = copy.evaluate(x, 13)[0][1:-1] / plain.front(13)[1:-1]
    np.testing.assert_allclose(factors / factors[0], 1, rtol=1e-6)
    assert np.abs(np.log10(factors[0])).max() > 1


def test_a_rotation_offers_nothing_better_outside_the_original_bounds():
    copy = load("DF1", n=3, rotated=True)
    x = np.random.default_rng(0).uniform(*bounds_of(copy.problem), (5000, 3))
    f1, f2 = attained(copy, x, 0).T
    assert (f2 >= 1 - f1**1.25).all()


def test_rescaling_covers_the_context_and_the_tolerance():
    plain, copy = load("dispatch6", equality=True), load("dispatch6", equality=True, rescaled=True)
    x, scaled_x = bounds_of(plain.problem)[1][None], bounds_of(copy.problem)[1][None]
    imbalance = copy.evaluate(scaled_x, 2)[1] / copy.problem.constraints[0].tolerance
    assert imbalance == pytest.approx(plain.evaluate(x, 2)[1] / 0.1)
    ratios = [copy.context(change)["demand"] / plain.context(change)["demand"] for change in (0, 9)]
    assert ratios[0] == pytest.approx(ratios[1]) != 1


def test_noise_is_relative_and_left_out_of_scores():
    plain, noisy = load("DF7"), load("DF7", noise=0.01)
    x = pareto_set(plain, 4)
    assert np.std(noisy.evaluate(x, 4)[0] / plain.evaluate(x, 4)[0]) == pytest.approx(0.01, rel=0.1)
    assert igd(noisy, x, 4) < 1e-12


def test_a_walk_goes_both_ways_whatever_the_order_of_visits():
    walk, twin = load("DF1", walk=True, seed=5), load("DF1", walk=True, seed=5)
    last = twin.moment(400).t
    times = np.array([walk.moment(change).t for change in range(401)])
    assert times[-1] == last != load("DF1", walk=True, seed=6).moment(400).t
    assert times.min() == 0
    assert np.diff(times).std() == pytest.approx(0.1, rel=0.15)
    assert 0.4 < (np.diff(times) > 0).mean() < 0.6
    assert igd(walk, pareto_set(walk, 77), 77) < 1e-12


def test_another_package_can_add_a_problem(tmp_path, monkeypatch):
    (tmp_path / "my_problems.py").write_text(
        "from dmo_service.problems import load\ndef wide(n: int = 40): return load('FDA1', n=n)"
    )
    plugged_in(tmp_path, "[dmo.problems]\nwide = my_problems:wide")
    monkeypatch.syspath_prepend(tmp_path)
    assert "wide" in names()
    assert len(load("wide", n="50", rotated=True).problem.variables) == 50


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("df1", {}, "unknown problem 'df1'; try DF1"),
        ("DF1", {"size": 3}, "DF1 has no option 'size'; it has n, n_t"),
        ("DF1", {"n": "many"}, "DF1 option n='many'"),
        ("DF10", {"n": 3}, "n: expected 4 to 5000"),
        ("DF1", {"n_t": 0}, "n_t: expected at least 1"),
        ("DF1", {"noise": -1}, "noise: expected"),
        ("dispatch6", {"walk": True}, "dispatch6 has no time t"),
    ],
)
def test_bad_requests_name_their_cause(name, options, message):
    with pytest.raises(ValueError, match=message):
        load(name, **options)
