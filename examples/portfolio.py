"""Mean return against tail risk for 20 stocks, day by day into the crash of 2020. It needs no server.

No context says where the front will go, so the tracker predicts from history alone.
The prices come with skfolio (`pip install skfolio`), which offers them for examples, not for trading.
"""

from datetime import date
from functools import partial

import dmo_service
from dmo_service.problems.portfolio import Portfolio

market = Portfolio(start=date(2020, 2, 18))

with dmo_service.local() as client:
    tracker = client.open("portfolio", market.problem, seed=1)
    point = None
    for day in range(20):
        tracker.change()
        tracker.run(partial(market.evaluate, change=day), evaluations=1000 if day else 5000)
        point = tracker.recommend(limits={"cvar": 0.035}, near=point)  # the best return within that risk
        if point.objectives is None:
            print(f"day {day:2}: {point.reason}")
            continue
        shares = sorted(zip(point.x / point.x.sum(), point.values, strict=True), reverse=True)
        largest = ", ".join(f"{stock} {share:.0%}" for share, stock in shares[:3])
        mean, cvar = point.objectives.values()
        print(f"day {day:2}: return {mean:.3%}, CVaR {cvar:.2%}, {largest}")
