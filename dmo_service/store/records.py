"""What goes into the store and what comes out."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Description(NamedTuple):
    name: str
    uid: str
    definition: bytes
    status: bytes


class Damaged(NamedTuple):
    """A tracker that cannot be described."""

    name: str
    uid: str
    fault: str


class LogEntry(NamedTuple):
    revision: int
    request_id: str
    request: bytes
    response: bytes


class Snapshot(NamedTuple):
    revision: int
    snapshot: bytes


@dataclass(frozen=True)
class Acquired:
    """All that is needed to resume a tracker, and the right to serve it."""

    description: Description
    epoch: int
    revision: int
    snapshot: Snapshot | None
    entries_after_snapshot: list[LogEntry]
    revisions_by_request_id: dict[str, int]
    """Oldest first."""


@dataclass
class Writes:
    """One tracker's part of a transaction. With nothing to write, it only proves ownership."""

    uid: str
    epoch: int
    stored_revision: int
    """Checked with the epoch: a database that was restored or has failed over may have gone back in time."""
    status: bytes | None = None
    definition: bytes | None = None
    snapshot: Snapshot | None = None
    log: list[LogEntry] = field(default_factory=list)
    fronts: dict[int, bytes] = field(default_factory=dict)
    events: dict[str, int] = field(default_factory=dict)
    # Rows before these are deleted.
    oldest_revision: int = 0
    oldest_front: int = 0
    oldest_event: int = 0
    most_pruned: int = 0
    """At most this many environments lose their front and event. The rest wait for later writes."""

    @property
    def revision(self) -> int:
        """The tracker's, once these are stored."""
        return self.stored_revision + len(self.log)
