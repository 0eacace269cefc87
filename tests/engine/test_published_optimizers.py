import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.optimize import minimize
from pymoo.problems.dynamic.df import DF1

from dmo_client import Moead, Mopso, Nsga2, Rmmeda
from dmo_service.bench import Run, run
from dmo_service.engine.optimizers.local_pca import local_pca
from dmo_service.engine.points import Candidates
from dmo_service.engine.ranking import survivors
from dmo_service.engine.registry import OPTIMIZERS
from dmo_service.problems import igd, load
from tests.engine.support import environment_at, points_of, setup_of


def told(options, x, objectives):
    """An optimizer whose population is `x`."""
    x = np.array(x, float)
    optimizer = OPTIMIZERS.build(options, setup_of(x.shape[1], population=len(x)))
    optimizer.start(environment_at(0), Candidates.by_slot(x))
    optimizer.tell(points_of(x, objectives, slot=range(len(x))))
    return optimizer


def trade_off(u):
    return np.column_stack([u, 1 - np.asarray(u)])


def static_igd(problem, optimizer, generations, seed=1):
    protocol = {"changes": 0, "score_from": 0, "score": "population", "first_generations": generations}
    return run(Run(problem=problem, method=f"{optimizer}+keep", seed=seed, **protocol)).mean()


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_nsga2_selects_by_rank_and_then_by_pymoos_crowding_distance(seed, size):
    objectives = np.random.default_rng(seed).random((60, size))
    ranks, distance = moocore.pareto_rank(objectives), np.empty(60)
    for rank in set(ranks):
        distance[ranks == rank] = calc_crowding_distance(objectives[ranks == rank])
        distance[ranks == rank] += np.inf if sum(ranks == rank) == 1 else 0
    kept = survivors(points_of(np.arange(60)[:, None], objectives), 30, 0.0).x[:, 0].astype(int)
    merits = list(zip(ranks, -distance, strict=True))
    assert [merits[row] for row in kept] == sorted(merits)[:30]


def test_nsga2_converges_as_fast_as_pymoos():
    theirs = [minimize(DF1(), NSGA2(100), ("n_gen", 30), seed=seed).pop.get("X") for seed in range(5)]
    ours = [static_igd("DF1", "nsga2", 30, seed) for seed in range(5)]
    assert np.median(ours) < 1.25 * np.median([igd(load("DF1"), x, 0) for x in theirs])


def test_nsga2_picks_the_better_of_two_parents():
    optimizer = told(Nsga2(crossover_rate=0, mutation_rate=0), [[0.2], [0.8]], [[1, 1], [0, 0]])
    assert (optimizer.ask(4000).x == 0.8).mean() == pytest.approx(0.75, abs=0.02)


def test_nsga2_spreads_children_as_simulated_binary_crossover_does():
    optimizer = told(Nsga2(crossover_rate=1, mutation_rate=0), [[0.4], [0.6]], [[1, 1], [0, 0]])
    first, second = optimizer.ask(40_000).x.reshape(-1, 2).T
    is_crossed = ~np.isin(first.round(12), [0.4, 0.6])
    np.testing.assert_allclose((first + second)[is_crossed], 1)
    spread = np.abs(first - second)[is_crossed] / 0.2
    expected = np.array([0.2, 1, 5]) ** (1 / 21)
    np.testing.assert_allclose(np.quantile(spread, [0.1, 0.5, 0.9]), expected, rtol=0.01)


def test_a_moead_child_replaces_at_most_two_of_its_neighbours():
    optimizer = told(Moead(neighbours=5), np.zeros((40, 3)), np.ones((40, 2)))
    optimizer.tell(points_of([[1, 1, 1]], [[0, 0]], slot=[2]))
    directions = optimizer.setup.directions[:, 0]
    replaced = directions[optimizer.population().x[:, 0] == 1]
    assert len(replaced) == 2 and np.abs(replaced - directions[2]).max() < 2.1 / 39


def test_moead_puts_each_slot_on_its_own_direction():
    optimizer = told(Moead(scale_objectives=False), np.zeros((11, 1)), np.full((11, 2), 2))
    u = np.linspace(0, 1, 101)
    optimizer.tell(points_of(u[:, None], trade_off(u)))
    np.testing.assert_allclose(optimizer.population().objectives, optimizer.setup.directions, atol=1e-12)


def test_mopso_particles_fly_towards_the_leader_and_keep_their_momentum():
    x = np.vstack([[0.5], np.full((1999, 1), 0.3)])
    optimizer = told(Mopso(mutation_rate=0), x, 1 - x.repeat(2, axis=1))
    first, second = (optimizer.ask(2000).x[1:] for _ in range(2))
    assert first.min() >= 0.3 and first.max() <= 0.5 and first.mean() == pytest.approx(0.4, abs=0.005)
    # Midway, the pulls of its own best and of the leader cancel.
    assert (second - first).mean() == pytest.approx(0.4 * 0.1, abs=0.005)


def test_mopso_leaders_come_from_empty_regions():
    crowd = np.linspace(0, 0.01, 9)
    x = np.concatenate([np.zeros(9), [1], np.full(1990, 0.5)])[:, None]
    optimizer = told(Mopso(mutation_rate=0), x, np.vstack([trade_off([*crowd, 1]), np.full((1990, 2), 2)]))
    assert (optimizer.ask(2000).x[10:] > 0.5).mean() == pytest.approx(0.9, abs=0.02)


def test_a_full_mopso_repository_thins_its_most_crowded_hypercube():
    lonely, crowd = np.linspace(0.2, 1, 5), np.linspace(0, 0.01, 50)
    optimizer = told(Mopso(), crowd[:10, None], trade_off(crowd[:10]))
    for u in (lonely, crowd[10:]):
        optimizer.tell(points_of(u[:, None], trade_off(u)))
    assert np.isin(lonely, optimizer.population().x).all()


def test_mopso_spreads_over_a_surface():
    assert run(Run(problem="FDA4", method="mopso+random:share=1", changes=3, tau_t=50)).mean() < 0.12


def test_local_pca_with_one_piece_is_pca():
    rng = np.random.default_rng(1)
    x = rng.normal(0, [3, 1, 0.1, 0.1], (200, 4)) @ np.linalg.qr(rng.normal(size=(4, 4)))[0]
    pieces = local_pca(x, 1, 2, rng)
    values, vectors = np.linalg.eigh(np.cov(x.T))
    np.testing.assert_allclose(np.abs(pieces.axes[0] @ vectors[:, [3, 2]]), np.eye(2), atol=0.01)
    assert pieces.noise[0] ** 2 == pytest.approx(values[:2].mean(), rel=0.01)


def test_rmmeda_samples_along_the_set_and_a_quarter_beyond_each_end():
    u = np.linspace(0.3, 0.7, 50)
    children = told(Rmmeda(clusters=1, mutated_share=0), trade_off(u), trade_off(u)).ask(2000).x
    np.testing.assert_allclose(children.sum(axis=1), 1, atol=1e-6)
    assert [children.min(), children.max()] == pytest.approx([0.2, 0.8], abs=0.005)


def test_rmmeda_follows_a_curved_set():
    u = np.linspace(0.1, 0.9, 100)
    optimizer = told(Rmmeda(mutated_share=0), np.column_stack([u, 0.1 + 4 * (u - 0.5) ** 2]), trade_off(u))
    a, b = optimizer.ask(1000).x.T
    assert np.median(np.abs(b - 0.1 - 4 * (a - 0.5) ** 2)) < 0.03


def test_rmmeda_beats_nsga2_where_variables_are_linked():
    assert static_igd("F5_code", "rmmeda", 200) < 0.5 * static_igd("F5_code", "nsga2", 200)


@pytest.mark.parametrize("optimizer", ["moead", "nsga2", "mopso", "rmmeda"])
def test_each_covers_a_whole_front(optimizer):
    assert static_igd("FDA1:n=10", optimizer, 150) < 0.015
