"""Optimizers and predictors by name: the built-in ones, and plug-ins found through entry points."""

from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from dmo_client.errors import InvalidArgument
from dmo_client.methods import Method
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.plug_ins import adapted
from dmo_service.engine.predictors.base import Predictor
from dmo_service.engine.setup import Setup

_Kind = TypeVar("_Kind", Optimizer[Any], Predictor[Any])


class Registry(Generic[_Kind]):
    """Imports a method when it is first named, so that nobody pays for libraries they do not use."""

    def __init__(self, what: str, built_in: Mapping[str, str]) -> None:
        self._what = what
        self._built_in = built_in
        self._loaded: dict[str, type[_Kind]] = {}

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        group = f"dmo.{self._what}s"
        package = f"dmo_service.engine.{self._what}s"
        ours = {
            name: EntryPoint(name, f"{package}.{name}:{kind}", group) for name, kind in self._built_in.items()
        }
        return {entry.name: entry for entry in entry_points(group=group)} | ours

    @property
    def names(self) -> list[str]:
        return sorted(self._entries)

    def load(self, name: str) -> type[_Kind]:
        if name not in self._entries:
            raise InvalidArgument(f"{self._what}: {name!r} is unknown; choose from {', '.join(self.names)}")
        if name not in self._loaded:
            entry = self._entries[name]
            self._loaded[name] = entry.load() if name in self._built_in else self._plug_in(entry)
        return self._loaded[name]

    def load_all(self) -> list[str]:
        """Does all importing and compiling now, for a process that is about to serve requests.

        Returns what is wrong with any plug-in: a broken one must not stop the trackers that do without it.
        """
        faults = []
        for name in self.names:
            try:
                self.load(name)
            except InvalidArgument as error:
                faults.append(str(error))
        return faults

    def _plug_in(self, entry: EntryPoint) -> type[_Kind]:
        try:
            return adapted(entry.load(), entry.name, self._what)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InvalidArgument(
                f"{self._what} {entry.name!r} ({entry.value}) does not load: {cause}"
            ) from error

    def options(self, name: str, given: Mapping[str, Any]) -> Method:
        """The method's options, checked, with defaults for those not given."""
        kind = self.load(name).options_type
        try:
            return kind.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            option = ".".join(map(str, fault["loc"]))
            known = f"unknown; it has {', '.join(kind.model_fields) or 'no options'}"
            cause = known if fault["type"] == "extra_forbidden" else fault["msg"]
            raise InvalidArgument(
                f"{self._what} {name!r}: option {option} = {fault['input']!r}: {cause}"
            ) from None

    def build(self, method: Method | str, setup: Setup) -> _Kind:
        name, given = (method, {}) if isinstance(method, str) else (method.name, method.model_dump())
        return self.load(name)(setup, self.options(name, given))


# Each name is also its module's.
OPTIMIZERS: Registry[Optimizer[Any]] = Registry(
    "optimizer",
    {
        "auto": "AutoOptimizer",
        "moead": "MoeadOptimizer",
        "mopso": "MopsoOptimizer",
        "nsga2": "Nsga2Optimizer",
        "rmmeda": "RmmedaOptimizer",
    },
)
PREDICTORS: Registry[Predictor[Any]] = Registry(
    "predictor",
    {
        "auto": "AutoPredictor",
        "hypermutation": "HypermutationPredictor",
        "isvm": "IsvmPredictor",
        "kalman": "KalmanPredictor",
        "keep": "KeepPredictor",
        "pps": "PpsPredictor",
        "random": "RandomPredictor",
        "svr": "SvrPredictor",
    },
)
