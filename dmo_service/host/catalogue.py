"""Operations on which trackers exist. They use the store alone, so any host can serve them."""

import structlog

from dmo_client import wire
from dmo_client.errors import DataLoss, InvalidArgument, NotFound
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.host import definition, paging
from dmo_service.store.records import Damaged, Description
from dmo_service.store.store import Store

log = structlog.get_logger()


def open_tracker(store: Store, request: rpc.OpenTrackerRequest) -> rpc.OpenTrackerResponse:
    name = wire.tracker_name(request.tracker.name)
    if store.describe(name) is None:
        new = definition.resolve(request.tracker)
        store.create(Description(name, new.uid, new.SerializeToString(), pb.Status().SerializeToString()))
    # Read back, as somebody else may have created it first.
    stored = _tracker(_described(store, name))
    definition.check_same(request.tracker, stored)
    return rpc.OpenTrackerResponse(tracker=stored)


def get_tracker(store: Store, request: rpc.GetTrackerRequest) -> rpc.GetTrackerResponse:
    return rpc.GetTrackerResponse(tracker=_tracker(_described(store, wire.tracker_name(request.name))))


def list_trackers(store: Store, request: rpc.ListTrackersRequest) -> rpc.ListTrackersResponse:
    if not request.page_token.isprintable():
        raise InvalidArgument(
            f"page_token is {request.page_token[:100]!r}, not one that this service gave out"
        )
    size = paging.page_size(request.page_size)
    response, page_bytes, last = rpc.ListTrackersResponse(), 0, ""
    for count, stored in enumerate(store.describe_after(request.page_token, size + 1)):
        page_bytes += len(stored.definition) if isinstance(stored, Description) else 0
        if count == size or (count and page_bytes > paging.PAGE_BYTES):
            response.next_page_token = last
            break
        last = stored.name
        if isinstance(stored, Damaged):
            log.error("stored state is damaged", tracker=wire.resource_name(stored.name), fault=stored.fault)
            response.damaged.append(wire.resource_name(stored.name))
        else:
            response.trackers.append(_tracker(stored))
    return response


def delete_tracker(store: Store, request: rpc.DeleteTrackerRequest) -> rpc.DeleteTrackerResponse:
    name = wire.tracker_name(request.name)
    stored = store.describe(name) if request.tracker_uid else _described(store, name)
    if stored and request.tracker_uid in ("", stored.uid):
        store.delete(stored.uid)
    return rpc.DeleteTrackerResponse()


def not_found(name: str) -> NotFound:
    return NotFound(f"there is no tracker named {name!r}")


def _described(store: Store, name: str) -> Description | Damaged:
    if stored := store.describe(name):
        return stored
    raise not_found(name)


def _tracker(stored: Description | Damaged) -> pb.Tracker:
    if isinstance(stored, Damaged):
        raise DataLoss(stored.fault)
    tracker = pb.Tracker.FromString(stored.definition)
    tracker.status.ParseFromString(stored.status)
    return tracker
