"""RM-MEDA (Zhang, Zhou and Jin 2008): the Pareto set is modelled as a few flat pieces plus noise."""

import numpy as np

from dmo_client.methods import Rmmeda
from dmo_service.engine.optimizers.elitist import ElitistOptimizer
from dmo_service.engine.optimizers.local_pca import local_pca
from dmo_service.engine.points import Candidates
from dmo_service.engine.variation import halfway_to_bounds, mutate_polynomially

# A piece that is shorter than this along an axis is a point with rounding errors.
_LEAST_EXTENT = 1e-9


class RmmedaOptimizer(ElitistOptimizer[Rmmeda]):
    options_type = Rmmeda
    removes_one_by_one = True

    def ask(self, count: int) -> Candidates:
        space, rng = self.setup.space, self.setup.rng
        parents = self._members.x[rng.integers(len(self._members), size=count)]
        is_free = ~space.is_pinned
        if not is_free.any():
            return Candidates.of(parents)
        x = np.ascontiguousarray(self._members.x[:, is_free])
        dimensions = min(max(self.setup.objectives - 1, 1), x.shape[1])
        # A cluster needs two points more than it has dimensions before it shows any noise.
        clusters = min(self.options.clusters, max(len(x) // (dimensions + 2), 1))
        centres, axes, low, high, noise = local_pca(x, clusters, dimensions, rng)
        extent = np.maximum(high - low, _LEAST_EXTENT)  # (K, d)
        volume = (extent / extent.max()).prod(axis=1)
        piece = rng.choice(clusters, count, p=volume / volume.sum())
        margin = self.options.extension
        along = low[piece] + extent[piece] * rng.uniform(-margin, 1 + margin, (count, dimensions))
        sampled = centres[piece] + noise[piece, None] * rng.standard_normal((count, x.shape[1]))
        for axis in range(dimensions):
            sampled += along[:, axis, None] * axes[piece, axis]
        children = parents.copy()
        children[:, is_free] = sampled
        mutants = rng.binomial(count, self.options.mutated_share)
        mutate_polynomially(children[count - mutants :], space.low, space.high, 1.0 / x.shape[1], rng)
        return Candidates.of(halfway_to_bounds(children, parents, space))
