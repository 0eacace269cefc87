"""Each check prints a table and says whether `auto` meets its targets."""

import math
from collections.abc import Iterable
from itertools import product
from statistics import fmean, geometric_mean

import numpy as np

from benchmarks.tracking import targets
from benchmarks.tracking.lab import Lab, print_table, verdict
from benchmarks.tracking.pymoo_peers import PEERS, peer_migd, run_peer
from benchmarks.tracking.targets import DF, DF_TARGETS, STANDARD
from dmo_service.bench.run import Protocol, Run, run

# The floor is an estimate. An excess below this share of it must not flatter a mean of ratios.
_LEAST_EXCESS = 0.05
_CPU_ROUNDS = 5


def df(lab: Lab) -> bool:
    migd = {name: lab.migd(name, "auto", STANDARD) for name in DF}
    ratios = {name: migd[name] / DF_TARGETS[name] for name in DF}
    rows = [(name, lab.floor(name, STANDARD), migd[name], DF_TARGETS[name], ratios[name]) for name in DF]
    print_table(("Problem", "Floor", "`auto`", "Target", "Ratio"), rows)
    is_met = verdict("the geometric mean of MIGD / target", [geometric_mean(ratios.values())], 1)
    return verdict("the worst MIGD / target", ratios.values(), targets.WORST_DF_RATIO) and is_met


def thesis(lab: Lab) -> bool:
    lab, rows = lab.with_few_seeds(), []
    for name, best in targets.THESIS_BEST.items():
        target = max(targets.SHARE_OF_THESIS * best, targets.TIMES_FLOOR * lab.floor(name, targets.THESIS))
        migd = lab.migd(name, "auto", targets.THESIS, targets.THESIS_GENERATIONS)
        rows.append((name, best, migd, target, migd / target))
    print_table(("Problem", "Best in the thesis", "`auto`", "Target", "Ratio"), rows)
    return verdict("the worst MIGD / target", [row[-1] for row in rows], 1)


def dispatch(lab: Lab) -> bool:
    rows = []
    for protocol, target in targets.DISPATCH_TARGETS.items():
        migd = lab.migd(f"dispatch6:series={lab.series}", "auto", protocol)
        rows.append((protocol.evaluations, f"{protocol.score_from} to {protocol.changes}", migd, target))
    print_table(("Evaluations per change", "Changes counted", "`auto`", "Target"), rows)
    return verdict("the worst MIGD / target", [migd / target for *_, migd, target in rows], 1)


def equality(lab: Lab) -> bool:
    results = lab.results(f"dispatch6:equality,series={lab.series}", "auto", targets.EQUALITY)
    scores = [score for result in results for score in result.series["igd"][1:]]
    found = [score for score in scores if math.isfinite(score)]
    print_table(("Changes", "With a feasible front", "Their MIGD"), [(len(scores), len(found), fmean(found))])
    return verdict("the share without one", [1 - len(found) / len(scores)], 1 - targets.FEASIBLE_SHARE)


def groups(lab: Lab) -> bool:
    lab, details, summary = lab.with_few_seeds(), [], []
    for group, problems in targets.groups(lab.series).items():
        rows = [_against_baselines(lab, problem) for problem in problems]
        details += [(group, *row) for row in rows]
        summary.append((group, geometric_mean(row[-2] for row in rows), np.max([row[-1] for row in rows])))
    ratios = ("Excess error, ratio", "MIGD, ratio")
    print_table(("Group", "Problem", "Floor", "`auto`", *targets.BASELINES, *ratios), details)
    print_table(("Group", "Excess error, mean ratio", "MIGD, worst ratio"), summary)
    _, excesses, worst = zip(*summary, strict=True)
    is_met = verdict("the worst group's ratio of excess errors", excesses, targets.SHARE_OF_EXCESS)
    return verdict("the worst ratio of MIGDs", worst, targets.WORST_BASELINE_RATIO) and is_met


def _against_baselines(lab: Lab, problem: str) -> tuple[str, *tuple[float, ...]]:
    floor = lab.floor(problem, STANDARD)
    ours, *theirs = (lab.migd(problem, method, STANDARD) for method in ("auto", *targets.BASELINES))
    excess, rival_excess = (max(migd - floor, _LEAST_EXCESS * floor) for migd in (ours, min(theirs)))
    return problem.partition(":")[0], floor, ours, *theirs, excess / rival_excess, ours / min(theirs)


def peers(lab: Lab) -> bool:
    lab, rows = lab.with_few_seeds(), []
    for name in DF:
        row = [lab.migd(name, method, STANDARD) for method in ("auto", *targets.PUBLISHED_METHODS)]
        row += [peer_migd(lab, peer, name) for peer in PEERS]
        rows.append([*row, np.nanmin(row[1:]) / row[0]])
    means = np.exp(np.log(rows).mean(axis=0))
    print_table(
        ("Problem", "`auto`", *targets.PUBLISHED_METHODS, *PEERS, "Best peer / `auto`"),
        [(name, *row) for name, row in zip([*DF, "Geometric mean"], [*rows, means], strict=True)],
    )
    return verdict("the worst MIGD / that of the best peer", [1 / row[-1] for row in rows], 1)


def slow(lab: Lab) -> bool:
    """Only the first rows of each predicted population are evaluated."""
    problems = (f"dispatch6:series={lab.series}", "portfolio", "DF1:n_t=50", "DF1", "DF3", "DF5")
    return _beats_baselines(lab.with_few_seeds(), product(problems, targets.SLOW_SIMULATOR))


def plants(lab: Lab) -> bool:
    return _beats_baselines(
        lab, [(name, Protocol(evaluations=count)) for name, count in targets.PLANT_BUDGETS]
    )


def _beats_baselines(lab: Lab, cases: Iterable[tuple[str, Protocol]]) -> bool:
    rows, methods = [], ("auto", *targets.BASELINES)
    for problem, protocol in cases:
        migds = [lab.migd(problem, method, protocol) for method in methods]
        rows.append((problem.partition(":series")[0], protocol.evaluations, *migds))
    print_table(("Problem", "Evaluations per change", *methods), rows)
    return verdict("the worst ratio of MIGDs", [row[2] / min(row[3:]) for row in rows], 1)


def overhead(lab: Lab) -> bool:
    """Taken in turns, so that both see the same machine. Never read from disk."""
    ours = theirs = 0.0
    for seed in range(lab.seeds[0], lab.seeds[0] + _CPU_ROUNDS):
        result, peer = run(Run(problem="DF1", seed=seed)), run_peer("DNSGA2-A", "DF1", seed)
        ours += 1e6 * result.cpu_seconds / result.evaluations / _CPU_ROUNDS
        theirs += 1e6 * peer.cpu_seconds / peer.evaluations / _CPU_ROUNDS
    print_table(("`auto`, CPU µs per evaluation", "DNSGA2"), [(ours, theirs)])
    return verdict("the ratio", [ours / theirs], targets.SHARE_OF_DNSGA2_CPU)
