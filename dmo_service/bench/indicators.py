"""The measures of one environment's outcome. A run reports the mean of each over its environments."""

import math
from dataclasses import dataclass
from enum import StrEnum

import moocore
import numpy as np

from dmo_service.problems.benchmark import Array
from dmo_service.problems.scoring import igd_between

_REFERENCE_MARGIN = 0.1


class Indicator(StrEnum):
    IGD = "igd"
    HAUSDORFF = "hausdorff"
    HYPERVOLUME = "hypervolume"
    FEASIBILITY = "feasibility"


@dataclass(frozen=True)
class Meaning:
    title: str
    sign: int
    """1 if less is better, -1 if more is."""


MEANINGS = {
    Indicator.IGD: Meaning("MIGD", 1),
    Indicator.HAUSDORFF: Meaning("Mean averaged Hausdorff distance", 1),
    Indicator.HYPERVOLUME: Meaning("Mean hypervolume", -1),
    Indicator.FEASIBILITY: Meaning("Mean feasibility ratio", -1),
}


def measure(found: Array, reference: Array, feasibility: float) -> dict[Indicator, float]:
    """`found` holds feasible points only. With none, the distances are infinite and the hypervolume is 0."""
    return {
        Indicator.IGD: igd_between(found, reference),
        Indicator.HAUSDORFF: moocore.avg_hausdorff_dist(found, reference, p=2) if len(found) else math.inf,
        Indicator.HYPERVOLUME: moocore.hypervolume(found, ref=_corner(reference)) if len(found) else 0.0,
        Indicator.FEASIBILITY: feasibility,
    }


def _corner(reference: Array) -> Array:
    """Taken from the true front. The worst point found would reward a method for finding bad ones."""
    span = np.ptp(reference, axis=0)
    return reference.max(axis=0) + _REFERENCE_MARGIN * np.where(span > 0, span, 1)
