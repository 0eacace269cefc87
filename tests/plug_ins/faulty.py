"""Plug-ins with the mistakes that their authors are likely to make, and two that only look odd."""

import numpy as np

from dmo_service.engine.optimizers.nsga2 import Nsga2Optimizer
from dmo_service.engine.predictors.kalman import KalmanPredictor
from dmo_service.extending import Candidates, Predictor


def predictor(predict, **attributes):
    return type("Faulty", (Predictor,), {"predict": lambda self, _, last: predict(last), **attributes})


Bare = predictor(lambda last: last)
Narrow = predictor(lambda last: Candidates.by_slot(last[:, 1:]))
Short = predictor(lambda last: Candidates.by_slot(last[1:]))
NotANumber = predictor(lambda last: Candidates.by_slot(last * np.nan))
WildSlot = predictor(lambda last: Candidates.of(last, np.arange(len(last)) + 1))
Unsaveable = predictor(Candidates.by_slot, saved=("seen",), seen={1, 2})
Single = predictor(lambda last: Candidates.of(np.asfortranarray(last, np.float32), list(range(len(last)))))


class Unfinished(Predictor):
    pass


class Centred(KalmanPredictor):
    def predict(self, environment, last):
        return Candidates.by_slot(np.full_like(last, 0.5))


class Stingy(Nsga2Optimizer):
    def ask(self, count):
        return super().ask(count - 1)


class RaisesAtTheSecondChange(KalmanPredictor):
    def learn(self, lesson):
        raise ZeroDivisionError("in learn")
