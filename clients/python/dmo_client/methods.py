"""Typed options for the built-in optimizers and predictors. A plain name means the defaults."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field


class Method(BaseModel):
    """The options of one optimizer or predictor. Subclass it to pass options to a plug-in."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]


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


class Kalman(Method):
    """Follows each member of the population with a linear Kalman filter."""

    name = "kalman"

    order: int = Field(default=3, ge=2, le=3)
    """2 models position and velocity; 3 adds acceleration."""
    scoring: bool = True
    """Re-initialise a share of the population at random, as large as that has lately been useful."""
    process_noise: float = Field(default=0.04, ge=1e-12, le=1e6)
    measurement_noise: float = Field(default=0.01, ge=1e-12, le=1e6)


class Random(Method):
    """Keeps the population, but for a share that is drawn afresh."""

    name = "random"

    share: float = Field(default=0.2, ge=0, le=1)


class Keep(Method):
    """Keeps the population as it is."""

    name = "keep"
