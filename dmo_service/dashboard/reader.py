"""Asks the service what the pages need, by the same read requests as any client."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any

from dmo_client import wire
from dmo_client.errors import FailedPrecondition, InvalidArgument, NotFound, OutOfRange, error_for
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.dashboard import documents
from dmo_service.dashboard.documents import Document
from dmo_service.dashboard.pacing import Pace, Shared

Call = Callable[[rpc.TrackRequest], Awaitable[rpc.TrackResponse]]

# Small pages let the trackers' own requests in between.
_LIST_PAGE = 200
_LIST_SECONDS, _DESCRIPTION_SECONDS = 1.0, 0.4
# How many trackers, and how many preferences for each, have their last answers kept.
_KEPT_TRACKERS, _KEPT_PREFERENCES = 128, 8

Preference = tuple[tuple[str, str], ...]
"""Pairs such as ("weight.cost", "2") and ("limit.emission", "0.2")."""


class _Followed:
    """What the pages of one tracker share."""

    def __init__(self) -> None:
        # Describing costs next to nothing, so a slow answer is no reason for a longer rest.
        self.tracker = Shared[pb.Tracker](Pace(_DESCRIPTION_SECONDS, _DESCRIPTION_SECONDS))
        self.moment = lru_cache(_KEPT_PREFERENCES)(lambda _uid, _preference: Shared[Document](Pace()))
        self.history = Pace()


class Reader:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._listing = Shared[list[Document]](Pace(_LIST_SECONDS))
        self._followed = lru_cache(_KEPT_TRACKERS)(lambda _name: _Followed())

    async def trackers(self) -> Document:
        return {"trackers": await self._listing.get(self._list), "age": self._listing.age}

    async def live(self, name: str, uid: str, revision: str, preference: Preference) -> Document:
        """The tracker `age` seconds ago, less what a page that has seen that `uid` and `revision` has."""
        tracker, followed = await self._described(name), self._followed(name)
        shared = followed.moment(tracker.uid, preference)

        def is_current(moment: Document) -> bool:
            # One that is ahead of a later description is from before the store was restored.
            lead: int = moment["revision"] - tracker.status.revision
            return lead == 0 or (lead > 0 and shared.age <= followed.tracker.age)

        # A page asks for history only as far as its moment, so holding that back paces both.
        moment = await shared.get(
            lambda: self._moment(tracker, preference),
            will_do=lambda last: is_current(last) or followed.history.is_resting,
        )
        document: Document = {"uid": tracker.uid, "age": 0 if is_current(moment) else shared.age}
        if uid != tracker.uid:
            return document | moment | {"description": documents.description(tracker)}
        return document if revision == str(moment["revision"]) else document | moment

    async def history(self, name: str, start: int, stop: int, trail_start: int) -> Document:
        """One page of the finished fronts from `start` to before `stop`. None before `oldest` is kept."""
        tracker = await self._described(name)
        with wire.naming(f"start = {start}, stop = {stop}"):
            request = rpc.ListFrontsRequest(name=tracker.name, start_environment=start, stop_environment=stop)
        with self._followed(name).history.reading():
            try:
                page, oldest = await self._ask(list_fronts=request), 0
            except OutOfRange:
                request.ClearField("start_environment")
                page = await self._ask(list_fronts=request)
                oldest = page.fronts[0].environment.number if page.fronts else stop
            _check_same(tracker, page.header.tracker_uid)
            fronts = await asyncio.to_thread(documents.history, page.fronts, tracker.problem, trail_start)
        return {"uid": tracker.uid, "oldest": oldest, "fronts": fronts}

    async def _moment(self, tracker: pb.Tracker, preference: Preference) -> Document:
        # Together, so that they reach the actor in one call and show one moment.
        current, recommendation, now = await asyncio.gather(
            self._ask(get_front=rpc.GetFrontRequest(name=tracker.name, include_prediction=True)),
            self._recommend(tracker.name, preference),
            self._describe(tracker.name),
        )
        _check_same(tracker, current.header.tracker_uid)
        return {
            "revision": min(current.header.revision, now.status.revision),
            "retention": now.settings.retention,
            "health": documents.health(now.status),
            "recommendation": recommendation,
            # Sorting a wide front takes long, and all trackers' requests pass through this thread.
            **await asyncio.to_thread(documents.current, current, tracker.problem),
        }

    async def _list(self) -> list[Document]:
        request, rows = rpc.ListTrackersRequest(page_size=_LIST_PAGE), list[Document]()
        while True:
            page = await self._ask(list_trackers=request)
            rows += [*map(documents.row, page.trackers), *map(documents.damaged_row, page.damaged)]
            if not page.next_page_token:
                return rows
            request.page_token = page.next_page_token

    async def _recommend(self, resource: str, preference: Preference) -> Document:
        """A bad preference spoils only this part."""
        request = rpc.RecommendRequest(name=resource)
        fields = {"weight": request.weights, "limit": request.limits}
        try:
            for key, value in preference:
                kind, _, objective = key.partition(".")
                with wire.naming(f"{kind} of {objective!r}"):
                    fields[kind][objective] = float(value)
            return documents.recommendation((await self._ask(recommend=request)).recommendation)
        except (InvalidArgument, FailedPrecondition) as error:
            return {"status": "refused", "x": [], "objectives": [], "reason": str(error)}

    async def _described(self, name: str) -> pb.Tracker:
        resource = wire.resource_name(name)
        wire.tracker_name(resource)  # refuses text that protobuf could not hold
        return await self._followed(name).tracker.get(lambda: self._describe(resource))

    async def _describe(self, resource: str) -> pb.Tracker:
        return (await self._ask(get_tracker=rpc.GetTrackerRequest(name=resource))).tracker

    async def _ask(self, **operation: Any) -> Any:
        response = await self._call(rpc.TrackRequest(**operation))
        if response.HasField("error"):
            raise error_for(response.error.code, response.error.message)
        return getattr(response, *operation)


def _check_same(tracker: pb.Tracker, uid: str) -> None:
    if uid != tracker.uid:
        raise NotFound(f"{tracker.name} has just been deleted")
