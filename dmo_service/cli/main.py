"""The `dmo` command."""

import typer

from dmo_service.cli.node import node
from dmo_service.cli.serve import serve

app = typer.Typer(
    help="Keeps the Pareto front of a live, changing system up to date.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command()(node)


@app.callback()
def _commands() -> None:
    pass
