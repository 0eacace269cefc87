"""`auto` with one mechanism taken out at a time."""

from contextlib import AbstractContextManager
from dataclasses import replace
from statistics import geometric_mean
from unittest.mock import patch

from benchmarks.tracking.lab import Lab, print_table
from benchmarks.tracking.targets import DISPATCH_TARGETS, SLOW_SIMULATOR, STANDARD
from dmo_service.bench.run import Protocol
from dmo_service.engine import fragile
from dmo_service.engine.optimizers.auto import planner, rota
from dmo_service.engine.optimizers.auto.rota import Move
from dmo_service.engine.optimizers.auto.sweep import Sweep
from dmo_service.engine.predictors.auto import shake
from dmo_service.engine.predictors.auto.motion import Motion
from dmo_service.engine.predictors.auto.rehearsal import Rehearsal
from dmo_service.engine.predictors.auto.stillness import Stillness


def _without(*moves: Move) -> AbstractContextManager[object]:
    return patch.dict(rota._WEIGHTS, dict.fromkeys(moves, 0))


REMOVALS = {
    "Motion forecasts": patch.object(
        Motion, "forecasts", lambda self, _: {} if self._x is None else {"keep": self._x}
    ),
    "Rehearsal": patch.multiple(Rehearsal, forecast=lambda *_, **__: None, polished=lambda _, x, __: x),
    "Shake": patch.multiple(shake, _SHARE=0, _PROBING_SHARE=0, _MODEL_SHARE=0, _SETTLED_SHARE=0),
    "Stillness": patch.object(Stillness, "judge", lambda *_: None),
    "Sparing minute values": patch.object(fragile, "_MINUTE", 0),
    "Descent on the model": _without(Move.DESCEND),
    "Mending": patch.object(planner, "_MENDED", 0),
    "Fill, smooth and extend": _without(Move.FILL, Move.SMOOTH, Move.EXTEND),
    "Pursue": _without(Move.PURSUE),
    "Differ, jump and share": _without(Move.DIFFER, Move.JUMP, Move.SHARE),
    "Roam": _without(Move.ROAM),
    "Cleaning": patch.object(planner, "_CLEANED", 0),
    "Sweep": patch.object(Sweep, "_is_due", lambda *_: False),
}


def ablation(lab: Lab) -> bool:
    """Prints each MIGD as a multiple of the whole method's. There is no target."""
    lab = replace(lab, seeds=lab.seeds[:3])
    cases = {
        **{
            name: (name, STANDARD)
            for name in ("DF2", "DF3:rotated", "DF6", "DF8", "DF9:rotated", "DF10", "DCF2")
        },
        "DF3, noise": ("DF3:noise=0.01", STANDARD),
        "Ten units": (f"dispatch10:series={lab.series}", STANDARD),
        "Six units, 100": (f"dispatch6:series={lab.series}", next(iter(DISPATCH_TARGETS))),
        "Equality, 600": (f"dispatch6:equality,series={lab.series}", Protocol(evaluations=600)),
        "DF5, 50": ("DF5", SLOW_SIMULATOR[-1]),
        "FDA3": ("FDA3:n=10", STANDARD),
        "Still, 100": ("Still", Protocol(evaluations=100)),
        "Switchboard": ("Switchboard", STANDARD),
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
