"""Which actor serves which tracker. Gateways that see the same actors agree, without talking."""

import functools
import hashlib
import zlib


def home(tracker: str, actors: frozenset[str]) -> str:
    """Rendezvous hashing: when an actor comes or goes, only its own share of the trackers moves."""
    return _highest_bidder(zlib.crc32(tracker.encode()), actors)


@functools.lru_cache(maxsize=2**14)
def _highest_bidder(tracker: int, actors: frozenset[str]) -> str:
    return max(actors, key=lambda actor: hashlib.blake2s(f"{tracker}/{actor}".encode()).digest())
