"""Everything that a plug-in imports. docs/extending.md explains it."""

from dmo_client.methods import ConstrainedMethod, Method
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.optimizers.elitist import ElitistOptimizer
from dmo_service.engine.points import NO_SLOT, Candidates, Points
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.ranking import survivors
from dmo_service.engine.setup import Setup
from dmo_service.problems import Benchmark

__all__ = [
    "NO_SLOT",
    "Benchmark",
    "Candidates",
    "ConstrainedMethod",
    "ElitistOptimizer",
    "Environment",
    "Lesson",
    "Method",
    "Optimizer",
    "Points",
    "Predictor",
    "Setup",
    "survivors",
]
