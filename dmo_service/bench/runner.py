"""Doing many runs. Each finished one is a file, so that an experiment can be stopped, resumed or extended."""

import hashlib
import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from dmo_service.bench.provenance import provenance
from dmo_service.bench.run import Result, Run, run
from dmo_service.cluster import runtime

# Where there is no terminal to draw a bar on, progress is a line this often.
_LINE_SECONDS = 30.0
# The time left is estimated from the runs of this long a past. A run may take minutes.
_ESTIMATE_SECONDS = 3_600


def complete(runs: Sequence[Run], directory: Path, workers: int) -> dict[Run, Result]:
    """The result of every run: from `directory` if it is there, and otherwise computed and put there."""
    directory.mkdir(parents=True, exist_ok=True)
    results = {plan: result for plan in runs if (result := _read(directory, plan))}
    missing = [plan for plan in runs if plan not in results]
    workers = min(workers, len(missing))
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    console, last_line = Console(stderr=True, highlight=False), time.monotonic()
    if results:
        console.print(f"{len(results)} of {len(runs)} runs are already done.")
    with (
        runtime.running(cpus=workers) if workers > 1 else nullcontext(),
        Progress(*columns, console=console, speed_estimate_period=_ESTIMATE_SECONDS) as progress,
    ):
        bar = progress.add_task("Runs", total=len(runs), completed=len(results))
        for result in _on_ray(missing, workers) if workers > 1 else map(_run_or_say_which, missing):
            _write(directory, result)
            results[result.run] = result
            progress.advance(bar)
            if not console.is_terminal and time.monotonic() - last_line > _LINE_SECONDS:
                console.print(f"{len(results)} of {len(runs)} runs are done.")
                last_line = time.monotonic()
    return results


def _run_or_say_which(plan: Run) -> Result:
    try:
        return run(plan)
    except Exception as error:
        raise RuntimeError(
            f"{plan.method} on {plan.problem} with seed {plan.seed} failed: {error!r}"
        ) from error


def _on_ray(runs: Sequence[Run], workers: int) -> Iterator[Result]:
    """Results as they finish. Inside `runtime.running` only."""
    import ray

    task = ray.remote(_run_or_say_which)
    waiting = iter(runs)
    # Waiting takes time in proportion to the tasks submitted, so only a few are.
    pending = [task.remote(plan) for plan in itertools.islice(waiting, 2 * workers)]
    while pending:
        (done,), pending = ray.wait(pending)
        pending.extend(task.remote(plan) for plan in itertools.islice(waiting, 1))
        yield ray.get(done)


def _path(directory: Path, plan: Run) -> Path:
    # A file holds every environment's scores, so it serves whichever of them are averaged.
    settings = plan.model_dump_json(exclude={"score_from"}) + provenance(plan.problem, plan.method)
    return directory / f"{hashlib.sha256(settings.encode()).hexdigest()[:16]}.json"


def _read(directory: Path, plan: Run) -> Result | None:
    try:
        stored = Result.model_validate_json(_path(directory, plan).read_bytes())
    except (FileNotFoundError, ValidationError):  # A file that a kill cut short is simply run again.
        return None
    return stored.model_copy(update={"run": plan})


def _write(directory: Path, result: Result) -> None:
    _path(directory, result.run).write_text(result.model_dump_json(), encoding="utf-8")
