"""The snapshot format: a tree of plain values and named arrays, as MessagePack. It can hold no code."""

import msgpack
import numpy as np

from dmo_service.engine.state import Tree

FORMAT_VERSION = 1
_ARRAY = 1


def encode(state: Tree) -> bytes:
    return msgpack.packb({"format": FORMAT_VERSION, "state": state}, default=_encode_array)


def decode(snapshot: bytes) -> Tree:
    content = msgpack.unpackb(snapshot, ext_hook=_decode_array)
    if content["format"] != FORMAT_VERSION:
        raise ValueError(
            f"its snapshot has format {content['format']}, and this release reads {FORMAT_VERSION}"
        )
    return content["state"]


def _encode_array(array: object) -> msgpack.ExtType:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        raise TypeError(f"cannot save {array!r}")
    # The memory order is kept, as it decides the order of sums and so their last bits.
    order = "F" if np.isfortran(array) else "C"
    return msgpack.ExtType(_ARRAY, msgpack.packb([array.dtype.str, array.shape, order, array.tobytes("A")]))


def _decode_array(_: int, packed: bytes) -> np.ndarray:
    dtype, shape, order, data = msgpack.unpackb(packed)
    return np.frombuffer(data, dtype).reshape(shape, order=order).copy(order)
