"""What each method of a client does. See `session` for why these are generators."""

import warnings
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Generic, TypeVar

from dmo_client import arguments, replies, wire
from dmo_client.errors import DataLoss, InvalidArgument
from dmo_client.methods import Method
from dmo_client.problem import Problem
from dmo_client.results import TrackerInfo
from dmo_client.session import Call, Session, exchange
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc

DEFAULT_TIMEOUT = 60.0
# A wrong address should show soon, but a server that is just starting needs a moment.
_FIRST_CONTACT_SECONDS = 5.0

Handle = TypeVar("Handle")


class ClientCalls(ABC, Generic[Handle]):
    def __init__(self, timeout: float) -> None:
        with wire.naming(f"timeout = {timeout!r}"):
            if not 0 < timeout <= 1e9:
                raise ValueError("must be a positive number of seconds")
        self._timeout = timeout

    @abstractmethod
    def _handle(self, tracker: pb.Tracker) -> Handle: ...

    def _greet(self) -> Call[None]:
        request = rpc.TrackRequest(list_trackers=rpc.ListTrackersRequest(page_size=1))
        yield from exchange(request, self._timeout, min(self._timeout, _FIRST_CONTACT_SECONDS))

    def _open(
        self,
        name: str,
        problem: Problem | str,
        *,
        optimizer: Method | str | None = None,
        predictor: Method | str | None = None,
        population: int | None = None,
        batch_size: int | None = None,
        seed: int | None = None,
        detect_changes: bool | None = None,
        retention: int | None = None,
    ) -> Call[Handle]:
        """Creates a tracker, or resumes it. `problem` may be the name of one that the server hosts.

        A new tracker defaults to the `auto` optimizer and predictor, a population of 100, batches of that
        size, a drawn seed, no detection, and a history of 10,000 environments. On resuming, an omitted
        setting means the stored one, and one that differs raises `AlreadyExists`.
        """
        tracker = pb.Tracker(name=_resource_name(name))
        if isinstance(problem, Problem):
            tracker.problem.CopyFrom(wire.problem_to_wire(problem))
        elif isinstance(problem, str):
            tracker.hosted_problem = problem
        else:
            raise InvalidArgument(f"problem = {problem!r}: give a Problem, or the name of a hosted one")
        arguments.write_method(tracker.settings.optimizer, "optimizer", optimizer)
        arguments.write_method(tracker.settings.predictor, "predictor", predictor)
        arguments.write_fields(
            tracker.settings,
            population=population,
            batch_size=batch_size,
            seed=seed,
            detect_changes=detect_changes,
            retention=retention,
        )
        request = rpc.TrackRequest(open_tracker=rpc.OpenTrackerRequest(tracker=tracker))
        return self._handle((yield from exchange(request, self._timeout)).open_tracker.tracker)

    def _get(self, name: str) -> Call[Handle]:
        """Attaches to a tracker without restating its problem."""
        return self._handle((yield from self._describe(name)))

    def _list(self) -> Call[list[TrackerInfo]]:
        """Every tracker, in order of name."""
        request = rpc.TrackRequest(list_trackers=rpc.ListTrackersRequest())
        trackers: list[TrackerInfo] = []
        while True:
            page = (yield from exchange(request, self._timeout)).list_trackers
            trackers += map(replies.tracker_info, page.trackers)
            for resource in page.damaged:
                warnings.warn(f"{resource} is damaged, and is left out of the list", stacklevel=4)
            if not page.next_page_token:
                return trackers
            request.list_trackers.page_token = page.next_page_token

    def _update(self, name: str, *, retention: int) -> Call[TrackerInfo]:
        """Sets how many finished environments are kept. Lowering it drops the older ones."""
        request = rpc.TrackRequest(update_tracker=rpc.UpdateTrackerRequest())
        arguments.write_fields(request.update_tracker, retention=retention)
        session = Session((yield from self._describe(name)), self._timeout)
        yield from session.mutate(request)
        return replies.tracker_info((yield from session.describe()))

    def _delete(self, name: str) -> Call[None]:
        """Deletes a tracker with its history."""
        # With the uid, a retry cannot delete a new tracker that has taken the name meanwhile.
        deletion = rpc.DeleteTrackerRequest(name=_resource_name(name))
        with suppress(DataLoss):
            deletion.tracker_uid = (yield from self._describe(name)).uid
        yield from exchange(rpc.TrackRequest(delete_tracker=deletion), self._timeout)

    def _describe(self, name: str) -> Call[pb.Tracker]:
        request = rpc.TrackRequest(get_tracker=rpc.GetTrackerRequest(name=_resource_name(name)))
        return (yield from exchange(request, self._timeout)).get_tracker.tracker


def _resource_name(name: str) -> str:
    with wire.naming(f"name = {name!r}"):
        return wire.resource_name(wire.tracker_name(wire.resource_name(name)))
