"""Doing many runs. Each finished one is a file, so that an experiment can be stopped, resumed or extended."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dmo_service.bench.run import Result, Run, run
from dmo_service.cluster import runtime


def complete(runs: Sequence[Run], directory: Path, workers: int) -> dict[Run, Result]:
    """The result of every run: from `directory` if it is there, and otherwise computed and put there."""
    directory.mkdir(parents=True, exist_ok=True)
    results = {plan: result for plan in runs if (result := _read(directory, plan))}
    missing = [plan for plan in runs if plan not in results]
    workers = min(workers, len(missing))
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with (
        runtime.running(cpus=workers) if workers > 1 else nullcontext(),
        Progress(*columns, console=Console(stderr=True)) as progress,
    ):
        bar = progress.add_task("Runs", total=len(runs), completed=len(results))
        for result in _on_ray(missing, workers) if workers > 1 else map(run, missing):
            _write(directory, result)
            results[result.run] = result
            progress.advance(bar)
    return results


def _on_ray(runs: Sequence[Run], workers: int) -> Iterator[Result]:
    """Results as they finish. Inside `runtime.running` only."""
    import ray

    task = ray.remote(run)
    waiting = iter(runs)
    # Waiting takes time in proportion to the tasks submitted, so only a few are.
    pending = [task.remote(plan) for plan in itertools.islice(waiting, 2 * workers)]
    while pending:
        (done,), pending = ray.wait(pending)
        pending.extend(task.remote(plan) for plan in itertools.islice(waiting, 1))
        yield ray.get(done)


def _path(directory: Path, plan: Run) -> Path:
    # A file holds every environment's scores, so it serves whichever of them are averaged.
    settings = plan.model_dump_json(exclude={"score_from"})
    return directory / f"{hashlib.sha256(settings.encode()).hexdigest()[:16]}.json"


def _read(directory: Path, plan: Run) -> Result | None:
    try:
        stored = Result.model_validate_json(_path(directory, plan).read_bytes())
    except (FileNotFoundError, ValidationError):  # A file that a kill cut short is simply run again.
        return None
    return stored.model_copy(update={"run": plan})


def _write(directory: Path, result: Result) -> None:
    _path(directory, result.run).write_text(result.model_dump_json(), encoding="utf-8")
