"""No prediction: the baseline that every predictor has to beat."""

from dmo_client.methods import Keep
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates
from dmo_service.engine.predictors.base import Predictor


class KeepPredictor(Predictor[Keep]):
    options_type = Keep

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        return Candidates.by_slot(last)
