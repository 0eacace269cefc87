"""Series of demand and renewable output, scaled down to the size of a test fleet."""

import csv
import math
from pathlib import Path

from dmo_service.problems.dispatch.fleet import SIX_UNITS, TEN_UNITS, Fleet

_SHIPPED = Path(__file__).parent / "rts_gmlc" / "four_weeks.csv"
# Renewables shrink more than demand does, so that no unit ever has to be switched off.
_SHIPPED_FACTORS = {SIX_UNITS: (0.05, 0.015), TEN_UNITS: (0.27, 0.02)}
_IRISH_FACTORS = {SIX_UNITS: (0.08, 0.04), TEN_UNITS: (0.42, 0.08)}


def dispatch_contexts(fleet: Fleet = SIX_UNITS, path: Path | str | None = None) -> list[dict[str, float]]:
    """One context for each row of a series.

    With no `path`, that is four weeks of the RTS-GMLC test system at 15 minutes a row. A file has the columns
    `demand_mw` and `wind_mw`, and is scaled as suits a grid of Ireland's size (2,300 to 4,300 MW).
    """
    if path is None:
        rows, factors = read_columns(_SHIPPED, "demand_mw", "renewables_mw"), _SHIPPED_FACTORS[fleet]
    else:
        rows, factors = read_columns(Path(path), "demand_mw", "wind_mw"), _IRISH_FACTORS[fleet]
    least, most = fleet.reach(fleet.low, fleet.high)
    contexts = []
    for place, (demand, wind) in rows.items():
        context = {"demand": factors[0] * demand, "renewables": factors[1] * wind}
        if not least <= context["demand"] - context["renewables"] <= most:
            raise ValueError(
                f"{place}: {factors[0]} x {demand:g} MW of demand less {factors[1]} x {wind:g} MW of wind is "
                f"outside the {least:.0f} to {most:.0f} MW that the units can deliver"
            )
        contexts.append(context)
    return contexts


def read_columns(path: Path, *names: str) -> dict[str, list[float]]:
    """The numbers under `names` in a UTF-8, comma-separated file, by place. Blank lines are skipped."""
    # Only the header and numbers are read, so other columns may be in any encoding that extends ASCII.
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.reader(file, skipinitialspace=True)
        try:
            lines = [(f"{path}, line {reader.line_num}", row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise ValueError(f"{path}, line {reader.line_num}: {error}") from None
    if len(lines) < 2:
        raise ValueError(f"{path}: expected a header and at least one row")
    place, header = lines[0]
    header = [cell.strip().lower() for cell in header]
    for name in names:
        if header.count(name) != 1:
            raise ValueError(
                f"{place}: expected a comma-separated UTF-8 header with one column {name!r}, "
                f"got {','.join(header)[:80]!r}"
            )
    rows = {}
    for place, row in lines[1:]:
        if len(row) != len(header):
            raise ValueError(f"{place}: expected {len(header)} values as in the header, got {len(row)}")
        rows[place] = [_number(row[header.index(name)], name, place) for name in names]
    return rows


def _number(text: str, column: str, place: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{place}: expected a number such as 3031.5 for {column}, got {text[:40]!r}")
    return value
