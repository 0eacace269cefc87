"""What became of a request."""

from enum import StrEnum


class Outcome(StrEnum):
    """Says, on the batch that answers a request, what the tracker did with that request."""

    ACCEPTED = "accepted"
    STALE = "stale"
    """The results were for an earlier environment and were not used."""
    DUPLICATE = "duplicate"
    """These rows, or this `event_id`, had been received before. There was no second effect."""
    EXPIRED = "expired"
    """Too many later batches were outstanding, so the results were not used."""
    CHANGE_DETECTED = "change_detected"
    """The sentinels had moved. The results were not used, and a new environment has started."""
