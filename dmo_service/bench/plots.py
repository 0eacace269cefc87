"""For each problem and configuration, a plot of IGD over time and one of the fronts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from dmo_service.bench.experiment import Experiment
from dmo_service.bench.indicators import Indicator
from dmo_service.bench.run import Result, Run

_LONGEST_STEM = 80
_DPI = 110
_FEW_POINTS = 100


def write_plots(experiment: Experiment, results: Mapping[Run, Result], directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    stems: set[str] = set()
    for problem in experiment.problems:
        for configuration in experiment.configurations:
            by_method = {
                method: [results[plan] for plan in experiment.cell(problem, configuration, method)]
                for method in experiment.methods
            }
            title = f"{problem}, {configuration}"
            stem = re.sub(r"\W+", "-", title)[:_LONGEST_STEM]
            stem += f"-{len(stems)}" if stem in stems else ""
            stems.add(stem)
            with matplotlib.rc_context({"text.parse_math": False, "axes.formatter.use_mathtext": False}):
                _over_time(title, by_method).savefig(directory / f"{stem}-igd.png", dpi=_DPI)
                _fronts(title, by_method).savefig(directory / f"{stem}-fronts.png", dpi=_DPI)


def _over_time(title: str, by_method: Mapping[str, list[Result]]) -> Figure:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    for method, results in by_method.items():
        igd = np.array([result.series[Indicator.IGD] for result in results])
        (line,) = axes.plot(np.median(igd, axis=0), label=method, linewidth=1.3)
        axes.fill_between(
            range(igd.shape[1]), igd.min(axis=0), igd.max(axis=0), color=line.get_color(), alpha=0.15, lw=0
        )
    axes.set(xlabel="environment", ylabel="IGD (median and range of seeds)", yscale="log", title=title)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=12))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _fronts(title: str, by_method: Mapping[str, list[Result]]) -> Figure:
    """A row for each method and a column for each kept environment. It shows up to three objectives."""
    first = next(iter(by_method.values()))[0]
    benchmark, _ = first.run.prepare()
    names = [objective.name for objective in benchmark.original.objectives][:3]
    figure = Figure(figsize=(3 * len(first.fronts) + 0.5, 2.8 * len(by_method) + 0.5), layout="constrained")
    figure.suptitle(f"{title}, seed {first.run.seed}; the true front is grey")
    bands: Any = figure.subfigures(len(by_method), squeeze=False)
    for row, (method, (result, *_)) in enumerate(by_method.items()):
        bands[row, 0].suptitle(method, color=f"C{row}")
        panels = bands[row, 0].subplots(
            1, len(result.fronts), squeeze=False, subplot_kw={"projection": "3d"} if len(names) == 3 else {}
        )
        for axes, (change, found) in zip(panels[0], result.fronts.items(), strict=True):
            true = benchmark.front(change)
            axes.plot(*true.T[:3], ".", color="0.7", markersize=1.5 if len(true) > _FEW_POINTS else 7)
            # Every method's points, unseen, so that the panels of a column have the same axes.
            everyones = [point for other, *_ in by_method.values() for point in other.fronts[change]]
            axes.plot(*np.vstack([true[:1], *everyones]).T[:3], linestyle="none")
            if found:
                axes.plot(*np.array(found).T[:3], ".", color=f"C{row}", markersize=4)
            axes.set(**{f"{axis}label": name for axis, name in zip("xyz", names, strict=False)})
            axes.set_title(f"environment {change}", fontsize="medium")
            if len(names) == 3:
                axes.view_init(25, 45)
                axes.set_box_aspect(None, zoom=0.85)
                axes.locator_params(nbins=3)
    return figure
