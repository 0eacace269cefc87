"""Typed options for the built-in optimizers and predictors. A plain name means the defaults."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

_SvrGrid = Annotated[tuple[Annotated[float, Field(ge=1e-4, le=1e4)], ...], Field(min_length=1, max_length=9)]


class Method(BaseModel):
    """The options of one optimizer or predictor. Subclass it to pass options to a plug-in."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]


class Auto(Method):
    """Learns a model of the problem from its results, and races several forecasts after each change."""

    name = "auto"


class ConstrainedMethod(Method):
    constraints: Literal["threshold", "domination"] = "threshold"
    """Whether slightly infeasible points may steer the search, or any feasible point beats them."""


class Moead(ConstrainedMethod):
    """MOEA/D with differential evolution and Tchebycheff decomposition."""

    name = "moead"

    neighbours: int = Field(default=20, ge=2, le=1000)
    neighbour_mating: float = Field(default=0.9, ge=0, le=1)
    """The chance that a child's parents and rivals come from its neighbourhood alone."""
    crossover_rate: float = Field(default=1.0, ge=0, le=1)
    differential_weight: float = Field(default=0.5, gt=0, le=2)
    replacements: int = Field(default=2, ge=1, le=1000)
    """How many members one child may replace."""
    scale_objectives: bool = True
    """Off, objectives are compared in their own units, as in the papers."""
    reset_ideal: bool = True
    """Off, the best value of each objective is kept across changes. That suits only a fixed ideal point."""


class Nsga2(ConstrainedMethod):
    """NSGA-II with simulated binary crossover and polynomial mutation."""

    name = "nsga2"

    crossover_rate: float = Field(default=0.9, ge=0, le=1)
    crossover_index: float = Field(default=20.0, ge=0, le=1000)
    """The larger it is, the closer children stay to their parents."""
    mutation_rate: float | None = Field(default=None, ge=0, le=1)
    """For each variable. None means 1 / the number of variables."""


class Mopso(ConstrainedMethod):
    """A particle swarm led by a repository of non-dominated points."""

    name = "mopso"

    inertia: float = Field(default=0.4, ge=0, lt=1)
    divisions: int | None = Field(default=None, ge=1, le=1000)
    """Of each objective, for the grid that spreads the repository. None lays about 30 cells on the front."""
    mutation_rate: float = Field(default=0.5, ge=0, le=10)
    """The larger it is, the more slowly mutation fades. 0 turns it off."""
    mutation_cycle: int = Field(default=50, ge=1, le=1_000_000)
    """The generations over which mutation fades, before it starts again."""


class Rmmeda(ConstrainedMethod):
    """Samples from a piecewise linear model of the Pareto set."""

    name = "rmmeda"

    clusters: int = Field(default=5, ge=1, le=50)
    extension: float = Field(default=0.25, ge=0, le=1)
    """How far each piece is stretched at both ends, as a share of its length."""
    mutated_share: float = Field(default=0.2, ge=0, le=1)
    """Of the children. The paper has 0, with which a population that has converged never spreads again."""


class Kalman(Method):
    """Follows each member of the population with a linear Kalman filter."""

    name = "kalman"

    order: int = Field(default=3, ge=2, le=3)
    """2 models position and velocity; 3 adds acceleration."""
    scoring: bool = True
    """Treat a share of the population as `random` does, as large as that has lately been useful."""
    redrawn_share: float = Field(default=0.2, ge=0, le=1)
    """Of the members treated so. The others stay where they are."""
    process_noise: float = Field(default=0.04, ge=1e-12, le=1e6)
    measurement_noise: float = Field(default=0.01, ge=1e-12, le=1e6)


class Svr(Method):
    """Follows each member of the population with nu-support vector regression."""

    name = "svr"

    window: int = Field(default=35, ge=3, le=50)
    """The environments that it trains on. Until there are as many, it acts as `random`."""
    nu: float = Field(default=0.5, ge=0.01, le=1)
    c: _SvrGrid = (1.0, 10.0, 100.0)
    gamma: _SvrGrid = (0.1, 1.0, 10.0)
    """Each variable uses the pair of `c` and `gamma` that has lately forecast it best."""
    time_span: float = Field(default=8.0, ge=0.01, le=100)
    """The window's times are scaled to run from 0 to this."""
    boundary: Literal["deflect", "clamp"] = "deflect"
    """Whether a forecast beyond a bound is mirrored in it, or put on it."""


class Isvm(Method):
    """Keeps the random points that an incremental support vector machine takes for Pareto-optimal."""

    name = "isvm"

    window: int = Field(default=10, ge=1, le=25)
    """The environments that it trains on. 1 means the last only."""
    c: float = Field(default=1.0, ge=0.01, le=100)
    gamma: float | None = Field(default=None, ge=1e-4, le=1e4)
    """Of the Gaussian kernel, with every variable scaled to [0, 1]. None means by grid search."""
    candidates: int = Field(default=10_000, ge=1, le=100_000)
    """The most points sampled at one change; never fewer than the population."""


class Pps(Method):
    """Forecasts the population's centre by autoregression, and carries its shape along."""

    name = "pps"

    order: int = Field(default=3, ge=1, le=10)
    window: int = Field(default=23, ge=3, le=200)
    """The centres that the autoregression is fitted to."""

    @field_validator("window")
    @classmethod
    def _check_window(cls, window: int, info: ValidationInfo) -> int:
        if window <= 2 * info.data.get("order", 0):
            raise ValueError(f"must be more than twice the order, which is {info.data['order']}")
        return window


class Hypermutation(Method):
    """Keeps the population, but for a share that is heavily mutated."""

    name = "hypermutation"

    share: float = Field(default=0.2, ge=0, le=1)
    mutation_rate: float = Field(default=0.5, ge=0, le=1)
    """For each variable of a mutated member."""


class Random(Method):
    """Keeps the population, but for a share that is drawn afresh."""

    name = "random"

    share: float = Field(default=0.2, ge=0, le=1)


class Keep(Method):
    """Keeps the population as it is."""

    name = "keep"
