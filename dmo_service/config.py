"""The server's settings. Each is a flag of `dmo serve` and a DMO_* environment variable."""

from dataclasses import dataclass
from pathlib import Path


class CannotStart(Exception):
    """The server cannot run as configured. The message says why."""


@dataclass(frozen=True, kw_only=True)
class ServerConfig:
    port: int = 50051
    data: Path = Path("dmo-data")
    ray_address: str | None = None
    actors: int | None = None
