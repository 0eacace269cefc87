"""The default predictor. docs/auto.md explains how its parts work together."""

from dmo_service.engine.predictors.auto.predictor import AutoPredictor

__all__ = ["AutoPredictor"]
