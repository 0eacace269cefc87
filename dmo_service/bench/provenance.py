"""What a run's result depends on besides its settings, so that a stale result is never reused."""

import functools
import importlib
import inspect
from importlib.metadata import entry_points
from pathlib import Path

from dmo_client import methods
from dmo_service import build
from dmo_service.bench.notation import methods_of, parse
from dmo_service.problems.registry import ENTRY_POINT_GROUP

_OURS = [
    *build.sources(build.PACKAGE / "engine"),
    *build.sources(build.PACKAGE / "problems"),
    *(build.PACKAGE / "bench" / name for name in ("run.py", "indicators.py")),
    Path(methods.__file__),
]


@functools.cache
def provenance(problem: str, method: str) -> str:
    """A digest of our code, of any plug-in's, and of any file that the problem's options name."""
    name, options = parse(problem)
    optimizer, predictor, _ = methods_of(method)
    named = {ENTRY_POINT_GROUP: name, "dmo.optimizers": optimizer.name, "dmo.predictors": predictor.name}
    files = [Path(value) for value in options.values() if isinstance(value, str) and Path(value).is_file()]
    for group, wanted in named.items():
        for entry in entry_points(group=group, name=wanted):
            files += _sources(entry.module.partition(".")[0])
    return build.digest(_OURS + files)


def _sources(package: str) -> list[Path]:
    module = importlib.import_module(package)
    if folders := getattr(module, "__path__", None):
        return [file for folder in folders for file in build.sources(Path(folder))]
    return [Path(inspect.getfile(module))]
