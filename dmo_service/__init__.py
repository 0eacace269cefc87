"""Keeps the Pareto front of a live, changing system up to date."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dmo_client import Client


def local() -> "Client":
    """The same client that `connect` gives, served in this process and in memory, with no Ray or socket."""
    # Imported here, so that the command line does not wait for the engine.
    from dmo_service.host.local import in_memory_client

    return in_memory_client()
