"""`dmo node`."""

import socket
from typing import Annotated

import typer

from dmo_service.cli.failure import explained
from dmo_service.cli.serve import flag
from dmo_service.config import CannotStart


def node(
    command: Annotated[
        list[str] | None, typer.Argument(help="After --, a command to run beside the node: dmo serve.")
    ] = None,
    join: Annotated[
        str | None, flag("NODE_JOIN", "The head's HOST:PORT. Without it, this node is the head.")
    ] = None,
    ip: Annotated[
        str, flag("NODE_IP", "Where other nodes reach this one; auto looks up this machine's name.")
    ] = "127.0.0.1",
    port: Annotated[int, flag("NODE_PORT", "The head's port; 0 takes a free one.", min=0, max=65535)] = 6379,
    cpus: Annotated[
        int | None, flag("NODE_CPUS", "Cores for optimizer actors; by default all.", min=0, max=1024)
    ] = None,
) -> None:
    """Run one node of a Ray cluster, under the token in RAY_AUTH_TOKEN, until Ctrl-C or SIGTERM."""
    from dmo_service import logs
    from dmo_service.cluster.node import running, supervise

    logs.configure()
    with explained(CannotStart, socket.gaierror):
        address = socket.gethostbyname(socket.gethostname()) if ip == "auto" else ip
        with running(address, join, port, cpus) as started:
            typer.echo(f"dmo node is up; its head is at {started.address}")
            status = supervise(started, command or [])
    raise typer.Exit(status)
