"""The hand-written kernels against moocore, on points with many ties."""

import moocore
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dmo_service.engine.dominance import is_nondominated, pareto_ranks
from dmo_service.engine.scale import objective_span


@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(2, 4), st.sampled_from([1, 3, 20, 10**6]))
def test_dominance_and_the_extent_of_the_front(seed, count, size, levels):
    points = np.random.default_rng(seed).integers(levels, size=(count, size)).astype(float)
    expected = moocore.is_nondominated(points)
    np.testing.assert_array_equal(is_nondominated(points), expected)
    np.testing.assert_array_equal(pareto_ranks(points), moocore.pareto_rank(points))
    spans = [np.ptp(points[expected], axis=0), np.ptp(points, axis=0)]
    np.testing.assert_array_equal(objective_span(points), np.select([span > 0 for span in spans], spans, 1))
