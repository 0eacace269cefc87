"""Keep your own optimizer and take only the predictions: `report` what it found, and `change` says where to
start next. Here that drives pymoo's NSGA-II (`pip install pymoo`) through its moving problem DF5.
"""

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems.dynamic.df import DF5

from dmo_client import Minimize, Problem, Real, connect


def solve(problem, start):
    return minimize(problem, NSGA2(pop_size=len(start), sampling=start), ("n_gen", 10), seed=1).pop.get(
        "X", "F"
    )


bounds = np.column_stack(DF5().bounds())
declared = Problem([Real(f"x{i}", *pair) for i, pair in enumerate(bounds)], [Minimize("f1"), Minimize("f2")])

with connect("localhost:50051") as client:
    tracker = client.open("pymoo", declared, predictor="kalman", population=50, seed=1)
    predicted = kept = tracker.change().x
    print("change  IGD from the prediction  IGD from the last population")
    for change in range(25):
        problem = DF5(time=change / 10)
        x, objectives = solve(problem, predicted)
        tracker.report(x, objectives)
        predicted = tracker.change().x

        kept, unaided = solve(problem, kept)  # only for comparison
        igd = IGD(problem.pareto_front())
        print(f"{change:6}  {igd(objectives):23.4f}  {igd(unaided):28.4f}")
