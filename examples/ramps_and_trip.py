"""A closed loop: each dispatch may only ramp so far from the last one, and a unit trips halfway.

Start `dmo serve`, then run this.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from dmo_client import Problem, Real, connect
from dmo_service.problems.dispatch import Dispatch, dispatch_contexts

STEPS, TRIP_STEP, TRIPPED = 16, 8, "p3"

plant = Dispatch(ramps=True)
# A change can only narrow the declared bounds, so a unit that may be off is declared from 0.
problem: Problem = replace(
    plant.problem, variables=[Real(unit.name, 0, unit.high) for unit in plant.problem.variables]
)

with connect("localhost:50051") as client:
    tracker = client.open("ramps-and-trip", problem)
    outputs, point = np.array([15.0, 20, 25, 30, 25, 15]), None
    print("step  " + "".join(f"{unit:>7}" for unit in plant.units) + "    cost")
    for step, reading in enumerate(dispatch_contexts()[:STEPS]):
        context = reading | plant.previous(outputs)
        bounds = plant.bounds(context)
        if step >= TRIP_STEP:
            bounds[TRIPPED] = (0, 0)
        tracker.change(context, bounds)
        tracker.run(partial(plant.evaluate, context=context), evaluations=1000)

        point = tracker.recommend(weights={"cost": 2, "emission": 1}, near=point)
        if point.objectives is None:
            print(f"{step:4}  holding the last dispatch: {point.reason}")
            continue
        outputs = plant.outputs(point.x[None], context)[0]
        print(f"{step:4}  " + "".join(f"{mw:7.1f}" for mw in outputs) + f"{point.objectives['cost']:8.1f}")
