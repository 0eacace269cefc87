"""An experiment's results as tables."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu, rankdata

from dmo_service.bench.experiment import Experiment
from dmo_service.bench.indicators import MEANINGS, Indicator
from dmo_service.bench.run import Result, Run
from dmo_service.problems.benchmark import Array

_SIGNIFICANCE = 0.05
# With fewer seeds, no outcome of a rank-sum test is significant.
_LEAST_SEEDS_TO_TEST = 4


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        """Padded, so that it reads as well in a terminal."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [self.header, ["-" * width for width in widths], *self.rows]
        body = "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
        return f"{self.title}\n\n{body}"


def tables(experiment: Experiment, results: Mapping[Run, Result]) -> list[Table]:
    """One table for each configuration and, if there are several, one of their mean (DMIGD, for IGD)."""
    scores = np.array(
        [
            results[plan].mean(experiment.indicator)
            for configuration in experiment.configurations
            for problem in experiment.problems
            for method in experiment.methods
            for plan in experiment.cell(problem, configuration, method)
        ]
    ).reshape(len(experiment.configurations), len(experiment.problems), len(experiment.methods), -1)
    names = [str(configuration) for configuration in experiment.configurations]
    if len(names) == 1:
        return [_table(experiment, names[0], scores[0], experiment.published)]
    overall = _table(
        experiment, f"mean of {len(names)} configurations", scores.mean(axis=0), experiment.published
    )
    return [*(_table(experiment, name, part, {}) for name, part in zip(names, scores, strict=True)), overall]


def legend(experiment: Experiment) -> str:
    seeds = experiment.seeds
    parts = [
        f"Mean ± standard deviation over seeds {seeds[0]} to {seeds[-1]}."
        if seeds[1:]
        else f"Seed {seeds[0]}."
    ]
    if len(experiment.methods) > 1:
        parts.append("A star marks the best of a row.")
        parts.append(
            f"(+) differs from it by a two-sided rank-sum test at {_SIGNIFICANCE:.0%}; (=) does not."
            if len(seeds) >= _LEAST_SEEDS_TO_TEST
            else f"A rank test needs {_LEAST_SEEDS_TO_TEST} seeds."
        )
    if experiment.published:
        parts.append("Published figures are in brackets.")
    return " ".join(parts)


def write_csv(experiment: Experiment, results: Mapping[Run, Result], path: Path) -> None:
    """One line for each run."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["problem", "n_t", "tau_t", "method", "seed", *Indicator, "evaluations", "cpu_seconds"]
        )
        writer.writerows(
            [problem, configuration.n_t, configuration.tau_t, method, plan.seed]
            + [results[plan].mean(indicator) for indicator in Indicator]
            + [results[plan].evaluations, round(results[plan].cpu_seconds, 3)]
            for problem in experiment.problems
            for configuration in experiment.configurations
            for method in experiment.methods
            for plan in experiment.cell(problem, configuration, method)
        )


def _table(
    experiment: Experiment, name: str, scores: Array, published: Mapping[tuple[str, str], float]
) -> Table:
    """`scores` is (problems, methods, seeds)."""
    meaning = MEANINGS[experiment.indicator]
    ranks = rankdata(meaning.sign * scores.mean(axis=2), axis=1)
    rows, is_contest = [], len(experiment.methods) > 1
    for problem, samples, rank in zip(experiment.problems, scores, ranks, strict=True):
        cells = []
        for method, sample, place in zip(experiment.methods, samples, rank, strict=True):
            is_best = place == rank.min()
            mark = " *" * is_contest if is_best else _verdict(sample, samples[rank.argmin()])
            quoted = f" [{published[problem, method]:.3g}]" if (problem, method) in published else ""
            cells.append(_summary(sample) + mark + quoted)
        rows.append([problem, *cells])
    if is_contest:
        quotes = _published_ranks(experiment, published)
        rows.append(["mean rank", *map("{:.2f}{}".format, ranks.mean(axis=0), quotes)])
    return Table(f"{meaning.title}, {name}", ["problem", *experiment.methods], rows)


def _published_ranks(experiment: Experiment, published: Mapping[tuple[str, str], float]) -> list[str]:
    """Each method's mean rank by the paper's figures, if it has one for every entry."""
    figures = np.array(
        [
            [published.get((problem, method), np.nan) for method in experiment.methods]
            for problem in experiment.problems
        ]
    )
    ranks = rankdata(MEANINGS[experiment.indicator].sign * figures, axis=1).mean(axis=0)
    return ["" if np.isnan(rank) else f" [{rank:.2f}]" for rank in ranks]


def _summary(sample: Array) -> str:
    if len(sample) == 1 or not np.isfinite(sample).all():
        return f"{sample.mean():#.3g}"
    spread = np.format_float_positional(sample.std(ddof=1), precision=2, fractional=False, trim="-")
    return f"{sample.mean():#.3g} ± {spread}"


def _verdict(sample: Array, best: Array) -> str:
    if len(sample) < _LEAST_SEEDS_TO_TEST:
        return ""
    return " (+)" if mannwhitneyu(sample, best).pvalue < _SIGNIFICANCE else " (=)"
