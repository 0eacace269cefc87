"""`dmo list`, `show`, `watch`, `export` and `delete`: clients of a running server."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dmo_service.cli.failure import explained

if TYPE_CHECKING:
    from dmo_client import Client

_SERVER = "The server"
Name = Annotated[str, typer.Argument(help="The tracker's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Target = Annotated[str, typer.Option(envvar="DMO_TARGET", help="Its host:port.", rich_help_panel=_SERVER)]
Token = Annotated[str | None, typer.Option(envvar="DMO_TOKEN", help="Its token.", rich_help_panel=_SERVER)]
Tls = Annotated[
    bool, typer.Option("--tls", envvar="DMO_TLS", help="Connect with TLS.", rich_help_panel=_SERVER)
]
Authority = Annotated[
    Path | None,
    typer.Option(
        envvar="DMO_TLS_CA", help="Connect with TLS, trusting this PEM file.", rich_help_panel=_SERVER
    ),
]
_LOCALHOST = "localhost:50051"


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


@contextmanager
def _connected(target: str, token: str | None, tls: bool, tls_ca: Path | None) -> Iterator["Client"]:
    from dmo_client import DmoError, connect

    with explained(DmoError), connect(target, token=token, tls=tls_ca or tls) as client:
        yield client


def list_trackers(
    as_json: AsJson = False,
    target: Target = _LOCALHOST,
    token: Token = None,
    tls: Tls = False,
    tls_ca: Authority = None,
) -> None:
    """List the trackers and how each is doing."""
    from dmo_service.cli import documents, tables

    with _connected(target, token, tls, tls_ca) as client:
        trackers = client.list()
    if as_json:
        print(json.dumps([documents.tracker(info) for info in trackers], indent=2))
    else:
        tables.print_trackers(trackers)


def show(
    name: Name,
    as_json: AsJson = False,
    target: Target = _LOCALHOST,
    token: Token = None,
    tls: Tls = False,
    tls_ca: Authority = None,
) -> None:
    """Show a tracker's problem, settings, health, current front and recommended point."""
    from dmo_service.cli import documents, tables

    with _connected(target, token, tls, tls_ca) as client:
        tracker = client.get(name)
        front = tracker.front()
        point = None if front.environment is None else tracker.recommend()
    if as_json:
        details = {
            "front": documents.front(front),
            "recommendation": point and documents.recommendation(point),
        }
        print(json.dumps(documents.tracker(tracker.info) | details, indent=2))
    else:
        tables.print_tracker(tracker.info, front, point)


def watch(
    name: Name,
    start: Annotated[
        int | None, typer.Option(help="The first environment; by default the current one.")
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many fronts.")] = None,
    as_json: AsJson = False,
    target: Target = _LOCALHOST,
    token: Token = None,
    tls: Tls = False,
    tls_ca: Authority = None,
) -> None:
    """Print a line for each front as it comes, until Ctrl-C."""
    from dmo_service.cli import documents, tables

    with _connected(target, token, tls, tls_ca) as client:
        for front in islice(client.get(name).watch(start), count):
            print(json.dumps(documents.front(front)) if as_json else tables.front_line(front), flush=True)


def export(
    name: Name,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="By default, standard output.")
    ] = None,
    file_format: Annotated[
        Format | None, typer.Option("--format", help="By default jsonl for a .jsonl file, and otherwise csv.")
    ] = None,
    start: Annotated[
        int | None, typer.Option(help="The first environment; by default the oldest kept.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
    target: Target = _LOCALHOST,
    token: Token = None,
    tls: Tls = False,
    tls_ca: Authority = None,
) -> None:
    """Write every point of the history and of the current front, one to a line."""
    from dmo_service.cli import exports

    is_jsonl = as_json or (output is not None and output.suffix.lower() in (".jsonl", ".ndjson", ".json"))
    file_format = file_format or (Format.JSONL if is_jsonl else Format.CSV)
    with _connected(target, token, tls, tls_ca) as client:
        tracker = client.get(name)
        current = tracker.front()
        latest = [current] if (start or 0) <= (current.environment or 0) else []
        fronts = chain(tracker.history(start, current.environment or 0), latest)
        with exports.replacing(output) if output else nullcontext(sys.stdout) as file:
            if file_format is Format.CSV:
                exports.write_csv(tracker.problem, fronts, file)
            else:
                exports.write_json_lines(fronts, file)


def delete(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: AsJson = False,
    target: Target = _LOCALHOST,
    token: Token = None,
    tls: Tls = False,
    tls_ca: Authority = None,
) -> None:
    """Delete a tracker with its history."""
    with _connected(target, token, tls, tls_ca) as client:
        if not yes:
            typer.confirm(f"Delete {name!r} and all its history?", abort=True, err=True)
        client.delete(name)
    print(json.dumps({"deleted": name}) if as_json else f"Deleted {name!r}.")
