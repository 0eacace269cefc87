"""The default optimizer and predictor, which have nothing to tune."""

from dmo_client.methods import Method


class Auto(Method):
    """Learns a model of the problem from its results, and races several forecasts after each change."""

    name = "auto"
