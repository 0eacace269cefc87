"""The papers' experiments in full, each with the figures that its paper reports.

"Thesis" is A. Muruganantham, Dynamic Multiobjective Optimization using Evolutionary Algorithms (NUS, 2017).
"ISVM" is the paper that introduces ISVM-DMOEA.
"""

import csv
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dmo_service.bench.experiment import Configuration, Experiment
from dmo_service.bench.indicators import Indicator
from dmo_service.bench.run import Protocol

# The original replaces parents after every child. Small batches come close to that at a bearable cost.
# Algorithms 3.2 and 4.2 neither scale the objectives nor reset the ideal point.
_MOEAD = "moead:batch_size=25,scale_objectives=false,reset_ideal=false"
_KALMAN = f"{_MOEAD}+kalman"
_NSGA2 = "nsga2:constraints=domination"
_RMMEDA = "rmmeda:mutated_share=0"
_METHODS = {
    "KF2": f"{_KALMAN}:order=2,scoring=false",
    "KF2-SC": f"{_KALMAN}:order=2",
    "KF3": f"{_KALMAN}:scoring=false",
    "MOEA/D-KF": _KALMAN,
    "MOEA/D-SVR": f"{_MOEAD}+svr",
    "RND": f"{_MOEAD}+random",
    "PPS": f"{_RMMEDA}+pps",
    "DNSGA-II-A": f"{_NSGA2}+random",
    "DNSGA-II-B": f"{_NSGA2}+hypermutation",
    "CMOEA/D-RND": f"{_MOEAD}+random",
    "CMOEA/D-HYP": f"{_MOEAD}+hypermutation",
    "CMOEA/D-KF": f"{_KALMAN}:scoring=false",
    "CMOEA/D-KFSC": _KALMAN,
    # The ISVM paper does not say what its plain optimizers do at a change. We assume that they restart.
    "NSGA-II": "nsga2+random:share=1",
    "MOPSO": "mopso+random:share=1",
    "RM-MEDA": f"{_RMMEDA}+random:share=1",
    "ISVM-NSGA-II": "nsga2+isvm",
    "ISVM-MOPSO": "mopso+isvm",
    "ISVM-RM-MEDA": f"{_RMMEDA}+isvm",
    "SVM-NSGA-II": "nsga2+isvm:window=1",
}

# The papers give the first environment no head start, and score the population in every environment.
_PAPERS = Protocol(first_generations=None, extra_generations=1, score="population", score_from=0)
_CHAPTER_3 = _PAPERS.model_copy(update={"n": 20, "changes": 160, "surface_population": 200})
# Table 4.4's deviations are too small to include the environments before SVR's window fills.
_CHAPTER_4 = _CHAPTER_3.model_copy(update={"score_from": 35})
_CHAPTER_5 = _PAPERS.model_copy(update={"changes": 39, "population": 200})
_ISVM = _PAPERS.model_copy(update={"changes": 19, "population": 200})
_C1_TO_C8 = [(10, 5), (10, 10), (10, 25), (10, 50), (1, 10), (1, 50), (20, 10), (20, 50)]


def _reproduction(
    name: str,
    protocol: Protocol,
    configurations: Sequence[tuple[int, int]],
    seeds: int,
    indicator: Indicator = Indicator.IGD,
) -> tuple[str, Experiment]:
    """The problems and the methods are the rows and the columns of the published table."""
    with (Path(__file__).parent / "published" / f"{name}.csv").open(encoding="utf-8") as file:
        (_, *methods), *rows = csv.reader(file)
    return name, Experiment(
        problems=[problem for problem, *_ in rows],
        methods={method: _METHODS[method] for method in methods},
        configurations=[Configuration(*pair) for pair in configurations],
        seeds=range(1, seeds + 1),
        protocol=protocol,
        indicator=indicator,
        published={
            (problem, method): float(figure)
            for problem, *figures in rows
            for method, figure in zip(methods, figures, strict=True)
        },
    )


PRESETS = dict(
    [
        (
            "cec2018",
            replace(Experiment(), problems=[f"DF{number}" for number in range(1, 15)], seeds=range(1, 21)),
        ),
        _reproduction("thesis-3.2", _CHAPTER_3, [(10, 30)], 30),
        _reproduction("thesis-3.3", _CHAPTER_3, [(10, 30)], 30),
        _reproduction("thesis-3.4", _CHAPTER_3, [(10, 30)], 30, Indicator.HAUSDORFF),
        _reproduction("thesis-4.4", _CHAPTER_4, [(5, 30)], 10),
        _reproduction("thesis-5.2", _CHAPTER_5, [(10, 10)], 30, Indicator.HYPERVOLUME),
        _reproduction("thesis-5.3", _CHAPTER_5, [(10, 10)], 30, Indicator.HYPERVOLUME),
        # This paper does not say how many runs it averaged.
        _reproduction("isvm-3", _ISVM, _C1_TO_C8, 10),
        _reproduction("isvm-4", _ISVM, _C1_TO_C8, 10),
    ]
)
