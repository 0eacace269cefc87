"""The default optimizer. docs/auto.md explains how its parts work together."""

from dmo_service.engine.optimizers.auto.optimizer import AutoOptimizer

__all__ = ["AutoOptimizer"]
