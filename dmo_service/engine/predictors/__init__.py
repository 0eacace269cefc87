"""Predictors carry the population across a change. See `base.Predictor` for the protocol."""
