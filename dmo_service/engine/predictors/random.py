"""Random re-initialisation: RND in Muruganantham 2017, and the response of DNSGA-II-A."""

import numpy as np

from dmo_client.methods import Random
from dmo_service.engine.arrays import Mask, Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates
from dmo_service.engine.predictors.base import Predictor
from dmo_service.engine.setup import Setup


class RandomPredictor(Predictor[Random]):
    options_type = Random

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        return reinitialised(last, random_share(self.options.share, self.setup), self.setup)


def random_share(share: float, setup: Setup) -> Mask:
    """Picks that share of the slots."""
    return setup.rng.permutation(setup.population) < round(share * setup.population)


def reinitialised(x: Matrix, slots: Mask, setup: Setup) -> Candidates:
    """A population with those slots drawn afresh. They are the least useful, so they go last."""
    x = x.copy()
    x[slots] = setup.space.sample(int(slots.sum()), setup.rng)
    return Candidates.by_slot(x)[np.argsort(slots, kind="stable")]
