"""A problem for the server to evaluate itself: `dmo serve --problem dispatch=examples.hosted_dispatch`."""

from dmo_service.problems.dispatch import Dispatch

_plant = Dispatch()

problem = _plant.problem
evaluate = _plant.evaluate  # (x, context) -> (objectives, constraints)
evaluations = 600  # the budget after each change
