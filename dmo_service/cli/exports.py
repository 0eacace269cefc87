"""Fronts as files: one line for each point."""

import csv
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from dmo_client import Choice, Front, Problem
from dmo_service.cli import documents
from dmo_service.cli.failure import explained

_Cell = TypeVar("_Cell")
_CONDITIONS = ("environment", "finished", "time", "event_id")


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Writes beside `path` first, so that an export that fails does not destroy an earlier one."""
    with explained(OSError):
        if path.exists() and not path.is_file():  # a pipe, say
            with path.open("w", encoding="utf-8", newline="") as file:
                yield file
            return
        path = path.resolve()
        if not path.parent.is_dir():
            raise FileNotFoundError(f"--output: there is no folder {path.parent}")
        partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
        try:
            with partial.open("x", encoding="utf-8", newline="") as file:
                if path.exists():
                    shutil.copymode(path, partial)
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_json_lines(fronts: Iterable[Front], file: TextIO) -> None:
    for front in fronts:
        conditions = documents.conditions(front)
        file.writelines(json.dumps(conditions | {"point": point}) + "\n" for point in front.records())


def write_csv(problem: Problem, fronts: Iterable[Front], file: TextIO) -> None:
    names = [*problem.context, *problem.column_names]
    # The user's names win: a column of ours that would clash with one gets underscores in front.
    header = []
    for heading in _CONDITIONS:
        while heading in names:
            heading = f"_{heading}"
        header.append(heading)
    labelled = [variable.name for variable in problem.variables if isinstance(variable, Choice)]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_as_text, header + names))
    for front in fronts:
        conditions = [*(_as_text(getattr(front, field)) for field in _CONDITIONS), *front.context.values()]
        for point in front.records():
            point.update((name, _as_text(point[name])) for name in labelled)
            writer.writerow([*conditions, *point.values()])


def _as_text(cell: _Cell) -> _Cell | str:
    """A spreadsheet would run text that starts like a formula. An apostrophe keeps it text."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
