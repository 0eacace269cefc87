"""Numba kernels, compiled when their module is imported so that no request ever waits for a compiler."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Argument types. Arrays must be C-contiguous and writable. Kernels take random numbers drawn beforehand:
# passing a generator costs as much as drawing ten thousand.
MATRIX = numba.float64[:, ::1]
VECTOR = numba.float64[::1]
INDICES = numba.int64[::1]
INDEX_MATRIX = numba.int64[:, ::1]
MASK = numba.boolean[::1]
# Also takes a read-only array, as a user's may be.
READ_MATRIX = MATRIX.copy(readonly=True)
FLOAT = numba.float64
INT = numba.int64
BOOL = numba.boolean


def kernel(*argument_types: object) -> Callable[[_Function], _Function]:
    """Compiles a function for exactly these arguments. Define it after the kernels it calls.

    Numba renews its cache when the function's own file changes: touch that after editing a kernel it imports.
    """
    decorator = numba.njit(tuple(argument_types), cache=True, error_model="numpy")
    return cast("Callable[[_Function], _Function]", decorator)


def inlined(function: _Function) -> _Function:
    """A piece of a kernel's inner loop, which only kernels call."""
    return cast("_Function", numba.njit(inline="always")(function))
