import numpy as np
import pytest

from dmo_client import Hypermutation, Pps, Random
from dmo_service.engine.registry import PREDICTORS
from tests.engine.support import setup_of, taught

MIDDLE = np.full((1, 500, 10), 0.5)


def built(options, population=500, variables=10):
    return PREDICTORS.build(options, setup_of(variables, population=population))


def test_random_redraws_a_fifth_uniformly():
    x = taught(built(Random()), MIDDLE)
    redrawn = x[(x != 0.5).any(axis=1)]
    assert len(redrawn) == 100 and redrawn.std() == pytest.approx(12**-0.5, rel=0.05)


def test_hypermutation_nudges_half_the_variables_of_a_fifth():
    steps = np.abs(taught(built(Hypermutation()), MIDDLE) - 0.5)
    assert np.count_nonzero(steps) == pytest.approx(500, rel=0.1) and steps.any(axis=1).sum() <= 100
    assert steps[steps > 0].mean() == pytest.approx(1 / 22, rel=0.15)  # the mean step at index 20


def test_pps_carries_the_manifold_along_a_centre_that_swings():
    manifold = np.random.default_rng(1).uniform(-0.1, 0.1, (20, 3))
    history = [manifold + 0.5 + 0.3 * np.sin(0.4 * step + np.arange(3)) for step in range(31)]
    np.testing.assert_allclose(taught(built(Pps(), 20, 3), history[:-1]), history[-1], atol=1e-6)


def test_pps_scatters_by_the_distance_between_the_last_two_manifolds():
    halves = np.resize([1, -1], 500)[:, None] * np.ones(10)
    history = [0.5 + 0.1 * halves] * 10 + [0.5 + 0.12 * halves]
    assert (taught(built(Pps()), history) - history[-1]).std() == pytest.approx(0.02, rel=0.05)


def test_pps_redraws_half_until_it_has_enough_centres():
    assert (taught(built(Pps()), MIDDLE.repeat(6, axis=0)) != 0.5).all(axis=1).sum() == 250
