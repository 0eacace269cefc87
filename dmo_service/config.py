"""The server's settings. Each is a flag of `dmo serve` and a DMO_* environment variable."""

from dataclasses import dataclass, field
from pathlib import Path

# Failed attempts are not throttled, so a token must be too long to guess.
SHORTEST_TOKEN = 16


class CannotStart(Exception):
    """The server cannot run as configured. The message says why."""


@dataclass(frozen=True, kw_only=True)
class ServerConfig:
    host: str = "127.0.0.1"
    port: int = 50051
    http_port: int = 8050
    token: str | None = field(default=None, repr=False)
    token_file: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    behind_tls_proxy: bool = False
    data: Path = Path("dmo-data")
    store: str | None = field(default=None, repr=False)
    """A database URL, which may hold a password. Without one, the store is SQLite in `data`."""
    ray_address: str | None = None
    actors: int | None = None
    actor_memory: int = 1024
    """MiB for the trackers that one actor has loaded."""
    idle_seconds: int = 600
    problems: tuple[str, ...] = ()
    """Hosted problems, each as "name=module:object"."""
