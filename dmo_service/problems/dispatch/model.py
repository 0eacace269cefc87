"""Economic and emission dispatch: share a load among thermal units, trading fuel cost against emission."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from dmo_client import Equality, Inequality, Minimize, Problem, Real
from dmo_service.problems.benchmark import Array, Results
from dmo_service.problems.dispatch.fleet import SIX_UNITS, Fleet
from dmo_service.problems.dispatch.optimum import pareto_set

Context = Mapping[str, float]

BALANCE_TOLERANCE_MW = 0.1


class Dispatch:
    """The problem, evaluated from a context of `demand` and `renewables` in MW.

        dispatch = Dispatch()
        tracker = client.open("grid", dispatch.problem)
        for context in dispatch_contexts():
            tracker.change(context=context)
            front = tracker.run(lambda x: dispatch.evaluate(x, context), evaluations=300)

    By default one unit is not a variable: it makes up whatever the others leave, and two constraints keep it
    within its limits. With `equality`, all units are variables and the power balance is a constraint. With
    `ramps`, the context also holds each unit's last output (`previous`), and limits follow it (`bounds`).
    """

    def __init__(self, fleet: Fleet = SIX_UNITS, *, equality: bool = False, ramps: bool = False) -> None:
        self.fleet, self.equality, self.ramps = fleet, equality, ramps
        self.units = [f"p{unit + 1}" for unit in range(len(fleet.low))]
        self._previous = [f"previous_{name}" for name in self.units]
        self._free = [unit for unit in range(len(self.units)) if equality or unit != fleet.balancing_unit]
        balancing = self.units[fleet.balancing_unit]
        self.problem = Problem(
            variables=[Real(self.units[unit], fleet.low[unit], fleet.high[unit]) for unit in self._free],
            objectives=[Minimize("cost"), Minimize("emission")],
            constraints=[Equality("balance", tolerance=BALANCE_TOLERANCE_MW)]
            if equality
            else [Inequality(f"{balancing}_too_low"), Inequality(f"{balancing}_too_high")],
            context=["demand", "renewables", *(self._previous if ramps else [])],
        )

    def evaluate(self, x: Array, context: Context) -> Results:
        """Cost and emission, and the constraints in MW, for each row of `x`."""
        outputs = self.outputs(x, context)
        if self.equality:
            constraints = [self.fleet.delivered(outputs) - _load(context)]
        else:
            unit = self.fleet.balancing_unit
            low, high = self._limits(context)
            constraints = [low[unit] - outputs[:, unit], outputs[:, unit] - high[unit]]
        return self.fleet.objectives(outputs), np.column_stack(constraints)

    def outputs(self, x: Array, context: Context) -> Array:
        """The output of every unit, the balancing one included, for each row of `x`."""
        outputs = np.zeros((len(x), len(self.units)))
        outputs[:, self._free] = x
        if self.equality:
            return outputs
        return self.fleet.balanced(outputs, _load(context), self.fleet.balancing_unit)

    def previous(self, outputs: Array) -> dict[str, float]:
        """The part of the next context that says that `outputs`, one for every unit, were applied."""
        return dict(zip(self._previous, map(float, outputs), strict=True))

    def bounds(self, context: Context) -> dict[str, tuple[float, float]]:
        """The limits of the variables under `context`, as `change` takes them."""
        low, high = self._limits(context)
        return {self.units[unit]: (float(low[unit]), float(high[unit])) for unit in self._free}

    def pareto_set(self, context: Context) -> Array:
        """Up to 1,000 values of `x`, evenly spread from the cleanest to the cheapest."""
        return self._best_outputs(context)[:, self._free]

    def front(self, context: Context) -> Array:
        """The objectives of `pareto_set`: exact for a smooth fleet, and the best found for any other."""
        return self.fleet.objectives(self._best_outputs(context))

    def _best_outputs(self, context: Context) -> Array:
        low, high = self._limits(context)
        return _cached_pareto_set(self.fleet, _load(context), tuple(low), tuple(high))

    def _limits(self, context: Context) -> tuple[Array, Array]:
        fleet = self.fleet
        if not self.ramps:
            return fleet.low, fleet.high
        previous = np.array([context[name] for name in self._previous])
        low, high = np.clip([previous - fleet.ramp, previous + fleet.ramp], fleet.low, fleet.high)
        return low, high


def _load(context: Context) -> float:
    return context["demand"] - context["renewables"]


@lru_cache(maxsize=512)
def _cached_pareto_set(fleet: Fleet, load: float, low: tuple[float, ...], high: tuple[float, ...]) -> Array:
    return pareto_set(fleet, load, np.array(low), np.array(high))
