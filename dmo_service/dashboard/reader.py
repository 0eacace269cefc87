"""Asks the service what the pages need, by the same read requests as any client."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from dmo_client import wire
from dmo_client.errors import FailedPrecondition, InvalidArgument, NotFound, OutOfRange, error_for
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.dashboard import documents
from dmo_service.dashboard.documents import Document

Call = Callable[[rpc.TrackRequest], Awaitable[rpc.TrackResponse]]

# Small pages let the trackers' own requests in between.
_LIST_PAGE = 200
# One listing serves all pages for a second, or for ten times as long as it took to make.
_LIST_SECONDS, _LIST_REST = 1.0, 10


class Reader:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._listing: list[Document] = []
        self._listing_expires = 0.0
        self._listing_lock = asyncio.Lock()

    async def trackers(self) -> list[Document]:
        async with self._listing_lock:
            if (started := time.monotonic()) >= self._listing_expires:
                self._listing = await self._list()
                now = time.monotonic()
                self._listing_expires = now + max(_LIST_SECONDS, _LIST_REST * (now - started))
            return self._listing

    async def live(self, name: str, uid: str, revision: str, preference: Mapping[str, str]) -> Document:
        """The tracker now, less what a page that has seen that `uid` and `revision` already has."""
        tracker = await self._describe(name)
        document: Document = {"uid": tracker.uid, "revision": tracker.status.revision}
        if (uid, revision) == (tracker.uid, str(tracker.status.revision)):
            return document
        # Together, so that they reach the actor in one call and show one moment.
        request = rpc.GetFrontRequest(name=tracker.name, include_prediction=True)
        current, recommendation, now = await asyncio.gather(
            self._ask(get_front=request), self._recommend(tracker.name, preference), self._describe(name)
        )
        _check_same(tracker, current.header.tracker_uid)
        if uid != tracker.uid:
            document["description"] = documents.description(tracker)
        return document | {
            "revision": min(current.header.revision, now.status.revision),
            "retention": now.settings.retention,
            "health": documents.health(now.status),
            "front": documents.front(current.front, tracker.problem),
            "prediction": documents.prediction(current.prediction, current.front),
            "recommendation": recommendation,
        }

    async def history(self, name: str, start: int, stop: int) -> Document:
        """One page of the finished fronts from `start` to before `stop`. None is kept from before `oldest`."""
        tracker = await self._describe(name)
        with wire.naming(f"start = {start}, stop = {stop}"):
            request = rpc.ListFrontsRequest(name=tracker.name, start_environment=start, stop_environment=stop)
        try:
            page, oldest = await self._ask(list_fronts=request), 0
        except OutOfRange:
            request.ClearField("start_environment")
            page = await self._ask(list_fronts=request)
            oldest = page.fronts[0].environment.number if page.fronts else stop
        _check_same(tracker, page.header.tracker_uid)
        trail_start = tracker.status.environment - 2 * documents.TRAIL  # with room for a page that lags
        fronts = [
            documents.front(front, tracker.problem, with_points=front.environment.number >= trail_start)
            for front in page.fronts
        ]
        return {"uid": tracker.uid, "oldest": oldest, "fronts": fronts}

    async def _list(self) -> list[Document]:
        request, rows = rpc.ListTrackersRequest(page_size=_LIST_PAGE), list[Document]()
        while True:
            page = await self._ask(list_trackers=request)
            rows += [*map(documents.row, page.trackers), *map(documents.damaged_row, page.damaged)]
            if not page.next_page_token:
                return rows
            request.page_token = page.next_page_token

    async def _recommend(self, resource: str, preference: Mapping[str, str]) -> Document:
        """`preference` has keys such as "weight.cost" and "limit.emission". A bad one spoils only this part."""
        request = rpc.RecommendRequest(name=resource)
        fields = {"weight": request.weights, "limit": request.limits}
        try:
            for key, value in preference.items():
                kind, _, objective = key.partition(".")
                if kind in fields:
                    with wire.naming(f"{kind} of {objective!r}"):
                        fields[kind][objective] = float(value)
            return documents.recommendation((await self._ask(recommend=request)).recommendation)
        except (InvalidArgument, FailedPrecondition) as error:
            return {"status": "refused", "x": [], "objectives": [], "reason": str(error)}

    async def _describe(self, name: str) -> pb.Tracker:
        resource = wire.resource_name(name)
        wire.tracker_name(resource)  # refuses text that protobuf could not hold
        return (await self._ask(get_tracker=rpc.GetTrackerRequest(name=resource))).tracker

    async def _ask(self, **operation: Any) -> Any:
        response = await self._call(rpc.TrackRequest(**operation))
        if response.HasField("error"):
            raise error_for(response.error.code, response.error.message)
        return getattr(response, *operation)


def _check_same(tracker: pb.Tracker, uid: str) -> None:
    if uid != tracker.uid:
        raise NotFound(f"{tracker.name} has just been deleted")
