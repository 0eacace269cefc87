"""The `dmo` command."""

import typer

from dmo_service.cli import trackers
from dmo_service.cli.bench import bench
from dmo_service.cli.demo.command import demo
from dmo_service.cli.node import node
from dmo_service.cli.serve import serve

app = typer.Typer(
    help="Keeps the Pareto front of a live, changing system up to date.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (serve, node, demo, bench):
    app.command()(command)
app.command("list")(trackers.list_trackers)
for client_command in (trackers.show, trackers.watch, trackers.export, trackers.delete):
    app.command()(client_command)
