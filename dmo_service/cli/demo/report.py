"""What the demo shows: a live table, a summary and a picture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from rich.box import SIMPLE_HEAD
from rich.live import Live
from rich.table import Table

from dmo_client.wire import Array
from dmo_service.cli.demo.loop import FIRST_EVALUATIONS, Step
from dmo_service.problems import Benchmark, igd

_LIVE_ROWS = 10
_FRONTS_DRAWN = 32


@dataclass(frozen=True)
class Scored:
    step: Step
    exact: Array
    distance: float
    """Normalised IGD. It is infinite if nothing feasible was found."""


def show_live(steps: Iterable[Step], plant: Benchmark, changes: int) -> list[Scored]:
    scored: list[Scored] = []
    with Live(auto_refresh=False) as live:
        for change, step in enumerate(steps):
            scored.append(Scored(step, plant.front(change), igd(plant, step.front.x, change)))
            live.update(_table(scored, changes), refresh=True)
    return scored


def _table(scored: Sequence[Scored], changes: int) -> Table:
    table = Table(title=f"Six-unit dispatch: change {len(scored)} of {changes}", box=SIMPLE_HEAD)
    for heading in (
        "hour",
        "load\nMW",
        "cheapest\n$/h",
        "cleanest\nt/h",
        "predicted\nin ms",
        "front\nin ms",
        "distance",
    ):
        table.add_column(heading, justify="right")
    for item in scored[-_LIVE_ROWS:]:
        step = item.step
        cost, emission = step.front.objectives.min(axis=0) if len(step.front) else (np.nan, np.nan)
        table.add_row(
            *(f"{step.hours:.2f}", f"{step.load:.1f}", f"{cost:.2f}", f"{emission:.5f}"),
            *(
                f"{1e3 * step.prediction_seconds:.0f}",
                f"{1e3 * step.front_seconds:.0f}",
                f"{item.distance:.4f}",
            ),
        )
    return table


def summarise(scored: Sequence[Scored], evaluations: int) -> None:
    # The first environment has its own budget, and nothing to predict from.
    later = scored[1:] or scored
    distances = [item.distance for item in later]
    seconds = np.median([(item.step.prediction_seconds, item.step.front_seconds) for item in later], axis=0)
    feasible = sum(len(item.step.front) > 0 for item in scored)
    print(f"\nA feasible front at {feasible} of {len(scored)} changes.")
    print(f"Evaluations: {FIRST_EVALUATIONS} at first, then {evaluations} for each change.")
    print(f"Distance from the exact fronts: mean {np.mean(distances):.4f}, worst {max(distances):.4f}.")
    print("  (Normalised IGD. A hundred exact points score about 0.004.)")
    print(f"Median time to answer: prediction {1e3 * seconds[0]:.0f} ms, front {1e3 * seconds[1]:.0f} ms.")


def draw(scored: Sequence[Scored], path: Path) -> None:
    figure = Figure(figsize=(11, 5), layout="constrained")
    axes = figure.subplot_mosaic([["fronts", "load"], ["fronts", "distance"]], width_ratios=[3, 2])
    hours = [item.step.hours for item in scored]
    colours = ScalarMappable(Normalize(0, max(hours)), "viridis")
    for item in scored[:: max(1, len(scored) // _FRONTS_DRAWN)]:
        axes["fronts"].plot(*item.exact.T, color="0.6", linewidth=0.6, zorder=1)
        cost, emission = item.step.front.objectives.T
        axes["fronts"].scatter(cost, emission, s=4, color=colours.to_rgba(np.array(item.step.hours)))
    axes["fronts"].set(
        title="Tracked fronts (dots) on the exact ones (lines)", xlabel="cost, $/h", ylabel="emission, t/h"
    )
    figure.colorbar(colours, ax=axes["fronts"], label="hour")
    axes["load"].plot(hours, [item.step.load for item in scored])
    axes["load"].set(title="Load less renewables", ylabel="MW")
    axes["distance"].plot(hours, [item.distance for item in scored])
    axes["distance"].set(
        title="Distance from the exact front", xlabel="hour", ylabel="normalised IGD", ylim=(0, None)
    )
    figure.savefig(path, dpi=110)
    print(f"The fronts over time: {path}")
