"""The optimizer protocol."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from dmo_client.methods import Method
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

Options = TypeVar("Options", bound=Method)


class Optimizer(Stateful, ABC, Generic[Options]):
    """Searches one environment at a time, in the unit cube, minimising.

    In each environment the tracker calls `start`, then `tell` at least once, and only then `ask`, `tell`
    and `population` in any order. Results may come in any order, in part, or never; failed rows and
    results of earlier environments do not come at all. Memory and time per call must stay bounded.
    """

    options_type: ClassVar[type[Method]]
    keeps_slots: ClassVar[bool] = False
    """Whether a full `population()` is in slot order. Otherwise the tracker matches it to the directions."""

    def __init__(self, setup: Setup, options: Options) -> None:
        self.setup = setup
        self.options = options

    @abstractmethod
    def start(self, environment: Environment, predicted: Candidates) -> None:
        """A change has made every objective value void. The tracker will hand out `predicted` itself."""

    @abstractmethod
    def ask(self, count: int) -> Candidates:
        """Exactly `count` new points, most useful first. The tracker moves them into the bounds."""

    @abstractmethod
    def tell(self, points: Points) -> None:
        """At least one result: for this optimizer's candidates, the predictor's or the user's own points."""

    @abstractmethod
    def population(self) -> Points:
        """The best 1 to N points told in this environment. Changes nothing and draws no random number."""
