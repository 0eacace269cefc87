"""The Pareto-optimal dispatches of a fleet at one load, from knowledge that a tracker does not have."""

import moocore
import numpy as np

from dmo_service.problems.benchmark import CURVE_POINTS, Array
from dmo_service.problems.dispatch.fleet import Fleet
from dmo_service.problems.sampling import even_steps

_MOST_NEWTON_STEPS = 100
_SETTLED_MW = 1e-7
_SEARCH_ROUNDS = 80
_SEARCH_CHILDREN = 2_000


def pareto_set(fleet: Fleet, load: float, low: Array, high: Array) -> Array:
    """Outputs within `low` and `high`, from the cleanest to the cheapest. Exact if the fleet is smooth."""
    least, most = fleet.reach(low, high)
    if not least <= load <= most:
        raise ValueError(
            f"no dispatch meets a load of {load:g} MW: the units deliver {least:g} to {most:g} MW"
        )
    outputs = _smooth_set(fleet, load, low, high)
    return outputs if fleet.smooth else _search_ripple(fleet, load, low, high, outputs)


def _smooth_set(fleet: Fleet, load: float, low: Array, high: Array) -> Array:
    """Without the ripple the front is convex, so weighted sums reach all of it."""
    ends = _minimise(fleet, load, low, high, np.eye(2)[::-1], np.array([low, high]))
    span = np.maximum(np.ptp(fleet.objectives(ends), axis=0), 1e-12)

    def solve(share: Array, start: Array) -> Array:
        return _minimise(fleet, load, low, high, np.column_stack([share, 1 - share]) / span, start)

    coarse = np.linspace(0, 1, 101)
    outputs = solve(coarse, np.linspace(ends[0], ends[1], len(coarse)))
    share = even_steps(fleet.objectives(outputs), coarse, CURVE_POINTS)
    return solve(share, np.column_stack([np.interp(share, coarse, unit) for unit in outputs.T]))


def _minimise(fleet: Fleet, load: float, low: Array, high: Array, weights: Array, outputs: Array) -> Array:
    """For each row of `weights`, the least weighted sum of cost and emission, by Newton's method."""
    _, b, c, _, _ = fleet.fuel
    _, beta, gamma, zeta, rate = fleet.exhaust
    on_cost, on_emission = weights[:, :1], weights[:, 1:]
    price = np.zeros((len(weights), 1))
    for _ in range(_MOST_NEWTON_STEPS):
        growth = zeta * rate * np.exp(rate * outputs)
        slope = on_cost * (b + 2 * c * outputs) + on_emission * (beta + 2 * gamma * outputs + growth)
        curvature = on_cost * 2 * c + on_emission * (2 * gamma + rate * growth)
        curvature += 2 * np.maximum(price, 0) * fleet.loss_matrix.diagonal()
        delivery = fleet.marginal_delivery(outputs)
        # Each unit answers a price of power with (base + gain x price), clipped to its limits.
        base, gain = outputs - slope / curvature, delivery / curvature
        needed = load - fleet.delivered(outputs) + (delivery * outputs).sum(axis=1)
        price = _clearing_price(base * delivery, gain * delivery, low * delivery, high * delivery, needed)
        previous, outputs = outputs, (base + gain * price).clip(low, high)
        if np.abs(outputs - previous).max() < _SETTLED_MW:
            break
    return outputs


def _clearing_price(base: Array, gain: Array, low: Array, high: Array, needed: Array) -> Array:
    """Solves sum(clip(base + gain x price, low, high)) = needed in each row. The sum is piecewise linear."""
    kinks = np.hstack([(low - base) / gain, (high - base) / gain])
    order = kinks.argsort(axis=1)
    gaps = np.diff(np.take_along_axis(kinks, order, axis=1), axis=1)
    slopes = np.take_along_axis(np.hstack([gain, -gain]), order, axis=1).cumsum(axis=1)[:, :-1]
    rises = np.maximum(slopes * gaps, 1e-100)
    missing = (needed - low.sum(axis=1))[:, None] - (rises.cumsum(axis=1) - rises)
    return kinks.min(axis=1, keepdims=True) + (gaps * (missing / rises).clip(0, 1)).sum(axis=1, keepdims=True)


def _search_ripple(fleet: Fleet, load: float, low: Array, high: Array, outputs: Array) -> Array:
    """A long local search from the smooth optimum, whose moves know where the valves open."""
    rng = np.random.default_rng(0)
    valve_gap = np.pi / fleet.fuel[4]
    objectives = fleet.objectives(outputs)
    shape = (_SEARCH_CHILDREN, len(low))
    for _ in range(_SEARCH_ROUNDS):
        parents = outputs[rng.integers(len(outputs), size=_SEARCH_CHILDREN)]
        valves = np.round((parents - fleet.low) / valve_gap + rng.uniform(-1, 1, shape))
        nudged = parents + rng.normal(size=shape) * 10 ** rng.uniform(-1, 1.3, (_SEARCH_CHILDREN, 1))
        borrowed = outputs[rng.integers(len(outputs), size=_SEARCH_CHILDREN)]
        moved = np.choose(rng.integers(3, size=shape), [fleet.low + valves * valve_gap, nudged, borrowed])
        children = np.where(rng.random(shape) < 0.2, moved, parents).clip(low, high)
        children = fleet.balanced(children, load, rng.integers(len(low), size=_SEARCH_CHILDREN))
        children = children[((low <= children) & (children <= high)).all(axis=1)]
        outputs, objectives = (
            np.vstack([outputs, children]),
            np.vstack([objectives, fleet.objectives(children)]),
        )
        kept = _spread(objectives)
        outputs, objectives = outputs[kept], objectives[kept]
    return outputs


def _spread(objectives: Array) -> np.ndarray:
    """The indices of undominated rows, by rising emission: one for each short stretch of the front."""
    kept = np.flatnonzero(moocore.is_nondominated(objectives))
    kept = kept[objectives[kept, 1].argsort()]
    return kept[
        np.unique(
            even_steps(objectives[kept], np.arange(len(kept), dtype=float), CURVE_POINTS).round()
        ).astype(int)
    ]
