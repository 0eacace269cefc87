"""`dmo bench`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from dmo_service.cli.failure import explained
from dmo_service.config import CannotStart

_WHAT, _PROTOCOL, _OUTPUT = "What to compare", "Protocol (defaults: the preset's)", "Running and output"


def _option(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


def bench(
    preset: Annotated[
        str | None, typer.Argument(help="A paper's experiment to start from; see --list.")
    ] = None,
    problems: Annotated[
        list[str] | None, _option(_WHAT, "Such as DF1 or DF1:n=100,rotated. Repeatable.", "--problem", "-p")
    ] = None,
    methods: Annotated[
        list[str] | None,
        _option(
            _WHAT, "Such as auto, or 'moead+kalman:order=2|3' for a sweep. Repeatable.", "--method", "-m"
        ),
    ] = None,
    added_methods: Annotated[
        list[str] | None, _option(_WHAT, "A method to run beside the preset's own. Repeatable.", "--add")
    ] = None,
    n_t: Annotated[
        list[int] | None, _option(_WHAT, "Changes per unit of time (10). Repeatable.", min=1)
    ] = None,
    tau_t: Annotated[
        list[int] | None, _option(_WHAT, "Generations per change (10). Repeatable.", min=1)
    ] = None,
    seeds: Annotated[int | None, _option(_WHAT, "Runs per entry of the table (5).", min=1)] = None,
    first_seed: Annotated[int, _option(_WHAT, "The seeds count up from this one.", min=0)] = 1,
    changes: Annotated[int | None, _option(_PROTOCOL, "Changes per run (30).", min=0)] = None,
    first_generations: Annotated[
        int | None, _option(_PROTOCOL, "Generations before the first change (50).", min=1)
    ] = None,
    evaluations: Annotated[
        int | None, _option(_PROTOCOL, "Evaluations per change, in place of --tau-t.", min=1)
    ] = None,
    population: Annotated[int | None, _option(_PROTOCOL, "Points per generation (100).", min=2)] = None,
    batch_size: Annotated[int | None, _option(_PROTOCOL, "Points per batch (the population).", min=1)] = None,
    detect_changes: Annotated[
        bool, _option(_PROTOCOL, "Do not announce changes: the tracker must find them.", "--detect-changes")
    ] = False,
    score: Annotated[
        Literal["front", "population"] | None, _option(_PROTOCOL, "What is measured (front).")
    ] = None,
    score_from: Annotated[int | None, _option(_PROTOCOL, "First environment that counts (1).", min=0)] = None,
    indicator: Annotated[
        Literal["igd", "hausdorff", "hypervolume", "feasibility"] | None,
        _option(_OUTPUT, "What the table shows (igd). The files hold all four."),
    ] = None,
    workers: Annotated[
        int, _option(_OUTPUT, "Runs at once. With 1, Ray is not started.", min=1, show_default="one per core")
    ] = os.cpu_count() or 1,
    out: Annotated[
        Path, _option(_OUTPUT, "Where results go. Runs already there are reused.", file_okay=False)
    ] = Path("bench-results"),
    plots: Annotated[bool, _option(_OUTPUT, "Plot IGD over time, and the fronts.")] = True,
    show_names: Annotated[bool, _option(_OUTPUT, "List presets, problems and methods.", "--list")] = False,
) -> None:
    """Compare methods on benchmark problems: problems x methods x seeds, in parallel and resumable."""
    from dmo_service.bench import command

    if show_names:
        command.list_names()
        return
    with explained(ValueError, OSError):
        experiment = command.starting_point(preset).changed(
            problems=problems or (),
            methods=methods or (),
            added_methods=added_methods or (),
            n_t=n_t or (),
            tau_t=tau_t or (),
            seeds=seeds,
            first_seed=first_seed,
            indicator=indicator,
            changes=changes,
            first_generations=first_generations,
            evaluations=evaluations,
            population=population,
            batch_size=batch_size,
            detect_changes=detect_changes,
            score=score,
            score_from=score_from,
        )
        runs = experiment.runs()
    try:
        with explained(OSError, CannotStart):
            command.carry_out(experiment, runs, out, preset or "results", workers, plots)
    except KeyboardInterrupt:
        typer.echo(f"Stopped. Finished runs are kept in {out}, and the same command resumes.", err=True)
        raise
