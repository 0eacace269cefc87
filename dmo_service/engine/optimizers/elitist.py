"""What NSGA-II and RM-MEDA share: parents and children compete by rank and crowding."""

from typing import ClassVar, TypeVar

from dmo_client.methods import ConstrainedMethod
from dmo_service.engine.constraints import violation_threshold
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.ranking import survivors
from dmo_service.engine.setup import Setup

Options = TypeVar("Options", bound=ConstrainedMethod)


class ElitistOptimizer(Optimizer[Options]):
    """Keeps the best N points of the environment, best first. A subclass breeds from them in `ask`."""

    saved = ("_members",)
    removes_one_by_one: ClassVar[bool] = False

    def __init__(self, setup: Setup, options: Options) -> None:
        super().__init__(setup, options)
        self._members = setup.no_points()

    def start(self, environment: Environment, predicted: Candidates) -> None:
        self._members = self.setup.no_points()

    def tell(self, points: Points) -> None:
        self._members = survivors(
            Points.join([self._members, points]),
            self.setup.population,
            violation_threshold(self._members.violation, self.options),
            one_by_one=self.removes_one_by_one,
        )

    def population(self) -> Points:
        return self._members
