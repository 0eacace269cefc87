import numpy as np
import pytest

from dmo_service.engine.variation import MUTATION_INDEX, mutate_polynomially


@pytest.mark.parametrize("rate", [0, 0.01, 0.3, 1])
def test_every_value_mutates_at_the_rate_and_by_debs_distribution(rate):
    rng, moves = np.random.default_rng(1), np.zeros((20_000, 3, 4))
    for x in moves:
        mutate_polynomially(x, np.zeros(4), np.ones(4), rate, rng)
    assert (moves != 0).mean(axis=0) == pytest.approx(np.full((3, 4), rate), rel=0.03, abs=0.003)
    if rate:
        assert np.abs(moves[moves != 0]).mean() == pytest.approx(1 / (MUTATION_INDEX + 2), rel=0.05)
        assert abs(np.sign(moves[moves != 0]).mean()) < 0.06
