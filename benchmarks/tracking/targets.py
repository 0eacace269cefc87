"""What the default tracker is held to: problems, budgets, targets and seeds."""

from dmo_service.bench.presets import PRESETS
from dmo_service.bench.run import Protocol

# The published figures come from seeds on which no constant is tuned.
TUNING_SEEDS = (1, 2, 3, 4, 5)
HELD_OUT_SEEDS = (201, 202, 203, 204, 205)
FEW_SEEDS = 2

# CEC 2018: n = 10, population 100, 5,000 evaluations and then 30 changes with 1,000 each.
STANDARD = Protocol()
DF_TARGETS = {
    **{"DF1": 0.0045, "DF2": 0.0060, "DF3": 0.0052, "DF4": 0.0110, "DF5": 0.0045, "DF6": 0.32, "DF7": 0.0080},
    **{
        "DF8": 0.0070,
        "DF9": 0.030,
        "DF10": 0.050,
        "DF11": 0.053,
        "DF12": 0.055,
        "DF13": 0.080,
        "DF14": 0.036,
    },
}
DF = list(DF_TARGETS)
WORST_DF_RATIO = 1.5

# The thesis's setting, but the predicted population comes out of the 30 generations and the front is scored.
_TABLE = PRESETS["thesis-3.3"]
THESIS = _TABLE.protocol.model_copy(update={"extra_generations": 0, "score": "front"})
THESIS_GENERATIONS = 30
THESIS_BEST = {
    problem: min(_TABLE.published[problem, method] for method in _TABLE.methods)
    for problem in _TABLE.problems
    if problem != "FDA2"
}
SHARE_OF_THESIS, TIMES_FLOOR = 0.5, 1.25

DISPATCH_TARGETS = {
    Protocol(changes=100, evaluations=100, score_from=25): 0.0055,
    Protocol(changes=100, evaluations=300): 0.0050,
}
EQUALITY, FEASIBLE_SHARE = Protocol(changes=100, evaluations=600), 0.99

BASELINES = ("nsga2+keep", "moead+kalman")
SHARE_OF_EXCESS, WORST_BASELINE_RATIO = 0.5, 1.2
PUBLISHED_METHODS = ("moead+kalman", "moead+svr", "nsga2+isvm")
SHARE_OF_DNSGA2_CPU = 0.5

SLOW_SIMULATOR = [Protocol(evaluations=count) for count in (20, 50)]
PLANT_BUDGETS = [
    ("Still", 50),
    ("Still", 100),
    ("Rippled", 1000),
    ("Switchboard", 300),
    ("Switchboard", 1000),
]


def groups(series: str) -> dict[str, list[str]]:
    """In each, `auto` must leave at most half the excess error of the better baseline."""
    return {
        "DF, rotated and rescaled": [f"{name}:rotated,rescaled" for name in DF],
        "DF, random walk": [f"{name}:walk" for name in DF],
        "DF, 1% noise": [f"{name}:noise=0.01" for name in DF],
        "DCTP and DCF": [*(f"DCTP{i}" for i in range(1, 8)), *(f"DCF{i}" for i in range(1, 11))],
        "Portfolio": ["portfolio"],
        "Ten-unit dispatch": [f"dispatch10:series={series}"],
        "DF1 and DF3, n = 100": ["DF1:n=100", "DF3:n=100"],
    }
