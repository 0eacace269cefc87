"""The README's picture."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks.tracking.lab import Lab
from benchmarks.tracking.pymoo_peers import PEERS, peer_migd
from benchmarks.tracking.targets import DF, PUBLISHED_METHODS, STANDARD
from dmo_service.bench.run import Protocol

_OURS, _PUBLISHED, _PYMOO, _FLOOR = "#0b63ce", "#d9730d", "#6b7280", "#111111"


def plot(lab: Lab) -> bool:
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    suite, plant = figure.subplots(1, 2, width_ratios=(3, 2))
    few = lab.with_few_seeds()
    pymoo = [np.nanmin([peer_migd(few, peer, name) for peer in PEERS]) for name in DF]
    published = [min(few.migd(name, method, STANDARD) for method in PUBLISHED_METHODS) for name in DF]
    suite.plot(DF, pymoo, "s", color=_PYMOO, label="best of pymoo's DNSGA2 and KGB")
    suite.plot(DF, published, "^", color=_PUBLISHED, label="best of Kalman, SVR and ISVM")
    suite.plot(DF, [few.migd(name, "auto", STANDARD) for name in DF], "o", color=_OURS, label="auto")
    suite.plot(
        DF, [lab.floor(name, STANDARD) for name in DF], "_", ms=16, color=_FLOOR, label="best possible"
    )
    suite.set(title="CEC 2018 suite, 1,000 evaluations per change", ylabel="Distance to the true front (IGD)")
    suite.tick_params("x", labelsize=8)

    problem, protocol = f"dispatch6:series={lab.series}", Protocol(changes=100, evaluations=300)
    for method, colour in (("nsga2+keep", _PYMOO), ("moead+kalman", _PUBLISHED), ("auto", _OURS)):
        scores = np.mean([result.series["igd"] for result in few.results(problem, method, protocol)], axis=0)
        plant.plot(scores, color=colour, linewidth=1.3, label=method)
    plant.axhline(lab.floor(problem, protocol), color=_FLOOR, linewidth=1, label="best possible")
    plant.set(title="Power dispatch, 300 evaluations per change", xlabel="Hours of Irish demand and wind")

    for axes in (suite, plant):
        axes.set_yscale("log")
        axes.set_ylim(top=4 * axes.get_ylim()[1])
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(axis="y", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize=8, ncols=2, loc="upper left")
    figure.savefig(lab.directory / "tracking.png", dpi=130)
    return True
