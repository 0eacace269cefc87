"""The default predictor."""

from dmo_client.methods import Kalman
from dmo_service.engine.predictors.kalman import KalmanPredictor


class _Defaults(Kalman):
    name = "auto"


class AutoPredictor(KalmanPredictor):
    options_type = _Defaults
