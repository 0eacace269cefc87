"""Ending a command with a message and no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer


@contextmanager
def explained(*expected: type[Exception]) -> Iterator[None]:
    try:
        yield
    except expected as error:
        typer.echo(f"dmo: {error}", err=True)
        raise typer.Exit(1) from None
