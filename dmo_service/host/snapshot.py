"""The snapshot format: plain values and named arrays, as MessagePack. It can hold no code."""

import functools
import inspect
from pathlib import Path
from typing import NamedTuple

import msgpack
import numpy as np

from dmo_service import build
from dmo_service.engine.facts import Facts, Handout, Results
from dmo_service.engine.state import Tree
from dmo_service.engine.tracker import Tracker

FORMAT_VERSION = 1
# Read on import: an upgrade may replace the files under a process that is still running.
ENGINE = build.digest(build.sources(build.PACKAGE / "engine"))
_ARRAY = 1


class Saved(NamedTuple):
    event_id: str
    facts: Facts
    state: Tree | None
    """None if other code wrote it, as its layout and meaning may be different there."""


def encode(tracker: Tracker, event_id: str) -> bytes:
    content = {
        "format": FORMAT_VERSION,
        "event_id": event_id,
        "facts": tracker.facts(),
        "engine": _author(tracker),
        "state": tracker.save(),
    }
    return msgpack.packb(content, default=_encode)


def decode(snapshot: bytes, reader: Tracker) -> Saved:
    content = msgpack.unpackb(snapshot, ext_hook=_decode_array)
    if content["format"] != FORMAT_VERSION:
        raise ValueError(
            f"its snapshot has format {content['format']}, and this release reads {FORMAT_VERSION}"
        )
    fields = content["facts"]
    fields["current"] = fields["current"] and Results(**fields["current"])
    fields["handouts"] = [Handout(**handout) for handout in fields["handouts"]]
    state = content["state"] if content["engine"] == _author(reader) else None
    return Saved(content["event_id"], Facts(**fields), state)


def _author(tracker: Tracker) -> str:
    """The methods' own files count too, for they may be plug-ins."""
    return "-".join([ENGINE, _file_digest(type(tracker.optimizer)), _file_digest(type(tracker.predictor))])


@functools.cache
def _file_digest(method: type) -> str:
    return build.digest([Path(inspect.getfile(method))])


def _encode(value: object) -> dict[str, object] | msgpack.ExtType:
    return vars(value) if isinstance(value, Facts | Results | Handout) else _encode_array(value)


def _encode_array(array: object) -> msgpack.ExtType:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        raise TypeError(f"cannot save {array!r}")
    # The memory order is kept, as it decides the order of sums and so their last bits.
    order = "F" if np.isfortran(array) else "C"
    return msgpack.ExtType(_ARRAY, msgpack.packb([array.dtype.str, array.shape, order, array.tobytes("A")]))


def _decode_array(_: int, packed: bytes) -> np.ndarray:
    dtype, shape, order, data = msgpack.unpackb(packed)
    return np.frombuffer(data, dtype).reshape(shape, order=order).copy(order)
