"""`auto` with one mechanism taken out at a time."""

from contextlib import AbstractContextManager
from dataclasses import replace
from statistics import geometric_mean
from unittest.mock import patch

from benchmarks.tracking.lab import Lab, print_table
from benchmarks.tracking.targets import DISPATCH_TARGETS, SLOW_SIMULATOR, STANDARD
from dmo_service.bench.run import Protocol
from dmo_service.engine.optimizers.auto import planner
from dmo_service.engine.optimizers.auto.credit import Credit
from dmo_service.engine.optimizers.auto.guide import Guide
from dmo_service.engine.optimizers.auto.planner import Move
from dmo_service.engine.optimizers.auto.subspace import Subspace
from dmo_service.engine.optimizers.auto.sweep import Sweep
from dmo_service.engine.predictors.auto import shake
from dmo_service.engine.predictors.auto.motion import Motion
from dmo_service.engine.predictors.auto.rehearsal import Rehearsal


def _without(*moves: Move) -> AbstractContextManager[object]:
    return patch.dict(planner._LEAST_SHARES, dict.fromkeys(moves, 0.0))


REMOVALS = {
    "Motion forecasts": patch.object(
        Motion, "forecasts", lambda self, _: {} if self._x is None else {"keep": self._x}
    ),
    "Rehearsal": patch.multiple(Rehearsal, forecast=lambda *_: None, polished=lambda _, start, __: start),
    "Shake": patch.multiple(shake, _SHARE=0, _PROBING_SHARE=0),
    "Descent on the model": _without(Move.DESCEND),
    "Mending": patch.object(Guide, "made_feasible", lambda _, __, x, ___: x),
    "Fill, smooth and extend": _without(Move.FILL, Move.SMOOTH, Move.EXTEND),
    "Pursue and share": _without(Move.PURSUE, Move.SHARE),
    "Differ and jump": _without(Move.DIFFER, Move.JUMP),
    "Roam": _without(Move.ROAM),
    "Cleaning": patch.object(Subspace, "cleaned", lambda _, x: x),
    "Sweep": patch.object(Sweep, "_is_due", lambda *_: False),
    "Credit": patch.object(Credit, "reward", lambda *_: None),
}


def ablation(lab: Lab) -> bool:
    """Prints each MIGD as a multiple of the whole method's. There is no target."""
    lab = replace(lab, seeds=lab.seeds[:3])
    cases = {
        **{name: (name, STANDARD) for name in ("DF2", "DF6", "DF8", "DF9:rotated,rescaled", "DF14", "DCF2")},
        "DF3, noise": ("DF3:noise=0.01", STANDARD),
        "Ten units": (f"dispatch10:series={lab.series}", STANDARD),
        "Six units, 100": (f"dispatch6:series={lab.series}", next(iter(DISPATCH_TARGETS))),
        "Equality, 600": (f"dispatch6:equality,series={lab.series}", Protocol(evaluations=600)),
        "DF5, 50": ("DF5", SLOW_SIMULATOR[-1]),
    }
    whole = [lab.migd(problem, "auto", protocol) for problem, protocol in cases.values()]
    rows: list[list[object]] = [["Nothing (MIGD)", *whole, ""]]
    for name, removal in REMOVALS.items():
        apart = replace(lab, directory=lab.directory / "without" / name)
        with removal:
            migds = [apart.migd(problem, "auto", protocol) for problem, protocol in cases.values()]
        ratios = [part / all_of_it for part, all_of_it in zip(migds, whole, strict=True)]
        rows.append([name, *ratios, geometric_mean(ratios)])
    print_table(("Without", *cases, "Geometric mean"), rows)
    return True
