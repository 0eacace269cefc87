"""Saving and restoring, as a tree of plain values and named arrays. No code is ever read from it.

A restored object is indistinguishable from the original. Only the build that saved a state ever
restores it, so its names and layout may change freely. Any other build carries on from `facts`.
"""

import dataclasses
from typing import Any, ClassVar, TypeVar

import numpy as np

Tree = dict[str, Any]
_Record = TypeVar("_Record", bound=type)

_RECORD_KEY = "@"
_RECORDS: dict[str, type] = {}


def record(kind: _Record) -> _Record:
    """Lets instances of a dataclass be part of saved state."""
    if _RECORDS.setdefault(kind.__name__, kind).__module__ != kind.__module__:
        raise TypeError(f"two records are named {kind.__name__}")
    return kind


class Stateful:
    """Something that changes as a tracker runs.

    `saved` names every attribute that `__init__` cannot rebuild. Each holds None, a number, a string, an
    array, a record, a list or string-keyed dict of those, or a `Stateful` that `__init__` creates.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def save(self) -> Tree:
        """The state, sharing its arrays with this object: serialise it before the next mutation."""
        return {name: _to_tree(getattr(self, name)) for name in self.saved}

    def restore(self, tree: Tree) -> None:
        """Takes over the arrays of `tree`. Call it on a new object built with the same arguments."""
        for name in self.saved:
            current = getattr(self, name, None)
            if isinstance(current, Stateful):
                current.restore(tree[name])
            else:
                setattr(self, name, _from_tree(tree[name]))


def _to_tree(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, np.ndarray | int | float | str):
        return value
    if isinstance(value, Stateful):
        return value.save()
    if isinstance(value, list):
        return [_to_tree(item) for item in value]
    if isinstance(value, dict):
        return {key: _to_tree(item) for key, item in value.items()}
    name = type(value).__name__
    if name not in _RECORDS:
        raise TypeError(f"cannot save a {name}: use a list, a dict, an array or a @record")
    fields = {field.name: _to_tree(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return {_RECORD_KEY: name, **fields}


def _from_tree(value: Any) -> Any:
    if isinstance(value, list):
        return [_from_tree(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _from_tree(item) for key, item in value.items()}
    return _RECORDS[fields.pop(_RECORD_KEY)](**fields) if _RECORD_KEY in fields else fields
