"""Results for a person at a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Column, Table

from dmo_client import Choice, Front, Maximize, Recommendation, Status, TrackerInfo
from dmo_client.problem import Variable

# Names are the user's text, and never markup.
_CONSOLE = Console(markup=False, emoji=False, highlight=False)


def print_trackers(trackers: Sequence[TrackerInfo]) -> None:
    if not trackers:
        _CONSOLE.print("There are no trackers.")
        return
    rows = [
        (
            info.name,
            f"{info.settings.optimizer}+{info.settings.predictor}",
            info.status.environment,
            info.status.evaluations,
            _health(info.status),
        )
        for info in trackers
    ]
    _print_table(("tracker", "methods", "environment", "evaluations", "health"), rows)


def print_tracker(info: TrackerInfo, front: Front, point: Recommendation | None) -> None:
    settings, status = info.settings, info.status
    facts = {
        "hosted problem": info.hosted_problem,
        "methods": f"{settings.optimizer}+{settings.predictor}",
        "settings": _pairs(
            {key: getattr(settings, key) for key in ("population", "batch_size", "seed", "retention")}
        ),
        "context": _pairs(front.context) or None,
        "health": _health(status),
        "leading forecast": status.leading_forecast or None,
        "prediction error": status.prediction_error,
        "front": front_line(front),
        "recommendation": point and (point.reason or point.status),
    }
    _print_table(("tracker", info.name), [pair for pair in facts.items() if pair[1] is not None])
    values = point.values | (point.objectives or {}) if point and point.status != "infeasible" else {}
    bounds = front.bounds
    rows = [(item.name, _allowed(item, *bounds[item.name])) for item in info.problem.variables]
    rows += [(goal.name, type(goal).__name__.lower()) for goal in info.problem.objectives]
    _print_table(("name", "bounds or goal", "recommended"), [(*row, values.get(row[0])) for row in rows])


def front_line(front: Front) -> str:
    if front.environment is None:
        return str(front.reason)
    heading = f"environment {front.environment} ({'final' if front.finished else 'current'})"
    if not len(front):
        return f"{heading}: {front.reason}"
    best = {
        goal.name: column.max() if isinstance(goal, Maximize) else column.min()
        for goal, column in zip(front.problem.objectives, front.objectives.T, strict=True)
    }
    return f"{heading}: {len(front)} points from {front.evaluations} evaluations; best {_pairs(best)}"


def _health(status: Status) -> str:
    if not status.evaluations:
        return "no results yet"
    shares = f"{status.feasible_share:.0%} feasible, {status.failed_share:.0%} failed"
    return f"FRONT LOST, {shares}" if status.front_lost else shares


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(_cell, row))
    _CONSOLE.print(table)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {_cell(value)}" for name, value in values.items())


def _allowed(variable: Variable, low: float, high: float) -> str:
    if isinstance(variable, Choice):
        return " | ".join(variable.options[int(low) : int(high) + 1])
    return f"{_cell(low)} to {_cell(high)}"
