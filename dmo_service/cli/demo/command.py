"""The command line of `dmo demo`."""

from pathlib import Path
from typing import Annotated

import typer

from dmo_service.cli.failure import explained
from dmo_service.config import CannotStart


def demo(
    changes: Annotated[int, typer.Option(min=1, help="How many quarter hours to track.")] = 96,
    evaluations: Annotated[int, typer.Option(min=1, help="The budget after each change.")] = 300,
    pace: Annotated[float, typer.Option(min=0, max=900, help="Seconds from one change to the next.")] = 0.4,
    series: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="A CSV file with demand_mw and wind_mw, instead of RTS-GMLC."
        ),
    ] = None,
    picture: Annotated[Path, typer.Option(dir_okay=False, help="Where the picture goes.")] = Path(
        "dmo-demo.png"
    ),
) -> None:
    """Start the service and track a cost and emission dispatch through a day of load and renewables."""
    from dmo_client import DmoError, connect
    from dmo_service.cli.demo import loop, report, service
    from dmo_service.problems.dispatch import SIX_UNITS
    from dmo_service.problems.dispatch.benchmark import DispatchBenchmark

    with explained(CannotStart, DmoError, OSError, ValueError):
        plant = DispatchBenchmark(SIX_UNITS, series, every=1)
        if changes > (plant.environments or 0):
            raise ValueError(f"--changes is {changes}, but the series has {plant.environments} rows")
        if not picture.parent.is_dir():
            raise ValueError(f"--picture: there is no folder {picture.parent}")
        with service.started() as address, connect(address) as client:
            steps = report.show_live(loop.track(client, plant, changes, evaluations, pace), plant, changes)
        report.summarise(steps, evaluations)
        report.draw(steps, picture)
