"""A plug-in that takes its process down, as a fault in native code would."""

import os

from dmo_service.engine.predictors.keep import KeepPredictor


class Crashing(KeepPredictor):
    def predict(self, environment, last):
        if environment.context[0] < 0:
            os._exit(1)
        return super().predict(environment, last)
