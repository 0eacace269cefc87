"""Telling a repeated request from a new one, in bounded memory."""

from dmo_client import limits, wire
from dmo_client.errors import Aborted, FailedPrecondition, InvalidArgument
from dmo_client.problem import check_name
from dmo_client.v1 import service_pb2 as rpc


class RetryWindow:
    """The request ids of a tracker's latest mutations."""

    def __init__(self, revisions_by_request_id: dict[str, int]) -> None:
        self._revisions = revisions_by_request_id

    def add(self, request_id: str, revision: int) -> None:
        if request_id:
            self._revisions.pop(request_id, None)
            self._revisions[request_id] = revision
        while len(self._revisions) > limits.RETRY_WINDOW:
            del self._revisions[next(iter(self._revisions))]

    def applied_at(self, guard: rpc.Guard, revision: int) -> int | None:
        """The revision that an earlier copy of this request made, or None if there was certainly none."""
        if not guard.request_id:
            return None
        with wire.naming("guard.request_id"):
            check_name(guard.request_id)
        if not guard.HasField("seen_revision"):
            raise InvalidArgument("guard.seen_revision: missing; it is required with a request id")
        # Its batch ids may since have been given to other points.
        if guard.seen_revision > revision:
            raise FailedPrecondition(
                f"guard.seen_revision is {guard.seen_revision} and the tracker is only at {revision}: "
                "the store has been restored from an earlier copy, so open the tracker again"
            )
        forgotten = revision - limits.RETRY_WINDOW
        if self._revisions.get(guard.request_id, forgotten) > forgotten:
            return self._revisions[guard.request_id]
        # An earlier copy can only have been applied after the revision that its sender had seen.
        if guard.seen_revision < forgotten:
            raise Aborted(
                f"guard.seen_revision is {guard.seen_revision} and the tracker is at {revision}: "
                f"repeats can only be told from new requests for {limits.RETRY_WINDOW} revisions"
            )
        return None


def content(request: rpc.TrackRequest) -> bytes:
    """What a request asks for, whoever guards it how."""
    bare = rpc.TrackRequest()
    bare.CopyFrom(request)
    getattr(bare, str(bare.WhichOneof("operation"))).ClearField("guard")
    return bare.SerializeToString(deterministic=True)
