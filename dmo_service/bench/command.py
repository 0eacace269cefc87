"""What `dmo bench` does, apart from the command line so that `dmo --help` does not have to import it."""

from collections.abc import Sequence
from pathlib import Path

import rich
from rich.text import Text

from dmo_service import problems
from dmo_service.bench.experiment import Experiment
from dmo_service.bench.plots import write_plots
from dmo_service.bench.presets import PRESETS
from dmo_service.bench.run import Run
from dmo_service.bench.runner import complete
from dmo_service.bench.tables import legend, tables, write_csv
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS


def list_names() -> None:
    for title, names in (
        ("Presets", PRESETS),
        ("Problems", problems.names()),
        ("Optimizers", OPTIMIZERS.names),
        ("Predictors", PREDICTORS.names),
    ):
        rich.print(Text.assemble((f"{title}: ", "bold"), " ".join(names)))


def starting_point(preset: str | None) -> Experiment:
    if preset is not None and preset not in PRESETS:
        raise ValueError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    return Experiment() if preset is None else PRESETS[preset]


def carry_out(
    experiment: Experiment, runs: Sequence[Run], out: Path, name: str, workers: int, plots: bool
) -> None:
    results = complete(runs, out / "runs", workers)
    report = "\n".join([*(table.markdown() for table in tables(experiment, results)), legend(experiment), ""])
    (out / f"{name}.md").write_text(report, encoding="utf-8")
    write_csv(experiment, results, out / f"{name}.csv")
    print(report)
    if plots:
        write_plots(experiment, results, out / f"{name}-plots")
    print(f"Written to {out / name}*")
