"""Hypermutation: HYP in Muruganantham 2017, and the response of DNSGA-II-B."""

import numpy as np

from dmo_client.methods import Hypermutation
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates
from dmo_service.engine.predictors.base import Predictor
from dmo_service.engine.predictors.random import random_share
from dmo_service.engine.variation import mutate_polynomially


class HypermutationPredictor(Predictor[Hypermutation]):
    options_type = Hypermutation

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        space = self.setup.space
        slots = random_share(self.options.share, self.setup)
        x, mutants = last.copy(), np.ascontiguousarray(last[slots])
        mutate_polynomially(mutants, space.low, space.high, self.options.mutation_rate, self.setup.rng)
        x[slots] = mutants
        return Candidates.by_slot(x)[np.argsort(slots, kind="stable")]
