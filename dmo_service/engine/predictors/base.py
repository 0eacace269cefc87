"""The predictor protocol."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from dmo_client.methods import Method
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

Options = TypeVar("Options", bound=Method)


@dataclass(frozen=True)
class Lesson:
    """What an environment ended with. All points are in the unit cube."""

    environment: Environment
    x: Matrix
    """(N, n): the population in slot order. A pinned variable keeps the value it had when last free."""
    population: Points
    """The same rows as they were evaluated."""
    front: Points
    """Empty if nothing was feasible."""


class Predictor(Stateful, ABC, Generic[Options]):
    """Says where the best points will be after a change, in the unit cube.

    At each change the tracker calls `learn`, unless the environment that ended had no results, and then
    `predict`. Memory and time per call must stay bounded however many changes there have been.
    """

    options_type: ClassVar[type[Method]]

    def __init__(self, setup: Setup, options: Options) -> None:
        self.setup = setup
        self.options = options

    @classmethod
    def populations_kept(cls, options: Options) -> int:
        """For a window of whole populations, so that a tracker too large to be stored is refused at once."""
        return 0

    def learn(self, lesson: Lesson) -> None:
        """Takes in a finished environment. `setup.space` still has that environment's bounds."""

    @abstractmethod
    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        """N points for the new environment, most useful first. The tracker moves them into the bounds.

        `last` is the latest lesson's `x`, or an even sample of the space before there is one.
        """

    def observe(self, points: Points) -> Candidates | None:
        """Sees every result as it comes. May return further points, to be handed out before any others."""
        return None

    @property
    def leading_forecast(self) -> str:
        """For the operator: the name of whatever this predictor now relies on most."""
        return self.options.name
