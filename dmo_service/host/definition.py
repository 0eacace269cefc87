"""A tracker's problem and settings: resolving defaults, and comparing with what is stored."""

import secrets
import uuid
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from google.protobuf.json_format import MessageToDict

from dmo_client import limits, wire
from dmo_client.errors import AlreadyExists, InvalidArgument, NotFound
from dmo_client.methods import Method
from dmo_client.v1 import resources_pb2 as pb
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS, Registry
from dmo_service.engine.settings import Settings

DEFAULT_RETENTION = 10_000
_PLAIN_SETTINGS = ("population", "batch_size", "seed", "detect_changes", "retention")
_METHODS: dict[str, Registry[Any]] = {"optimizer": OPTIMIZERS, "predictor": PREDICTORS}


def resolve(wanted: pb.Tracker) -> pb.Tracker:
    """The checked definition of a new tracker, with nothing left to a default."""
    # For a hosted problem the gateway has filled in `problem`.
    if wanted.hosted_problem and not wanted.HasField("problem"):
        raise NotFound(
            f"hosted_problem: {wanted.hosted_problem[:200]!r} is unknown; only `dmo serve` hosts any"
        )
    problem = wire.problem_from_wire(wanted.problem)
    settings = pb.Settings(
        population=Settings.population,
        seed=secrets.randbits(31),
        detect_changes=False,
        retention=DEFAULT_RETENTION,
    )
    settings.MergeFrom(wanted.settings)
    if not settings.HasField("batch_size"):
        settings.batch_size = settings.population
    for field, registry in _METHODS.items():
        method = getattr(settings, field)
        method.name = method.name or "auto"
        method.options.update(_options(registry, method.name, method).model_dump(mode="json"))
    check_retention(settings.retention)
    engine_settings(settings).check(problem)
    _check_window(settings, len(problem.variables))
    return pb.Tracker(
        name=wanted.name,
        uid=uuid.uuid4().hex,
        problem=wire.problem_to_wire(problem),
        settings=settings,
        hosted_problem=wanted.hosted_problem,
    )


def engine_settings(settings: pb.Settings) -> Settings:
    return Settings(
        optimizer=_options(OPTIMIZERS, settings.optimizer.name, settings.optimizer),
        predictor=_options(PREDICTORS, settings.predictor.name, settings.predictor),
        population=settings.population,
        batch_size=settings.batch_size,
        seed=settings.seed,
        detect_changes=settings.detect_changes,
    )


def check_retention(retention: int) -> None:
    if not 0 <= retention <= limits.RETENTION:
        raise InvalidArgument(f"retention is {retention}; it must be from 0 to {limits.RETENTION}")


def check_same(wanted: pb.Tracker, stored: pb.Tracker) -> None:
    """Refuses to resume `stored` if anything that `wanted` states is different."""
    differences = [
        f"{what} is {old!r}, not {new!r}" for what, old, new in _comparisons(wanted, stored) if old != new
    ]
    if differences:
        name = wire.tracker_name(stored.name)
        raise AlreadyExists(f"tracker {name!r} exists, and its {'; its '.join(differences)}")


def _check_window(settings: pb.Settings, variables: int) -> None:
    name = settings.predictor.name
    window = PREDICTORS.load(name).populations_kept(_options(PREDICTORS, name, settings.predictor))
    if window * settings.population * variables > limits.WINDOW_CELLS:
        raise InvalidArgument(
            f"predictor {name!r} would keep {window} populations of {settings.population} x {variables}, "
            f"which exceeds {limits.WINDOW_CELLS} numbers: lower its window or the population"
        )


def _comparisons(wanted: pb.Tracker, stored: pb.Tracker) -> Iterator[tuple[str, object, object]]:
    if wanted.hosted_problem != stored.hosted_problem:
        yield "hosted_problem", stored.hosted_problem or None, wanted.hosted_problem or None
    elif wanted.problem != stored.problem:
        old, new = wire.problem_from_wire(stored.problem), wire.problem_from_wire(wanted.problem)
        for part in ("variables", "objectives", "constraints", "context"):
            for place, pair in enumerate(zip_longest(getattr(old, part), getattr(new, part))):
                yield (f"{part}[{place}]", *pair)
    given = {field.name for field, _ in wanted.settings.ListFields()}
    for field in given.intersection(_PLAIN_SETTINGS):
        yield field, getattr(stored.settings, field), getattr(wanted.settings, field)
    for field, registry in _METHODS.items():
        kept, asked = getattr(stored.settings, field), getattr(wanted.settings, field)
        if asked.name not in ("", kept.name):
            yield field, kept.name, asked.name
            continue
        old_options, new_options = _options(registry, kept.name, kept), _options(registry, kept.name, asked)
        for option in new_options.model_fields_set:
            yield f"{field}'s {option}", getattr(old_options, option), getattr(new_options, option)


def _options(registry: Registry[Any], name: str, method: pb.Method) -> Method:
    with wire.naming(f"options of {name!r}"):
        given = MessageToDict(method.options)
    return registry.options(name, given)
