"""The default optimizer."""

from dmo_client.methods import Moead
from dmo_service.engine.optimizers.moead import MoeadOptimizer


class _Defaults(Moead):
    name = "auto"


class AutoOptimizer(MoeadOptimizer):
    options_type = _Defaults
