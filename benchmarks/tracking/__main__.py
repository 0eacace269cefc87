"""How well `auto` tracks: python -m benchmarks.tracking [CHECK ...]. Exits with 1 if a target is missed."""

import argparse
import os
from pathlib import Path

from benchmarks.tracking import checks
from benchmarks.tracking.ablation import ablation
from benchmarks.tracking.lab import Lab
from benchmarks.tracking.plot import plot
from benchmarks.tracking.targets import HELD_OUT_SEEDS, TUNING_SEEDS

CHECKS = {
    check.__name__: check
    for check in (
        *(checks.df, checks.dispatch, checks.equality, checks.groups, checks.thesis, checks.slow),
        *(checks.plants, checks.peers, checks.overhead, ablation, plot),
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"all, or some of: {', '.join(CHECKS)}")
parser.add_argument("--out", type=Path, default=Path("bench-results/tracking"), help="runs in it are reused")
parser.add_argument("--tuning", action="store_true", help="use the seeds that are meant for tuning")
parser.add_argument("--series", default=os.environ.get("DMO_IRISH_SERIES"), help="EirGrid's series, as CSV")
arguments = parser.parse_args()
if unknown := set(arguments.checks) - CHECKS.keys():
    parser.error(f"no such check: {', '.join(sorted(unknown))}")
if not arguments.series:
    parser.error("give the Irish load series with --series or DMO_IRISH_SERIES")

lab = Lab(arguments.out, TUNING_SEEDS if arguments.tuning else HELD_OUT_SEEDS, arguments.series)
missed = []
for name in arguments.checks or CHECKS:
    print(f"## {name}\n", flush=True)
    if not CHECKS[name](lab):
        missed.append(name)
raise SystemExit(f"Missed: {', '.join(missed)}" if missed else 0)
