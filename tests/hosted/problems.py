"""Problems for the server to host. The context tells each how to misbehave."""

import os
import time

from dmo_client import Inequality, Problem
from tests.service.support import LINE, line

WELL, RAISES, HANGS, DIES, WRONG_SHAPE, EXITS = range(6)


class Unreliable:
    """Goes wrong for points near one end of the front."""

    problem = Problem(LINE.variables, LINE.objectives, context=["fault"])
    evaluations = 60
    timeout = 1.5

    def evaluate(self, x, context):
        fault = context["fault"] if (x[:, 0] > 0.95).any() else WELL
        if fault == RAISES:
            raise ArithmeticError("did not converge")
        if fault == HANGS:
            time.sleep(600)
        if fault == DIES:
            os._exit(1)
        if fault == EXITS:
            raise SystemExit(3)
        return line(x)[:, :1] if fault == WRONG_SHAPE else line(x)


class Slow:
    problem = Problem(LINE.variables, LINE.objectives, context=["seconds_per_row"])
    evaluations = 200

    def evaluate(self, x, context):
        time.sleep(len(x) * context["seconds_per_row"])
        return line(x)


class Transposed(Slow):
    def evaluate(self, x, context):
        return line(x).T


class Undeclared(Slow):
    """Returns a constraint that its problem lacks."""

    def evaluate(self, x, context):
        return line(x), x[:, 0]


class Forgetful(Slow):
    problem = Problem(LINE.variables, LINE.objectives, [Inequality("limit")])

    def evaluate(self, x, context):
        return line(x)


class Patient(Slow):
    timeout = float("inf")
