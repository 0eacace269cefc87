"""Every stored value starts with a checksum, which also covers the place where it belongs."""

import zlib

from dmo_client.errors import DataLoss

_SIZE = 4


def seal(value: bytes, uid: str, place: str) -> bytes:
    return zlib.crc32(value, zlib.crc32(f"{uid}/{place}".encode())).to_bytes(_SIZE) + value


def unseal(stored: object, uid: str, place: str) -> bytes:
    """`stored` is None for a missing row, and in a damaged SQLite file it can have any type."""
    if isinstance(stored, bytes) and seal(value := stored[_SIZE:], uid, place) == stored:
        return value
    fault = "is missing" if stored is None else "fails its checksum"
    raise DataLoss(f"the tracker's stored {place} {fault}")
