"""Problems and methods as text: `DF1:n=100,rotated` and `moead:neighbours=10+kalman:order=2`."""

import itertools
import re
from typing import Any, NamedTuple, get_origin

from pydantic import ValidationError

from dmo_client.methods import Method
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS, Registry
from dmo_service.problems import Benchmark, load

# A plus that joins two methods, as opposed to the one in 1e+3.
_PLUS = re.compile(r"\+(?=[A-Za-z_])")
_ALTERNATIVES = re.compile(r"(?<==)([^,=|+]*(?:\|[^,=|+]*)+)")
_LABEL = re.compile(r"(\w[\w/. -]*)=(.*)")


def benchmark_of(text: str, seed: int, **defaults: Any) -> Benchmark:
    """Options in `text` take precedence over those of `defaults` that are not None."""
    name, options = parse(text)
    given = {option: value for option, value in {"seed": seed, **defaults}.items() if value is not None}
    try:
        return load(name, **(given | options))
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{name} option {fault['loc'][0]}={fault['input']!r}: {fault['msg']}") from None


class Pairing(NamedTuple):
    optimizer: Method
    predictor: Method
    batch_size: int | None
    """A setting of the tracker, written among the optimizer's options because each has its own best."""


def methods_of(text: str) -> Pairing:
    parts = ["auto", "auto"] if text == "auto" else _PLUS.split(text)
    if len(parts) != 2:
        raise ValueError(f"method {text!r}: expected auto or OPTIMIZER+PREDICTOR, such as moead+kalman")
    optimizer, options = parse(parts[0])
    size = options.pop("batch_size", None)
    if size is not None and not str(size).isdecimal():
        raise ValueError(f"method {text!r}: batch_size must be a whole number")
    return Pairing(
        _options(OPTIMIZERS, optimizer, options),
        _options(PREDICTORS, *parse(parts[1])),
        None if size is None else int(size),
    )


def _options(registry: Registry[Any], name: str, given: dict[str, Any]) -> Method:
    """An option that takes several values has slashes between them."""
    for option, field in registry.load(name).options_type.model_fields.items():
        if option in given and get_origin(field.annotation) in (tuple, list):
            given[option] = str(given[option]).split("/")
    return registry.options(name, given)


def swept(text: str) -> list[str]:
    """Every combination of the options that are written as alternatives, such as `order=2|3`."""
    pieces = [piece.split("|") if odd % 2 else [piece] for odd, piece in enumerate(_ALTERNATIVES.split(text))]
    return ["".join(choice) for choice in itertools.product(*pieces)]


def labelled(text: str) -> dict[str, str]:
    """The methods that `[LABEL=]METHOD` stands for, by the name that each has in tables."""
    match = _LABEL.fullmatch(text)
    if not match:
        return {method: method for method in swept(text)}
    if len(swept(match[2])) > 1:
        raise ValueError(f"method {text!r}: one label cannot name a whole sweep")
    return {match[1]: match[2]}


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the options."""
    name, _, listed = text.partition(":")
    options: dict[str, Any] = {}
    for item in filter(None, listed.split(",")):
        option, has_value, value = item.partition("=")
        if option in options:
            raise ValueError(f"{text!r} gives the option {option!r} twice")
        options[option] = value if has_value else True
    return name, options
