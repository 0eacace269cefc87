import re

import numpy as np

from dmo_service.problems.dispatch import SIX_UNITS
from tests.docs.support import aimed_at, example, run_python


def test_the_dispatch_keeps_to_its_ramps_and_leaves_the_tripped_unit_off(server, remote):
    outputs = np.loadtxt(run_python(aimed_at(server, example("ramps_and_trip.py"))).splitlines()[1:])[:, 1:7]
    assert len(outputs) == 16
    assert (outputs[:8, 2] >= 5).all() and (outputs[8:, 2] == 0).all()
    moves = np.abs(np.diff(outputs, axis=0))
    moves[7, 2] = 0
    assert (moves <= SIX_UNITS.ramp + 0.1).all()
    assert all((front.x[:, 2] == 0).all() for front in remote.get("ramps-and-trip").history(8))


def test_the_portfolio_stays_within_its_risk_or_says_that_it_cannot():
    lines = run_python(example("portfolio.py")).splitlines()
    risks = [float(risk) for line in lines for risk in re.findall(r"CVaR ([\d.]+)%", line)]
    assert len(lines) == 20 and len(risks) >= 15 and max(risks) <= 3.5
    assert sum("meets the limits" in line for line in lines) == 20 - len(risks)


def test_several_evaluators(server, remote):
    assert run_python(aimed_at(server, example("several_evaluators.py"))).count("knee at {'cost'") == 5
    assert all(front.evaluations >= 500 and len(front) for front in remote.get("shared-dispatch").history())


def test_predictions_alone_bring_pymoo_closer_to_the_front(server):
    rows = np.loadtxt(run_python(aimed_at(server, example("predict_for_pymoo.py"))).splitlines()[1:])
    predicted, unaided = rows[5:, 1:].mean(axis=0)
    assert len(rows) == 25 and predicted < 0.4 * unaided
