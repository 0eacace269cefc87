"""Two boilers meet a changing heat demand. Start `dmo serve`, then run this."""

import numpy as np

from dmo_client import Inequality, Minimize, Problem, Real, connect

problem = Problem(
    variables=[Real("gas", 0, 100), Real("electric", 0, 100)],
    objectives=[Minimize("cost"), Minimize("co2")],
    constraints=[Inequality("shortfall")],  # met at <= 0
    context=["demand"],  # measured, not controlled
)


def simulate(x, demand):  # one row for each candidate
    return x**2 @ [[0.02, 0.09], [0.08, 0.01]], demand - np.sum(x, axis=1)


with connect("localhost:50051") as client:
    tracker = client.open("boilers", problem)  # creates it, or resumes it
    for demand in [60, 64, 71, 75]:
        tracker.change({"demand": demand})
        tracker.run(lambda x, demand=demand: simulate(x, demand), evaluations=500)
        print(demand, tracker.recommend(weights={"cost": 2, "co2": 1}).values)
