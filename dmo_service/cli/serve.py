"""`dmo serve`."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

import typer

from dmo_service.cli.failure import explained
from dmo_service.config import CannotStart, ServerConfig


def serve(
    port: Annotated[
        int, typer.Option(envvar="DMO_PORT", min=0, max=65535, help="The gRPC port; 0 takes a free one.")
    ] = ServerConfig.port,
    data: Annotated[
        Path, typer.Option(envvar="DMO_DATA", help="The folder for the SQLite store.")
    ] = ServerConfig.data,
    ray_address: Annotated[
        str | None,
        typer.Option(
            envvar="DMO_RAY_ADDRESS", help="Join this Ray cluster instead of starting a private one."
        ),
    ] = None,
    actors: Annotated[
        int | None,
        typer.Option(envvar="DMO_ACTORS", min=1, max=1024, help="Optimizer actors; by default one per core."),
    ] = None,
) -> None:
    """Run the service until Ctrl-C or SIGTERM."""
    # Ray forks only to start other programs. gRPC's fork handlers would log a complaint each time.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    from dmo_service.gateway import server

    config = ServerConfig(port=port, data=data, ray_address=ray_address, actors=actors)
    with explained(CannotStart):
        asyncio.run(server.serve(config, lambda address: typer.echo(f"dmo is serving at {address}")))
