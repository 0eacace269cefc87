"""Benchmarks by name: our own, and those of other packages, from the entry point group `dmo.problems`."""

import difflib
import inspect
import math
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, TypeAdapter, ValidationError, validate_call

from dmo_service.problems.benchmark import Benchmark
from dmo_service.problems.disguises import Noisy, Rescaled, Rotated
from dmo_service.problems.dispatch import SIX_UNITS, TEN_UNITS
from dmo_service.problems.dispatch.benchmark import DispatchBenchmark
from dmo_service.problems.portfolio import Portfolio
from dmo_service.problems.suites import FORMULAS
from dmo_service.problems.synthetic import RandomWalk, Synthetic

ENTRY_POINT_GROUP = "dmo.problems"

_BUILT_IN: dict[str, Callable[..., Benchmark]] = {
    **{name: partial(Synthetic, formula) for name, formula in FORMULAS.items()},
    "dispatch6": partial(DispatchBenchmark, SIX_UNITS),
    "dispatch10": partial(DispatchBenchmark, TEN_UNITS),
    "portfolio": Portfolio,
}


def names() -> list[str]:
    return [*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names - _BUILT_IN.keys())]


@validate_call
def load(
    name: str,
    /,
    *,
    seed: NonNegativeInt = 0,
    walk: bool = False,
    rotated: bool = False,
    rescaled: bool = False,
    noise: float = 0,
    **options: Any,
) -> Benchmark:
    """The benchmark `name` with its own `options`, such as `n` and `n_t`. `seed` draws the disguises."""
    if not 0 <= noise < math.inf:
        raise ValueError(f"noise: expected a finite share of at least 0, got {noise}")
    factory = _factory(name)
    benchmark = factory(**_checked(name, factory, options))
    if not isinstance(benchmark, Benchmark):
        raise ValueError(f"problem {name!r} is a {type(benchmark).__name__}, not a Benchmark")
    walk_rng, rotation_rng, scale_rng, noise_rng = np.random.default_rng(seed).spawn(4)
    if walk:
        if not isinstance(benchmark, Synthetic):
            raise ValueError(f"{name} has no time t that could take a random walk")
        benchmark = RandomWalk(benchmark, walk_rng)
    if rotated:
        benchmark = Rotated(benchmark, rotation_rng)
    if rescaled:
        benchmark = Rescaled(benchmark, scale_rng)
    return Noisy(benchmark, noise, noise_rng) if noise else benchmark


def _factory(name: str) -> Callable[..., Benchmark]:
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    for plug_in in entry_points(group=ENTRY_POINT_GROUP, name=name):
        try:
            return plug_in.load()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ValueError(f"problem {name!r} ({plug_in.value}) does not load: {cause}") from error
    known = {each.lower(): each for each in names()}
    close = [known[each] for each in difflib.get_close_matches(name.lower(), known)]
    raise ValueError(f"unknown problem {name!r}; try {', '.join(close or known.values())}")


def _checked(name: str, factory: Callable[..., Benchmark], options: dict[str, Any]) -> dict[str, Any]:
    """`options`, converted to the types that `factory` declares, since they may come from a command line."""
    parameters = inspect.signature(factory, eval_str=True).parameters
    checked = {}
    for option, value in options.items():
        if option not in parameters:
            raise ValueError(f"{name} has no option {option!r}; it has {', '.join(parameters) or 'none'}")
        kind = parameters[option].annotation
        try:
            checked[option] = (
                value if kind is inspect.Parameter.empty else TypeAdapter(kind).validate_python(value)
            )
        except ValidationError as error:
            raise ValueError(f"{name} option {option}={value!r}: {error.errors()[0]['msg']}") from None
    return checked
