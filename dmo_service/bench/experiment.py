"""A grid of runs: problems x configurations x methods x seeds."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from dmo_service.bench.indicators import Indicator
from dmo_service.bench.notation import labelled, swept
from dmo_service.bench.run import Protocol, Run

MOST_RUNS = 100_000


class Configuration(NamedTuple):
    """How severe changes are, and how many generations or else evaluations apart."""

    n_t: int | None = None
    tau_t: int | None = 10
    evaluations: int | None = None

    def given(self) -> dict[str, int]:
        return {name: value for name, value in self._asdict().items() if value}

    def __str__(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.given().items())


@dataclass(frozen=True, kw_only=True)
class Experiment:
    problems: Sequence[str] = ("DF1", "DF5", "DF11")
    methods: Mapping[str, str] = field(
        default_factory=lambda: {"auto": "auto", "moead+kalman": "moead+kalman"}
    )
    """By the name that each has in tables."""
    configurations: Sequence[Configuration] = (Configuration(),)
    seeds: range = range(1, 6)
    protocol: Protocol = field(default_factory=Protocol)
    indicator: Indicator = Indicator.IGD
    published: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """A paper's value of `indicator`, by problem and method."""

    def cell(self, problem: str, configuration: Configuration, method: str) -> list[Run]:
        """The runs behind one entry of the table."""
        shared = self.protocol.model_dump() | configuration.given()
        return [Run(problem=problem, method=self.methods[method], seed=seed, **shared) for seed in self.seeds]

    def runs(self) -> list[Run]:
        """All runs, problem by problem. Raises ValueError before anything is spent if one could not start."""
        count = len(self.problems) * len(self.configurations) * len(self.methods) * len(self.seeds)
        if not 1 <= count <= MOST_RUNS:
            raise ValueError(f"the experiment has {count} runs; it must have from 1 to {MOST_RUNS}")
        grid = itertools.product(self.problems, self.configurations, self.methods)
        cells = list(itertools.starmap(self.cell, grid))
        for cell in cells:
            cell[0].prepare()
        return list(dict.fromkeys(itertools.chain(*cells)))

    def changed(
        self,
        *,
        problems: Sequence[str] = (),
        methods: Sequence[str] = (),
        added_methods: Sequence[str] = (),
        n_t: Sequence[int] = (),
        tau_t: Sequence[int] = (),
        evaluations: int | None = None,
        seeds: int | None = None,
        first_seed: int = 1,
        indicator: str | None = None,
        **protocol: Any,
    ) -> "Experiment":
        """This experiment with whatever is given in place of its own. `methods` may name its labels."""
        own = dict(self.methods)
        if protocol.get("batch_size"):
            own = {label: re.sub(r"batch_size=\d+,?", "", method) for label, method in own.items()}
        chosen = {} if methods else dict(own)
        for text in (*methods, *added_methods):
            for label, method in ({text: own[text]} if text in own else labelled(text)).items():
                if chosen.setdefault(label, method) != method:
                    raise ValueError(f"the label {label!r} names both {chosen[label]} and {method}")
        configurations = self.configurations
        if n_t or tau_t or evaluations:
            severities, frequencies, _ = zip(*configurations, strict=True)
            generations = [None] if evaluations else tau_t or frequencies
            pairs = dict.fromkeys(itertools.product(n_t or severities, generations))
            configurations = [Configuration(severity, apart, evaluations) for severity, apart in pairs]
        given = {name: value for name, value in protocol.items() if value is not None}
        if "population" in given:
            given.setdefault("surface_population", None)
        return replace(
            self,
            problems=list(dict.fromkeys(each for text in problems for each in swept(text))) or self.problems,
            methods=chosen,
            configurations=configurations,
            seeds=range(first_seed, first_seed + (len(self.seeds) if seeds is None else seeds)),
            protocol=Protocol(**(self.protocol.model_dump() | given)),
            indicator=Indicator(indicator or self.indicator),
            published=self.published if indicator in (None, self.indicator) else {},
        )
